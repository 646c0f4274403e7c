"""What the server counts, for Prometheus and the log."""

import logging

from prometheus_client import Counter, Gauge, Histogram

from bot.dialogue.state import Reply

TURN_SECONDS = Histogram(
    "chinwag_turn_seconds",
    "From a message's turn beginning to its reply being stored",
    ["source", "writer"],
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
REFUSALS = Counter("chinwag_refusals", "Requests turned down", ["code"])
WEBSOCKETS = Gauge("chinwag_websockets", "Open websockets")
SWAPS = Counter("chinwag_swaps", "Rebuilds while serving", ["result"])
log = logging.getLogger("chinwag")


def record_turn(reply: Reply, seconds: float) -> None:
    TURN_SECONDS.labels(reply.source, reply.writer).observe(seconds)
    log.info("turn", extra={"source": reply.source, "writer": reply.writer, "ms": round(seconds * 1000, 1)})

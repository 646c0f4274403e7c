"""What the studio reads: the inbox, searches across conversations, and daily figures."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import median
from typing import Any

from bot.runtime.store.database import Connection

INBOX_SIZE = 3000
_SAMPLE = 20_000  # recent events that the charts are drawn from
Key = tuple[str, str]  # a conversation and a message's id


def inbox(sql: Connection) -> list[tuple[Key, str]]:
    rows = sql(
        """SELECT conversation, message_id, (SELECT body FROM events WHERE events.conversation = inbox.conversation
        AND events.message_id = inbox.message_id ORDER BY seq LIMIT 1) FROM inbox ORDER BY at DESC LIMIT ?""",
        INBOX_SIZE,
    )
    return [((conversation, message_id), json.loads(body)["text"]) for conversation, message_id, body in rows]


def dismiss(sql: Connection, keys: Sequence[Key]) -> None:
    for key in sorted(keys):
        sql("DELETE FROM inbox WHERE conversation = ? AND message_id = ?", *key)


def search(sql: Connection, words: str, limit: int = 50) -> list[dict[str, Any]]:
    """The newest conversations in which the words were said, each with the message that says them."""
    stored = json.dumps(words, ensure_ascii=False)[1:-1]
    pattern = "%" + stored.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
    found: dict[str, dict[str, Any]] = {}
    for conversation, at, body in sql(
        "SELECT conversation, at, body FROM events WHERE lower(body) LIKE lower(?) ESCAPE '!' ORDER BY at DESC LIMIT ?",
        pattern,
        40 * limit,
    ):
        event = json.loads(body)
        if words.lower() in event["text"].lower() and (words or event["type"] == "user"):
            found.setdefault(conversation, {"conversation": conversation, "at": at, "text": event["text"][:200]})
    return list(found.values())[:limit]


def user_messages(sql: Connection, limit: int) -> list[tuple[str, str]]:
    """The newest, each with its conversation."""
    rows = sql(
        """SELECT conversation, body FROM events WHERE body LIKE ? ORDER BY at DESC LIMIT ?""", '{"type":"user"%', limit
    )
    return [(conversation, json.loads(body)["text"]) for conversation, body in rows]


def recent_events(sql: Connection) -> list[tuple[Any, ...]]:
    return sql(
        """SELECT conversation, message_id, at, body, helpful FROM events LEFT JOIN feedback USING (conversation, seq)
        WHERE at > {now} - 30 * 86400 ORDER BY at DESC LIMIT ?""",
        _SAMPLE,
    )


def daily_figures(rows: Sequence[tuple[Any, ...]]) -> list[dict[str, Any]]:
    sent: dict[Key, float] = {}
    days = defaultdict(list)
    for conversation, message_id, at, body, helpful in reversed(rows):
        event = json.loads(body)
        if event["type"] == "user":
            sent[conversation, message_id] = at
        elif (conversation, message_id) in sent:
            days[f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}"].append(
                (event["source"], helpful, at - sent[conversation, message_id])
            )
    return [
        {
            "day": day,
            "messages": len(turns),
            "answered": round(100 * sum(source not in ("unknown", "error") for source, _, _ in turns) / len(turns)),
            "helpful": sum(helpful == 1 for _, helpful, _ in turns),
            "unhelpful": sum(helpful == 0 for _, helpful, _ in turns),
            "milliseconds": round(1000 * median(seconds for _, _, seconds in turns)),
        }
        for day, turns in days.items()
    ]

"""How much one client may ask for."""

import ipaddress
import time
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import HTTPConnection

from bot.dialogue.events import Refusal
from bot.runtime.service import Service

_REMEMBERED = 100_000


def client_of(connection: HTTPConnection) -> str:
    """An IPv6 client holds a whole /64."""
    host = connection.client.host if connection.client else ""
    try:
        address = ipaddress.IPv6Address(host) if ":" in host else None
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False)) if address else host


class Limits:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._buckets: OrderedDict[tuple[str, str], tuple[float, float]] = OrderedDict()
        self._connections: Counter[str] = Counter()
        self._open = 0

    def spend(self, kind: str, client: str) -> None:
        """Takes one from the client's allowance of `kind`, which refills evenly over a minute."""
        settings = self._service.assistant.settings.limits
        if not settings.messages_per_minute:
            return
        rates = {"messages": settings.messages_per_minute, "new conversations": settings.conversations_per_minute}
        rates["recordings"] = max(1, settings.messages_per_minute // 6)  # each costs as much as hundreds of messages
        per_minute, now = rates.get(kind, 5 * settings.messages_per_minute), time.monotonic()
        left, then = self._buckets.pop((kind, client), (per_minute, now))
        left = min(per_minute, left + (now - then) * per_minute / 60)
        self._buckets[kind, client] = (left - (left >= 1), now)
        if len(self._buckets) > _REMEMBERED:
            self._buckets.popitem(last=False)
        if left < 1:
            raise Refusal("rate_limited", f"Too many {kind}: the limit is {per_minute} a minute. Wait a moment.")

    @contextmanager
    def connection(self, client: str) -> Iterator[None]:
        settings = self._service.assistant.settings.limits
        if self._open >= settings.connections:
            raise Refusal("unavailable", f"The server is at its limit of {settings.connections} connections.")
        if settings.messages_per_minute and self._connections[client] >= settings.connections_per_client:
            raise Refusal(
                "rate_limited", f"This address is at its limit of {settings.connections_per_client} connections."
            )
        self._open += 1
        self._connections[client] += 1
        try:
            yield
        finally:
            self._open -= 1
            self._connections[client] -= 1
            if not self._connections[client]:
                del self._connections[client]

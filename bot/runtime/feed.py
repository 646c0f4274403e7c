"""Delivers each conversation's events to its listeners, in order and without gaps."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager

from bot.dialogue.events import Delta, Event
from bot.runtime.store import records
from bot.runtime.store.database import Database, StoreUnavailable

MAX_BUFFERED = 64


class Listener:
    """A slow reader costs a bounded buffer: whatever overflows is read again from the store."""

    __slots__ = ("_arrived", "_buffer", "_conversation", "_database", "_stale", "seq")

    def __init__(self, database: Database, conversation: str, after: int) -> None:
        self._database, self._conversation, self.seq = database, conversation, after
        self._buffer: deque[Event | Delta] = deque()
        self._arrived = asyncio.Event()
        self._stale = False

    def offer(self, item: Event | Delta) -> None:
        if len(self._buffer) < MAX_BUFFERED:
            self._buffer.append(item)
            self._arrived.set()
        elif not isinstance(item, Delta):
            self.catch_up()

    def catch_up(self) -> None:
        self._stale = True
        self._arrived.set()

    async def next(self) -> Event | Delta:
        while True:
            self._arrived.clear()
            while self._buffer:
                item = self._buffer.popleft()
                if isinstance(item, Delta):
                    if not self._stale:
                        return item
                elif item.seq == self.seq + 1:
                    self.seq = item.seq
                    return item
                elif item.seq > self.seq:
                    self._stale = True
            if self._stale:
                await self._read_store()
            else:
                await self._arrived.wait()

    async def _read_store(self) -> None:
        self._stale = False
        try:
            page = await self._database.run("", lambda sql: records.events_after(sql, self._conversation, self.seq))
        except StoreUnavailable:
            self._stale = True
            await asyncio.sleep(0.5)
        else:
            self._buffer.extendleft(reversed(page))
            self._stale |= len(page) == records.PAGE


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._listeners: dict[str, set[Listener]] = defaultdict(set)

    @contextmanager
    def listen(self, conversation: str, after: int) -> Iterator[Listener]:
        listener = Listener(self._database, conversation, after)
        self._listeners[conversation].add(listener)
        try:
            yield listener
        finally:
            self._listeners[conversation].discard(listener)
            if not self._listeners[conversation]:
                del self._listeners[conversation]

    def publish(self, conversation: str, item: Event | Delta) -> None:
        for listener in self._listeners.get(conversation, ()):
            listener.offer(item)

    def changed(self, conversation: str) -> None:
        for listener in self._listeners.get(conversation, ()):
            listener.catch_up()

    async def poll(self) -> None:
        """Finds what other servers stored, in case no notification came."""
        if not (watched := list(self._listeners)):
            return
        seqs = await self._database.run("", lambda sql: records.newest(sql, watched))
        for conversation in watched:
            if any(listener.seq != seqs.get(conversation) for listener in self._listeners.get(conversation, ())):
                self.changed(conversation)

"""Conversations: accepts messages durably, answers each once and in order, and tells listeners."""

import asyncio
import functools
import hashlib
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from bot import workload
from bot.dialogue.events import Event, Refusal, ReplyEvent, UserEvent
from bot.runtime import metrics
from bot.runtime.assistant import Assistant
from bot.runtime.feed import Feed
from bot.runtime.handoffs import Handoffs
from bot.runtime.runner import TurnRunner
from bot.runtime.store import records, schema, turns
from bot.runtime.store.connections import Connection
from bot.runtime.store.database import Database, StoreUnavailable
from bot.runtime.workers import Workers
from models.errors import ChinwagError

log = logging.getLogger("chinwag")


def conversation_id(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Service:
    def __init__(self, assistant: Assistant) -> None:
        self.assistant = assistant  # replaced by a hot swap; a turn keeps the one that it started with
        self._settings = assistant.settings.store
        self.database = Database(self._settings.url, assistant.folder, self._settings.lease_seconds)
        self.feed = Feed(self.database)
        self.handoffs = Handoffs(self.transact, self.feed, lambda: self.assistant)
        self.on_deletion: list[Callable[[], Awaitable[None]]] = []
        self.draining = False
        self._owner = turns.LeaseOwner(secrets.token_hex(8), self._settings.lease_seconds)
        self._workers = Workers()
        self._running: dict[str, TurnRunner] = {}
        self._turns: set[asyncio.Task[None]] = set()
        self._chores: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        self.database.has_deleted.set()  # the last server may have been killed before it cleared the log
        try:
            await self.database.run("", schema.migrate)
        except StoreUnavailable as error:
            raise ChinwagError(f"Cannot open the store, {self.database.name}: {error}. Check [store] url.") from error
        self.database.listen(self.feed.changed)
        beat = self._settings.lease_seconds / 5
        for chore, seconds in (
            (self._renew_leases, beat),
            (self._take_over, beat),
            (self.feed.poll, beat),
            (self.handoffs.give_up_on_overdue, beat),
            (self._expire, 600),
        ):
            _spawn(self._chores, _every(seconds, chore))

    async def drain(self, seconds: float = 20) -> None:
        """Refuses new messages and finishes the accepted ones, or hands them back for the next server."""
        self.draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._turns:
                    await asyncio.wait(self._turns)
        unfinished = [runner.claim for runner in self._running.values()]
        for task in self._turns:
            task.cancel()
        releases = (self.database.run(c.conversation, functools.partial(turns.release, held=c)) for c in unfinished)
        await asyncio.gather(*releases, return_exceptions=True)

    async def close(self) -> None:
        await self.drain()
        for task in self._chores:
            task.cancel()
        await self._workers.close()
        await self.database.close()

    async def transact(self, conversation: str, work: Callable[..., Any], *arguments: Any) -> Any:
        """Runs `work(sql, conversation, *arguments)` for a client, who is refused if the store is away."""
        return await _or_refused(self.database.run(conversation, lambda sql: work(sql, conversation, *arguments)))

    async def read(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Likewise `work(sql, *arguments)`, which may take a while but writes nothing."""
        return await _or_refused(self.database.read(lambda sql: work(sql, *arguments)))

    async def create(self) -> str:
        token = secrets.token_urlsafe(24)
        await self.transact(conversation_id(token), turns.create)
        return token

    def check_length(self, text: str) -> None:
        if len(text) > (limit := self.assistant.settings.limits.message_characters):
            raise Refusal("too_long", f"The message has {len(text):,} characters; the limit is {limit:,}.")

    async def send(
        self, conversation: str, message_id: str, text: str, metadata: dict[str, Any] | None = None
    ) -> tuple[list[Event], bool]:
        """Returns once the message is durable, with its stored events and whether it was new."""
        self.check_length(text)
        if self.draining:
            raise Refusal("unavailable", "The server is restarting. Try again shortly.")
        if workload.is_full(text):
            raise Refusal("unavailable", "The server has too many messages in hand. Try again shortly.")
        accepted: asyncio.Future[tuple[list[Event], bool]] = asyncio.get_running_loop().create_future()
        # A task of its own: if the client goes away now, the message is still answered.
        _spawn(
            self._turns, self._accept(conversation, UserEvent(id=message_id, text=text, metadata=metadata), accepted)
        )
        return await accepted

    async def ask(
        self, conversation: str, message_id: str, text: str, metadata: dict[str, Any] | None = None
    ) -> ReplyEvent:
        """Sends a message and waits for its reply."""
        with self.feed.listen(conversation, -1) as listener:
            events, is_new = await self.send(conversation, message_id, text, metadata)
            event: object = events[-1]
            listener.seq = events[-1].seq
            if not is_new:
                listener.catch_up()
            while not (isinstance(event, ReplyEvent) and event.to == message_id):
                event = await listener.next()
            return event

    async def cancel(self, conversation: str, message_id: str) -> None:
        accepted = await self.transact(conversation, turns.cancel, message_id)
        if accepted and (runner := self._running.get(conversation)) and runner.claim.message.id == message_id:
            runner.interrupt()

    async def delete(self, conversation: str) -> None:
        await self.transact(conversation, records.delete)
        self.feed.changed(conversation)
        await self._forget()

    async def _forget(self) -> None:
        """What was deleted leaves the database's log, and whatever was worked out from it."""
        self.database.has_deleted.set()
        with suppress(StoreUnavailable):
            await self.database.run("", lambda _: None)
        self.handoffs.forget()
        for forget in self.on_deletion:
            await forget()

    async def _accept(
        self, conversation: str, message: UserEvent, accepted: asyncio.Future[tuple[list[Event], bool]]
    ) -> None:
        try:
            events, is_new, claim = await self.transact(conversation, turns.accept, message, self._owner)
        except Exception as error:
            if not accepted.cancelled():
                accepted.set_exception(error)
            return
        if is_new:
            self.feed.publish(conversation, events[0])
        if not accepted.cancelled():
            accepted.set_result((events, is_new))
        await self._answer(claim)

    async def _answer(self, claim: turns.Claim | None) -> None:
        while claim:
            conversation, started = claim.conversation, time.perf_counter()
            runner = self._running[conversation] = TurnRunner(
                claim, self.assistant, self.database, self.feed, self._workers
            )
            try:
                state, reply = await runner.reply()
                stored, claim = await runner.store(
                    functools.partial(turns.commit, held=claim, state=state, reply=reply, question=runner.question)
                )
            except turns.LeaseLost:
                self.feed.changed(conversation)
                return
            finally:
                if self._running.get(conversation) is runner:
                    del self._running[conversation]
            if stored:
                self.feed.publish(conversation, stored)
                metrics.record_turn(stored, time.perf_counter() - started)
                if stored.skill in ("handed_off", "message_taken"):
                    _spawn(self._turns, self.handoffs.announce(conversation))

    async def _renew_leases(self) -> None:
        async def renew(runner: TurnRunner) -> None:
            with suppress(turns.LeaseLost):
                if await self.database.run(runner.claim.conversation, lambda sql: turns.renew(sql, runner.claim)):
                    runner.interrupt()

        await asyncio.gather(*map(renew, list(self._running.values())))

    async def _take_over(self) -> None:
        """Answers what a crashed server left, this one's earlier life included."""
        for conversation in await self.database.run("", turns.abandoned):
            if conversation not in self._running and not self.draining:
                with suppress(Refusal):
                    _spawn(self._turns, self._answer(await self.transact(conversation, turns.claim, self._owner)))

    async def _expire(self) -> None:
        def expire(sql: Connection) -> int:
            return records.expire(sql, self._settings.retention_days)

        while self._settings.retention_days and await self.database.run("", expire):
            await self._forget()


async def _or_refused(result: Awaitable[Any]) -> Any:
    try:
        return await result
    except StoreUnavailable as error:
        log.error("The store is unavailable: %s", error)
        raise Refusal("unavailable", "The server cannot store anything just now. Try again shortly.") from error


def _spawn(tasks: set[asyncio.Task[None]], work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)


async def _every(seconds: float, chore: Callable[[], Coroutine[Any, Any, None]]) -> None:
    while True:
        with suppress(StoreUnavailable):
            await chore()
        await asyncio.sleep(seconds)

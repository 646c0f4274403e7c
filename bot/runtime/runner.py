"""Takes one claimed message through its turn and into the store."""

import asyncio
import hashlib
import logging
import traceback
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import TypeVar

from pydantic import ValidationError

from bot.content.wording import Wording
from bot.dialogue.events import Delta, ReplyEvent
from bot.dialogue.plans import Outcome
from bot.dialogue.state import State
from bot.rasa.payloads import REST
from bot.runtime.assistant import Assistant
from bot.runtime.feed import Feed
from bot.runtime.store import turns
from bot.runtime.store.connections import Connection
from bot.runtime.store.database import Database, StoreUnavailable
from bot.runtime.store.turns import Claim
from bot.runtime.workers import Answered, Workers
from bot.trace import Trace
from bot.understanding.acts import literal_act

T = TypeVar("T")
MAX_ATTEMPTS = 2
_ASK_AGAIN = "repeat"  # a listed phrase, in every language
log = logging.getLogger("chinwag")


class TurnRunner:
    def __init__(self, claim: Claim, assistant: Assistant, database: Database, feed: Feed, workers: Workers) -> None:
        self.claim, self._assistant, self._database, self._feed = claim, assistant, database, feed
        self._workers = workers
        self._thinking: asyncio.Task[Answered] | None = None
        self._acted = 0
        self.question = ""  # the message as it would stand alone

    def interrupt(self) -> None:
        """The store has accepted a cancel."""
        if self._thinking:
            self._thinking.cancel()

    async def reply(self) -> tuple[State | None, ReplyEvent]:
        """The state is None where it must stay as it was."""
        claim = self.claim
        if claim.cancelled:
            return None, ReplyEvent(text="", source="cancelled", to=claim.message.id)
        try:
            state = State.model_validate_json(claim.state)
        except ValidationError as fault:  # a later version of chinwag wrote it
            log.error("A conversation cannot be read: %s", fault.errors()[0]["msg"])
            return self._failure(State())
        if claim.attempts > MAX_ATTEMPTS:
            log.error("Giving up on a message that was running in %d crashes", MAX_ATTEMPTS)
            return self._failure(state)
        text = _ASK_AGAIN if self._is_a_double_click(state) else claim.message.text
        if claim.message.metadata is not None:
            state.tracker.channel, state.tracker.metadata = REST, claim.message.metadata
        self._thinking = asyncio.create_task(self._respond(state, text, datetime.fromtimestamp(claim.at, UTC)))
        try:
            await asyncio.wait([self._thinking])
        finally:
            self._thinking.cancel()
        if self._thinking.cancelled():
            return None, ReplyEvent(text="", source="cancelled", to=claim.message.id)
        if isinstance(error := self._thinking.exception(), turns.LeaseLost):
            raise error
        if error:
            log.error(
                "A turn failed with %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            return self._failure(State.model_validate_json(claim.state))
        state, reply, self.question = self._thinking.result()
        return state, ReplyEvent.model_construct(**vars(reply), to=claim.message.id)

    async def _respond(self, state: State, text: str, at: datetime) -> Answered:
        if answered := await self._workers.respond(self._assistant, state, text, at):
            return answered
        trace = Trace()
        state, reply = await self._assistant.respond(state, text, at, effects=self, trace=trace)
        return Answered(state, reply, trace.question)

    def _is_a_double_click(self, state: State) -> bool:
        """A second yes, sent before the first was answered, cannot be meant for the question that followed."""
        text = self.claim.message.text
        is_repeated = self.claim.has_waited and state.history and state.history[-1][0] == text
        return bool(is_repeated and state.forms) and literal_act(text, state.language or "en") == "yes"

    def _failure(self, state: State) -> tuple[State | None, ReplyEvent]:
        say = Wording(state.language or self._assistant.languages[0], self._assistant.knowledge.content)
        # If an action began, its form ends here, so that another "yes" cannot run it twice.
        ended = state.model_copy(update={"forms": []}) if self.claim.actions else None
        return ended, ReplyEvent(
            text=say("action_unknown" if ended else "error"), source="error", to=self.claim.message.id
        )

    async def store(self, work: Callable[[Connection], T]) -> T:
        """Waits out a full disk or a restart of the database."""
        while True:
            try:
                return await self._database.run(self.claim.conversation, work)
            except StoreUnavailable as error:
                log.warning("The store is unavailable; trying again: %s", error)
                await asyncio.sleep(1)

    def delta(self, offset: int, text: str) -> None:
        self._feed.publish(self.claim.conversation, Delta(to=self.claim.message.id, offset=offset, text=text))

    async def act(self, idempotent: bool, run: Callable[[str], Awaitable[Outcome]]) -> Outcome:
        claim, step = self.claim, self._acted
        self._acted += 1
        if step == len(claim.actions):
            claim.actions.append(None)
            if not await self.store(lambda sql: turns.record_actions(sql, claim)):
                raise asyncio.CancelledError
        elif claim.actions[step] is not None:
            return Outcome.model_validate(claim.actions[step])
        elif not idempotent:
            return Outcome(failure="unknown")
        key = hashlib.sha256(f"{claim.conversation} {claim.message.seq} {step}".encode()).hexdigest()[:32]
        outcome = await run(key)
        if outcome.failure == "unknown" and idempotent:
            again = await run(key)
            outcome = outcome if again.failure else again  # the first try may still have acted
        claim.actions[step] = outcome.model_dump()
        await self.store(lambda sql: turns.record_actions(sql, claim))
        return outcome

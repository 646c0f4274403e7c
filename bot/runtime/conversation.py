"""A conversation that is kept in memory only: for the terminal and for tests."""

import secrets
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from bot.dialogue.plans import Outcome
from bot.dialogue.state import Reply, State
from bot.runtime.assistant import Assistant
from bot.trace import Trace


class Conversation:
    def __init__(self, assistant: Assistant, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self.assistant, self.clock, self.state = assistant, clock, State()
        self.streamed = ""
        self.pretended: Outcome | None = None  # if set, it stands in for every action

    async def say(self, text: str, trace: Trace | None = None) -> Reply:
        self.streamed = ""
        # By way of JSON, as in the store.
        state = State.model_validate_json(self.state.model_dump_json())
        self.state, reply = await self.assistant.respond(state, text, self.clock(), self, trace)
        return reply

    def delta(self, offset: int, text: str) -> None:
        self.streamed = self.streamed[:offset] + text

    async def act(self, idempotent: bool, run: Callable[[str], Awaitable[Outcome]]) -> Outcome:
        return self.pretended or await run(secrets.token_hex(16))

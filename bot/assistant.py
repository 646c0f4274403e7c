"""A built bot, ready to answer: one message and a state in, one reply and the next state out."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol
from zoneinfo import ZoneInfo

from bot import locales
from bot.actions import Actions, Outcome
from bot.knowledge import Knowledge
from bot.message import Message
from bot.plans import Answer, Chat, Plan, RunAction
from bot.policy import Turn
from bot.settings import Settings
from bot.state import Reply, State
from bot.writing.generators import Generator, LocalGenerator, tuned
from bot.writing.remote import RemoteGenerator
from bot.writing.writer import ReplyWriter
from models import runtime
from models.encoder import reranker
from nlu.analysis import STOCK_MODELS, Analysis

# Understanding has threads of its own, so that it never queues behind re-ranking or a rebuild.
UNDERSTANDING = ThreadPoolExecutor(runtime.cores(), "understanding")


class Effects(Protocol):
    """How a turn reaches the world before it is stored."""

    def delta(self, offset: int, text: str) -> None: ...

    async def act(self, idempotent: bool, run: Callable[[str], Awaitable[Outcome]]) -> Outcome:
        """Calls `run` with an idempotency key, unless an earlier attempt at this turn already has."""


def make_generator(folder: Path, settings: Settings) -> Generator | None:
    if settings.generator.backend == "off":
        return None
    return RemoteGenerator(settings.generator) if settings.generator.backend == "openai" else LocalGenerator(settings.generator, tuned(folder))


class Assistant:
    def __init__(self, folder: Path, settings: Settings, knowledge: Knowledge, generator: Generator | None) -> None:
        self.folder, self.settings, self.knowledge, self.generator = folder, settings, knowledge, generator
        self.languages = settings.bot.languages or [knowledge.content.language]
        self.timezone = ZoneInfo(settings.bot.timezone) if settings.bot.timezone else None
        self._actions = Actions(folder / settings.content.dir / "actions.py", knowledge.content.skills, settings.actions.timeout_seconds)
        self._writer = ReplyWriter(knowledge, generator, settings.understanding.reranker)

    def load_models(self) -> None:
        """Loads now what would otherwise load on first use. Until it returns, fallbacks write."""
        for load in STOCK_MODELS:
            load()
        if self.knowledge.content.passages:
            reranker(self.settings.understanding.reranker)
        if self.generator:
            self.generator.load()

    def message(self, text: str, at: datetime | None = None, language: str = "") -> Message:
        bot = self.settings.bot
        now = (at or datetime.now(UTC)).astimezone(self.timezone)
        return Message(Analysis(text, now, locales.locale(language or self.languages[0], bot.region)), self.knowledge)

    def analyze(self, text: str) -> Analysis:
        message = self.message(text)
        message.analysis.intent = message.intent
        return message.analysis

    async def respond(self, state: State, text: str, at: datetime, effects: Effects) -> tuple[State, Reply]:
        """`state` becomes the turn's own: pass a copy."""
        turn, plan = await asyncio.get_running_loop().run_in_executor(UNDERSTANDING, self._decide, state, text, at)
        if isinstance(plan, Reply):
            return state, plan
        while not isinstance(plan, Reply):
            plan = await self._carry_out(plan, turn, effects)
        return state, await asyncio.get_running_loop().run_in_executor(UNDERSTANDING, turn.conclude, plan)

    def _decide(self, state: State, text: str, at: datetime) -> tuple[Turn, Plan]:
        state.language = locales.conversation_language(state.language, text, self.languages)
        turn = Turn(state, self.message(text, at, state.language), self.settings, self.languages)
        plan = turn.decide()
        return turn, turn.conclude(plan) if isinstance(plan, Reply) else plan

    async def _carry_out(self, plan: RunAction | Answer | Chat, turn: Turn, effects: Effects) -> Plan:
        if isinstance(plan, Answer):
            return await self._writer.answer(plan, effects.delta)
        if isinstance(plan, Chat):
            return await self._writer.chat(plan, turn.state.last.text if turn.state.last else "", effects.delta)
        return turn.after_action(await effects.act(plan.skill.idempotent, lambda key: self._actions.run(plan.skill, plan.slots, key)))

"""A built bot, ready to answer: one message and a state in, one reply and the next state out."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from bot import policy
from bot.answers.generators import Generator, LocalGenerator, tuned
from bot.answers.remote import RemoteGenerator
from bot.answers.writer import ReplyWriter
from bot.content import locales
from bot.content.settings import Settings
from bot.dialogue.plans import Answer, Chat, Plan, RunAction, Summarise, Validate
from bot.dialogue.state import Reply, State
from bot.message import Message
from bot.policy.turn import Turn
from bot.rasa.bridge import RasaBridge
from bot.retrieval.knowledge import Knowledge
from bot.runtime.actions import Actions, Outcome
from bot.tools.translation import Translator
from bot.understanding import payloads
from models import runtime
from models.encoder import reranker
from nlu.analysis import PARTS, STOCK_MODELS, Analysis

# Understanding has threads of its own, so that it never queues behind re-ranking or a rebuild.
UNDERSTANDING = ThreadPoolExecutor(runtime.cores(), "understanding")
_BESIDE = ThreadPoolExecutor(runtime.cores(), "heads")


class Effects(Protocol):
    """How a turn reaches the world before it is stored."""

    def delta(self, offset: int, text: str) -> None: ...

    async def act(self, idempotent: bool, run: Callable[[str], Awaitable[Outcome]]) -> Outcome:
        """Calls `run` with an idempotency key, unless an earlier attempt at this turn already has."""


def make_generator(folder: Path, settings: Settings) -> Generator | None:
    if settings.generator.backend == "off":
        return None
    return (
        RemoteGenerator(settings.generator)
        if settings.generator.backend == "openai"
        else LocalGenerator(settings.generator, tuned(folder))
    )


class Assistant:
    def __init__(self, folder: Path, settings: Settings, knowledge: Knowledge, generator: Generator | None) -> None:
        self.folder, self.settings, self.knowledge, self.generator = folder, settings, knowledge, generator
        self.languages = knowledge.content.languages
        self.timezone = ZoneInfo(settings.bot.timezone) if settings.bot.timezone else None
        self.translator = Translator(settings.generator)
        domain = knowledge.content.rasa_domain
        self._rasa = RasaBridge(domain, settings.actions.rasa_url) if domain else None
        self._actions = Actions(
            folder / settings.content.dir / "actions.py",
            knowledge.content.skills,
            settings.actions.timeout_seconds,
            self._rasa,
        )
        self._writer = ReplyWriter(knowledge, generator, settings.understanding.reranker)

    def load_models(self) -> None:
        """Loads now what would otherwise load on first use. Until it returns, fallbacks write."""
        self.analyze("warm up", ["intent"])
        for load in STOCK_MODELS:
            load()
        if self.knowledge.content.passages or self.knowledge.content.faq:
            reranker(self.settings.understanding.reranker)
        if self.generator:
            self.generator.load()

    def message(self, text: str, at: datetime | None = None, language: str = "") -> Message:
        bot = self.settings.bot
        now = (at or datetime.now(UTC)).astimezone(self.timezone)
        return Message(Analysis(text, now, locales.locale(language or self.languages[0], bot.region)), self.knowledge)

    def analyze(self, text: str, parts: Sequence[str] = PARTS) -> dict[str, Any]:
        message = self.message(text)
        analysis, heads = message.analysis, [part for part in parts if part in ("entities", "sentiment")]
        # The heads run on another core while this thread finishes the vector and matches topics.
        beside = _BESIDE.submit(analysis.to_json, heads) if heads and analysis.encoded else None
        analysis.intent = message.intent if "intent" in parts else None
        if beside:
            beside.result()
        return analysis.to_json(parts)

    async def respond(self, state: State, text: str, at: datetime, effects: Effects) -> tuple[State, Reply]:
        """`state` becomes the turn's own: pass a copy."""
        turn, plan = await asyncio.get_running_loop().run_in_executor(UNDERSTANDING, self._decide, state, text, at)
        if isinstance(plan, Reply):
            return state, plan
        while not isinstance(plan, Reply):
            plan = await self._carry_out(plan, turn, effects)
        return state, await asyncio.get_running_loop().run_in_executor(UNDERSTANDING, self._conclude, turn, plan)

    def _decide(self, state: State, text: str, at: datetime) -> tuple[Turn, Plan]:
        text, command = payloads.pressed(state, text, self.knowledge)
        state.language = locales.conversation_language(state.language, text, self.languages)
        turn = Turn(state, self.message(text, at, state.language), self.settings)
        if command:
            turn.message.command = command
        if self._rasa:
            self._rasa.heard(state, turn.message)
        plan = policy.decide(turn)
        return turn, self._conclude(turn, plan) if isinstance(plan, Reply) else plan

    def _conclude(self, turn: Turn, reply: Reply) -> Reply:
        reply = policy.conclude(turn, reply)
        if self._rasa:
            self._rasa.said(turn.state, reply)
        return reply

    async def _carry_out(
        self, plan: RunAction | Validate | Answer | Summarise | Chat, turn: Turn, effects: Effects
    ) -> Plan:
        if isinstance(plan, Answer):
            return await self._writer.answer(plan, effects.delta)
        if isinstance(plan, Summarise):
            return await self._writer.summary(plan)
        if isinstance(plan, Chat):
            return await self._writer.chat(plan, turn.state.last.text if turn.state.last else "", effects.delta)
        if isinstance(plan, Validate):
            return turn.forms.after_validation(await self._actions.validate(plan.skill, turn.state))
        run = functools.partial(self._actions.run, plan.skill, turn.state)
        return turn.forms.after_action(await effects.act(plan.skill.idempotent, run))

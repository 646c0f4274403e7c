"""A built bot, ready to answer. It puts the pipeline together from the settings."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from bot.answers.generators import Generator, LocalGenerator, tuned
from bot.answers.remote import RemoteGenerator
from bot.answers.writer import ReplyWriter
from bot.content.checks import CHECKER
from bot.content.settings import Settings
from bot.content.wording import Wording
from bot.dialogue.built_ins import social_skill
from bot.dialogue.decide import Decider
from bot.dialogue.state import Reply, State
from bot.pipeline import Effects, Pipeline
from bot.rasa.bridge import RasaBridge
from bot.retrieval import candidates, judge
from bot.retrieval.knowledge import Knowledge
from bot.runtime.actions import Actions
from bot.tools.translation import Translator
from bot.trace import Trace
from bot.understanding import commands, gathering, questions
from bot.understanding.acts import ActReader
from bot.understanding.marks import SlotReader
from bot.understanding.understand import Understander
from bot.workload import Effort
from models import runtime
from models.encoder import STOCK_ENCODER
from models.pairs import pair_model
from nlu.analysis import PARTS, STOCK_MODELS, Analysis
from nlu.types import Intent

_BESIDE = ThreadPoolExecutor(runtime.cores(), "heads")


def make_generator(folder: Path, settings: Settings) -> Generator | None:
    if settings.generator.backend == "off":
        return None
    if settings.generator.backend == "openai":
        return RemoteGenerator(settings.generator)
    return LocalGenerator(settings.generator, tuned(folder))


class Assistant:
    def __init__(
        self,
        folder: Path,
        settings: Settings,
        knowledge: Knowledge,
        generator: Generator | None,
        runs_actions: bool = True,
    ) -> None:
        """Without `runs_actions`, the author's actions.py is not even imported."""
        self.folder, self.settings, self.knowledge, self.generator = folder, settings, knowledge, generator
        content = knowledge.content
        self.languages = content.languages
        self.timezone = ZoneInfo(settings.bot.timezone) if settings.bot.timezone else None
        self.translator = Translator(settings.generator)
        self._network = generator.stock_network if generator and settings.understanding.second_opinion else None
        is_multilingual = content.encoder != STOCK_ENCODER
        self._judge, self._acts = judge.Judge(is_multilingual, self._network), ActReader(is_multilingual, self._network)
        self._slots = SlotReader(is_multilingual)
        rasa = RasaBridge(content.rasa_domain, settings.actions.rasa_url, self._slots) if content.rasa_domain else None
        self.pipeline = Pipeline(
            knowledge,
            understand=Understander(knowledge, self._acts, self._slots, settings.bot.region),
            standalone=functools.partial(
                questions.standalone,
                network=self._network,
                remote=generator.rewrite if isinstance(generator, RemoteGenerator) else None,
            ),
            retrieve=functools.partial(candidates.retrieve, knowledge=knowledge),
            recognise=judge.recognise,
            judge=self._judge,
            decider=Decider(knowledge, settings),
            writer=ReplyWriter(knowledge, generator),
            actions=Actions(
                folder / settings.content.dir / "actions.py",
                content.actions_source,
                list(knowledge.skills.values()) if runs_actions else [],
                settings.actions.timeout_seconds,
                rasa,
            ),
            rasa=rasa,
        )

    def load_quick_models(self) -> None:
        self.pipeline.retrieve(self.analysis("warm up on 5 May"), passages=0)
        pair_model(self._acts.model_name)

    def load_models(self) -> None:
        """Loads now what would otherwise load on first use. Until it returns, fallbacks write."""
        self.load_quick_models()
        for name in (self._slots.model_name, self._judge.model_name, judge.CLOSE_JUDGE, CHECKER):
            pair_model(name)
        self.pipeline.retrieve(self.analysis("warm up"))
        for load in STOCK_MODELS:
            load()
        if self.generator:
            self.generator.load()
        if self._network:
            self._network.load()

    async def respond(
        self, state: State, text: str, at: datetime, effects: Effects, trace: Trace | None = None
    ) -> tuple[State, Reply]:
        """`state` becomes the turn's own: pass a copy."""
        return await self.pipeline(state, text, at.astimezone(self.timezone), effects, trace or Trace())

    def analysis(self, text: str) -> Analysis:
        return self.pipeline.understand.analysis(text, datetime.now(UTC).astimezone(self.timezone))

    def topics(self, message: Analysis) -> list[judge.Judged]:
        """The skills and entries that a message could mean, outside any conversation, by the small judge alone."""
        shortlist = candidates.retrieve(message, self.knowledge, passages=0)
        judged = judge.recognise(shortlist)
        return self._judge(shortlist, Effort.SMALL_JUDGE) if judged is None else judged

    def intent(self, message: Analysis, topics: list[judge.Judged]) -> Intent | None:
        if command := commands.parsed_command(message, self.knowledge):
            return Intent(command.skill.name, 1.0)
        if found := gathering.intent_of(topics):
            return found
        literal = self._acts.literal(message.text, Wording(self.languages[0], self.knowledge.content))
        acts = literal or self._acts("", message.text)
        social = social_skill(acts) if not acts.is_seeking else None
        return Intent(social, 1.0 if literal else 0.8) if social else None

    def analyze(self, text: str, parts: Sequence[str] = PARTS) -> dict[str, Any]:
        message, heads = self.analysis(text), [part for part in parts if part in ("entities", "sentiment")]
        # The heads run on another core while this thread finishes the vector and matches topics.
        beside = _BESIDE.submit(message.to_json, heads) if heads and message.encoded else None
        message.intent = self.intent(message, self.topics(message)) if "intent" in parts else None
        if beside:
            beside.result()
        return message.to_json(parts)

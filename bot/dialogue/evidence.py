"""Everything that the models made of a message. `decide` reads this and nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from bot.content.skills import Skill
from bot.dialogue.acts import Acts, Kind
from bot.dialogue.state import Place
from bot.retrieval.judge import Judged
from nlu.types import Intent, Value


class Command(NamedTuple):
    """A message that a grammar recognised, or a button that stands for a skill."""

    skill: Skill
    slots: dict[str, str]


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    readings: tuple[Value, ...]
    unit: str | None = None
    guessed: bool = False  # of another type, or none, but it would do as an answer
    firm: bool = False  # later readings count only if the first is out of range
    unsure: bool = False  # it may have been said in passing, so it is asked about


@dataclass(frozen=True)
class Reading:
    """What a message says about a form."""

    values: dict[str, Mention] = field(default_factory=dict)
    rejected: dict[str, list[Mention]] = field(default_factory=dict)  # "not the terrace"

    def __bool__(self) -> bool:
        return bool(self.values or self.rejected)

    @property
    def is_guess(self) -> bool:
        return not self.rejected and all(mention.guessed for mention in self.values.values())


@dataclass(frozen=True)
class Heard:
    """The message itself, before anything is looked up."""

    text: str
    now: datetime
    language: str  # the conversation's
    acts: Acts
    consents: bool = False  # to the confirmation that was asked
    command: Command | None = None
    picked: str | Place | None = None  # the topic or section that it chose from those just offered
    foreign: str = ""  # its language, if the bot does not speak it
    about_self: Mapping[str, str] = field(default_factory=dict)  # such as the writer's name
    contact: str = ""  # an email address or phone number, where one was asked for
    memory_keys: Sequence[str] = ()  # that it asks about, or asks to be forgotten
    meaning: tuple[str, str] | None = None  # a word that it asks about, and the gloss


@dataclass(frozen=True)
class Finding:
    question: str  # as it stands alone
    kind: Kind
    judged: list[Judged]  # the likeliest first
    as_read: str = ""  # by the networks: with typos mended and weekdays named


@dataclass(frozen=True)
class Learned:
    """The reply that the bot's own dialogues lead to."""

    text: str  # or AGENTS_WORK
    chance: float
    closeness: float  # the cosine with the nearest message that got it
    is_expected: bool  # the message answers the last reply, which came from them too


@dataclass(frozen=True)
class Talk:
    learned: Learned | None = None
    stock: list[tuple[float, str]] = field(default_factory=list)  # built-in replies, with their prompts' cosines
    mood: str = "neutral"
    answer: Mapping[str, str] = field(default_factory=dict)  # to a learned question, to be remembered


@dataclass(frozen=True)
class Evidence:
    heard: Heard
    findings: list[Finding] = field(default_factory=list)  # one for each question; none if nothing was looked up
    reading: Reading = field(default_factory=Reading)  # for the running form, or else the one just finished
    openings: Mapping[str, Reading] = field(default_factory=dict)  # for each skill that the message could start
    talk: Talk = field(default_factory=Talk)
    to_summarise: list[int] = field(default_factory=list)  # passages
    intent: Intent | None = None

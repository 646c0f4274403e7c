"""What `decide` can ask for, besides sending a finished reply, and what comes back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from bot.content.material import FaqEntry
from bot.content.passages import Passage
from bot.content.skills import Buttons, Skill
from bot.dialogue.acts import Kind
from bot.dialogue.state import Place, Reply
from nlu.types import Value


@dataclass(frozen=True)
class RunAction:
    skill: Skill


@dataclass(frozen=True)
class Validate:
    """Ask the skill's check, or a Rasa form's validator, about the slots that have changed."""

    skill: Skill


@dataclass(frozen=True)
class Chat:
    message: str
    history: list[tuple[str, str]]
    name: str
    mood: str
    nearest: list[tuple[float, str]]  # built-in replies, with the closeness of their prompts
    learned: str  # the reply that the bot's own dialogues lead to, if any
    is_complaint: bool = False  # the generator would answer it as if it were bad news


@dataclass(frozen=True)
class Cite:
    """Answer from a passage and the section around it."""

    passage: int
    question: str = ""  # empty: read on from `part`
    kind: Kind = "broad"
    evidence: tuple[float, ...] = ()  # for each of its parts, the chance that the answer needs it
    is_sure: bool = True
    part: int = 0
    others: tuple[Passage | FaqEntry, ...] = ()  # that may answer it too


@dataclass(frozen=True)
class Entry:
    """Answer from an FAQ entry whose own question is not quite the one that was asked."""

    entry: FaqEntry
    question: str
    kind: Kind
    others: tuple[Passage | FaqEntry, ...] = ()  # that may answer it too


Piece = Reply | Cite | Entry


@dataclass(frozen=True)
class Answer:
    pieces: list[Piece]  # one for each question in the message
    buttons: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Summarise:
    passages: list[int]


Plan = Reply | RunAction | Validate | Answer | Summarise | Chat


@dataclass(frozen=True)
class Written:
    reply: Reply
    rest: Place | None = None  # where its source goes on


class Outcome(BaseModel):
    """Of an action."""

    model_config = ConfigDict(extra="forbid")

    text: str = ""
    buttons: Buttons = {}
    slots: dict[str, Value] = {}
    refuse: dict[str, str] = {}  # a slot, and why its value will not do
    events: list[dict[str, Any]] = []  # from a Rasa action server
    questions: dict[str, tuple[str, dict[str, str]]] = {}  # with their buttons, from its `action_ask_` actions
    custom: list[Any] = []
    failure: Literal["failed", "unknown"] | None = None

"""What a conversation remembers between turns, and what a turn says."""

import operator
import zlib
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from bot.content.passages import Passage
from bot.content.skills import CONFIRM, Skill
from nlu.types import Value

Source = Literal["skill", "faq", "document", "chat", "unknown", "human", "cancelled", "error"]
Writer = Literal["author", "transformer", "quote", "ngram", "remote"]
STATE_FORMAT = 1
KEPT_EVENTS = 100
FORM_SLOTS = "form_slots"  # an event of our own, which names the slots that a form has taken


class Citation(BaseModel):
    file: str
    text: str
    title: str = ""  # the page and section
    url: str | None = None


class Reply(BaseModel):
    text: str
    source: Source
    writer: Writer = "author"
    sure: bool = True  # false for the nearest answer, and for none
    skill: str | None = None
    slots: dict[str, Value] = {}
    asking: str | None = None
    buttons: list[str] = []  # pressing one sends its text as a message
    citations: list[Citation] = []
    language: str = ""  # the conversation's
    custom: list[Any] = Field(default=[], exclude_if=operator.not_)  # an imported Rasa bot's payloads

    @model_validator(mode="after")
    def _no_answer_is_never_sure(self) -> Self:
        if self.source in ("unknown", "error"):
            self.sure = False
        return self


class Place(BaseModel):
    """A bookmark in the documents."""

    passage: int
    part: int
    checksum: int  # of the passage, which a rebuild may move or change

    @classmethod
    def of(cls, passage: Passage, number: int, part: int = 0) -> Self:
        return cls(passage=number, part=part, checksum=zlib.crc32(passage.text.encode(errors="replace")))


class Filling(BaseModel):
    value: Value  # None: skipped, or the user does not mind
    shown: str = ""


class Doubt(BaseModel):
    """Values that the user was asked to choose between, or the one that they were offered."""

    slot: str
    options: list[Filling]


class Run(BaseModel):
    """One run of a skill."""

    skill: str
    fingerprint: str
    filled: dict[str, Filling] = {}  # oldest first
    asking: str | None = None
    doubt: Doubt | None = None
    confirmation: str = ""  # as it was last asked
    misses: int = 0
    offered: list[str] = []  # slots for which a remembered value has been offered
    validated: dict[str, Value] | None = None  # the slots as a Rasa validator last saw them
    repeat: bool = False  # an earlier run has acted, so this one needs a yes even without `confirm`
    trail: list[str] = []  # the steps of its flow that asked something, since the last action
    questions: dict[str, tuple[str, dict[str, str]]] = {}  # and their buttons, as a Rasa action worded them

    @classmethod
    def of(cls, skill: Skill) -> Self:
        return cls(skill=skill.name, fingerprint=skill.fingerprint)

    @property
    def slots(self) -> dict[str, Value]:
        return {name: filling.value for name, filling in self.filled.items()}


class Tracker(BaseModel):
    """What a Rasa action server is told of the conversation."""

    sender: str = ""
    channel: str = ""
    slots: dict[str, Any] = {}
    used: list[str] = []  # slots whose values a form has taken, so that its next run asks again
    events: list[dict[str, Any]] = []
    # These two are of the message in hand.
    metadata: dict[str, Any] = Field(default={}, exclude_if=operator.not_)
    pressed: list[dict[str, Any]] = Field(default=[], exclude=True)  # a payload's entities

    def apply(self, events: list[dict[str, Any]]) -> None:
        for event in events:
            if event["event"] == FORM_SLOTS:
                self.used = sorted({*self.used, *event["names"]})
            elif event["event"] in ("reset_slots", "restart"):
                self.slots = {}
            elif event["event"] == "slot" and event["value"] is None:
                self.slots.pop(event["name"], None)
            elif event["event"] == "slot":
                self.slots[event["name"]] = event["value"]
                self.used = [name for name in self.used if name != event["name"]]
        self.events = [*self.events, *(own for own in events if own["event"] != FORM_SLOTS)][-KEPT_EVENTS:]


class State(BaseModel):
    format: int = STATE_FORMAT
    language: str = ""
    forms: list[Run] = []  # the last is running; the others were interrupted
    finished: Run | None = None  # while a late correction could still refer to it
    done: Run | None = None  # the last run that can be amended, or that amended it
    memory: dict[str, str] = {}
    history: list[tuple[str, str]] = []  # the last few turns
    dialogue: list[tuple[str, str]] = []  # more of them, for a bot that has learned from dialogues
    question: str = ""  # what a follow-up would continue
    last: Reply | None = None
    rest: Place | None = None  # where the last answer's page goes on
    runners_up: list[str | Place] = []  # to the last answer
    options: dict[str, str | Place] = {}  # the topics and sections last offered, by button text
    unsaid: list[str] = []  # what a form has still to say, while its action runs
    payloads: dict[str, str] = {}  # the buttons last offered that stand for another text
    tracker: Tracker = Tracker()
    offered_person: bool = False
    misses: int = 0
    with_person: bool = False
    is_attended: bool = False  # somebody has taken the conversation
    leaving: Literal["message", "contact"] | None = None  # what the bot has asked for, since nobody came
    left: dict[str, str] = {}  # the `message` and `contact` that it was given
    outcomes: dict[str, str] = {}  # how each form last ended

    @property
    def running(self) -> Run | None:
        return self.forms[-1] if self.forms else None

    @property
    def is_confirming(self) -> bool:
        return bool(self.forms) and self.forms[-1].asking == CONFIRM

    @field_validator("format")
    @classmethod
    def _is_known(cls, number: int) -> int:
        if number > STATE_FORMAT:
            raise ValueError(f"this conversation is in format {number}; upgrade chinwag to go on with it")
        return number

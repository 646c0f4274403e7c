"""What a conversation remembers between turns, and what a turn says."""

from typing import Any, Literal

from pydantic import BaseModel

from nlu.types import Value

Source = Literal["skill", "faq", "document", "chat", "unknown", "human", "cancelled", "error"]
Writer = Literal["author", "transformer", "quote", "ngram", "remote"]
STATE_FORMAT = 1
KEPT_EVENTS = 100


class Citation(BaseModel):
    file: str
    text: str


class Reply(BaseModel):
    text: str
    source: Source
    writer: Writer = "author"
    skill: str | None = None
    slots: dict[str, Value] = {}
    asking: str | None = None
    buttons: list[str] = []  # pressing one sends its text as a message
    citations: list[Citation] = []
    language: str = ""  # the conversation's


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
    misses: int = 0
    offered: list[str] = []  # slots for which a remembered value has been offered
    validated: dict[str, Value] | None = None  # the slots as a Rasa validator last saw them
    repeat: bool = False  # an earlier run has acted, so this one needs a yes even without `confirm`

    @property
    def slots(self) -> dict[str, Value]:
        return {name: filling.value for name, filling in self.filled.items()}


class Tracker(BaseModel):
    """What a Rasa action server is told of the conversation."""

    sender: str = ""
    slots: dict[str, Any] = {}
    events: list[dict[str, Any]] = []

    def apply(self, events: list[dict[str, Any]]) -> None:
        for event in events:
            if event["event"] in ("reset_slots", "restart"):
                self.slots = {}
            elif event["event"] == "slot" and event["value"] is None:
                self.slots.pop(event["name"], None)
            elif event["event"] == "slot":
                self.slots[event["name"]] = event["value"]
        self.events = [*self.events, *events][-KEPT_EVENTS:]


class State(BaseModel):
    format: int = STATE_FORMAT
    language: str = ""
    forms: list[Run] = []  # the last is running; the others were interrupted
    finished: Run | None = None  # while a late correction could still refer to it
    memory: dict[str, str] = {}
    history: list[tuple[str, str]] = []  # the last few turns
    question: str = ""  # what a follow-up would continue
    last: Reply | None = None
    options: dict[str, str] = {}  # the topics last offered, by button text
    payloads: dict[str, str] = {}  # the buttons last offered that stand for another text
    tracker: Tracker = Tracker()
    offered_person: bool = False
    misses: int = 0
    with_person: bool = False

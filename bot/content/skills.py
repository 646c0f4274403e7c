"""A skill, as its TOML file describes it."""

import datetime
import functools
import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, field_validator, model_validator

from nlu.types import Value

SlotType = Literal[
    "number", "date", "time", "duration", "money", "email", "phone", "person", "place", "choice", "yes_no", "pattern", "text"
]  # fmt: skip
PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
CONFIRM = "confirm"
NO_ANSWER_SKILL = "no_answer"  # its examples are messages that the bot must not answer
RASA = "rasa"  # the action that stands for a Rasa project's own


def name_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name)


def _as_text(value: Any) -> Any:
    """TOML has dates and times of its own."""
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


def _as_buttons(value: Any) -> Any:
    return {str(title): str(title) for title in value} if isinstance(value, list) else value


def _one_or_more(when: Any) -> Any:
    return {k: v if isinstance(v, list) else [v] for k, v in when.items()} if isinstance(when, dict) else when


Buttons = Annotated[dict[str, str], BeforeValidator(_as_buttons)]  # each title, and the message that it stands for
Written = Annotated[Value, BeforeValidator(_as_text)]
Conditions = Annotated[dict[str, list[Written]], BeforeValidator(_one_or_more)]  # the values that each slot may have


class Slot(BaseModel):
    model_config = ConfigDict(extra="forbid")

    type: SlotType = "text"
    ask: str = ""
    min: Written = None
    max: Written = None
    choices: dict[str, list[str]] = {}  # each value, with its synonyms
    synonyms: dict[str, list[str]] = {}
    pattern: Annotated[str, AfterValidator(_compiles)] = ""
    whole: bool | None = None  # whether a number must be whole; by default, if `ask` says "how many"
    optional: bool = False
    only_when_asked: bool = False  # never filled from a message that answers something else
    default: Written = None
    when: Conditions = {}
    why: str = ""
    buttons: Buttons = {}
    cues: list[str] = []  # further words that point to this slot
    takes_any: bool = False  # an answer that holds no value of its type is taken as it was typed

    @field_validator("choices", mode="before")
    @classmethod
    def _listed(cls, choices: Any) -> Any:
        return {str(choice): [] for choice in choices} if isinstance(choices, list) else choices

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.type == "choice") != bool(self.choices) and self.type != "text":
            raise ValueError('type = "choice" and a list of `choices` go together')
        if (self.type == "pattern") != bool(self.pattern):
            raise ValueError('type = "pattern" and a `pattern` go together')
        if unknown := self.synonyms.keys() - self.choices.keys():
            raise ValueError(f"`synonyms` names {min(unknown)!r}, which is not among the choices")
        if not self.ask and self.default is None:
            raise ValueError("a slot needs a question in `ask`, or a `default`")
        return self


class RasaLink(BaseModel):
    """What a skill was in the Rasa project that it was imported from."""

    model_config = ConfigDict(extra="forbid")

    form: str = ""
    validator: str = ""  # the custom action that checks the form's slots
    actions: list[str] = []  # responses and custom actions, run in turn where `action` is "rasa"
    slots: dict[str, Value] = {}  # set when the skill starts
    names: dict[str, str] = {}  # Rasa's name for each slot that has another here
    on_request: list[str] = []  # slots that are asked for only if the validator wants them


class Branch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    when: Conditions = {}
    has: list[str] = []  # values that must be set
    lacks: list[str] = []
    go: str

    def fits(self, values: Mapping[str, Any]) -> bool:
        given = {name for name, value in values.items() if value is not None}
        is_equal = all(values.get(name) in wanted for name, wanted in self.when.items())
        return is_equal and given.issuperset(self.has) and given.isdisjoint(self.lacks)


class Step(BaseModel):
    """One step of a flow. It says, asks and acts, in that order, and then goes on."""

    model_config = ConfigDict(extra="forbid")

    say: str = ""
    buttons: Buttons = {}
    ask: str = ""
    type: SlotType | None = None  # of the answer, where the keys below do not settle it
    pattern: str = ""
    synonyms: dict[str, list[str]] = {}
    yes: str = ""
    no: str = ""
    answers: dict[str, str] = {}  # each choice, and where it leads
    on: dict[str, str] = {}  # a skill that the next message may mean, and where it then leads instead
    optional: bool = False  # any other message ends the flow, and is answered afresh
    confirm: str = ""
    action: str = ""
    idempotent: bool = False
    person: bool = False  # hands the conversation over
    branches: list[Branch] = []
    next: str = ""
    rasa: RasaLink | None = None


class Skill(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    title: str = ""  # how buttons and built-in sentences name it
    examples: list[str] = []
    reply: str = ""
    buttons: Buttons = {}
    confirm: str = ""
    action: str = ""  # a function in actions.py, or a URL
    idempotent: bool = False
    check: str = ""  # a function or URL that may refuse a value as soon as it is given
    amended_by: str = ""  # the skill that changes what this one did
    branches: list[Branch] = []
    next: str = ""
    slots: dict[str, Slot] = {}
    steps: dict[str, Step] = {}
    rasa: RasaLink | None = None

    @model_validator(mode="after")
    def _refers_to_its_own_slots(self) -> Self:
        if CONFIRM in self.slots:
            raise ValueError(f"a slot cannot be called {CONFIRM!r}; rename it")
        for place, name in self._references():
            if name not in self.slots:
                raise ValueError(f"{place} mentions {name!r}, but the slots are: {', '.join(self.slots) or 'none'}")
        return self

    def _references(self) -> Iterator[tuple[str, str]]:
        # An action may add values of its own for the reply.
        texts = {"confirm": self.confirm, "reply": "" if self.action else self.reply}
        texts |= {f"slots.{name}.ask": slot.ask for name, slot in self.slots.items()}
        yield from (
            (place, name) for place, text in texts.items() if not self.rasa for name in PLACEHOLDER.findall(text)
        )
        yield from ((f"slots.{name}.when", other) for name, slot in self.slots.items() for other in slot.when)

    @property
    def is_plain_reply(self) -> bool:
        return not (self.slots or self.confirm or self.action or self.next or self.branches or self.steps)

    @property
    def label(self) -> str:
        return self.title or re.sub(r"[_\-/]+", " ", self.name).strip().capitalize()

    @functools.cached_property
    def fingerprint(self) -> str:
        """Changes when a half-filled form would no longer fit."""
        rules = {
            name: slot.model_dump(exclude={"ask", "why", "cues", "synonyms", "buttons", "takes_any"})
            for name, slot in self.slots.items()
        }
        return hashlib.sha256(repr((rules, self.action, bool(self.confirm))).encode()).hexdigest()[:12]

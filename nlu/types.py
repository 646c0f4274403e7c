"""The parts of an analysis."""

from dataclasses import dataclass
from typing import Literal

Value = str | int | float | bool | None


@dataclass(frozen=True)
class Language:
    code: str  # ISO 639-1, or "und"
    confidence: float

    @property
    def is_clear(self) -> bool:
        return self.confidence >= 0.9


@dataclass(frozen=True)
class Intent:
    name: str
    confidence: float


@dataclass(frozen=True)
class Entity:
    start: int
    end: int
    text: str
    label: str
    value: Value
    unit: str | None = None  # a currency, or "seconds"
    alternatives: tuple[Value, ...] = ()  # other readings, as of 03/04 or "at 8"
    is_loose: bool = False  # a word beside it could change it, as in "before Friday"


@dataclass(frozen=True)
class Sentiment:
    label: Literal["negative", "neutral", "positive"]
    score: float  # -1 to 1


@dataclass(frozen=True)
class Sense:
    start: int
    end: int
    key: str
    gloss: str

"""One text and everything known about it. Each part is computed when first read."""

import dataclasses
import functools
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from models.encoder import MAX_PIECES, Encoded, sentence_encoder
from nlu.language import LanguageIdentifier
from nlu.names import NameTagger
from nlu.senses import SenseTagger
from nlu.sentiment import SentimentClassifier, foreign_sentiment
from nlu.syntax import MAX_WORDS, EnglishParser
from nlu.tokens import Span, sentences, tokenize
from nlu.trees import Tree
from nlu.types import Entity, Intent, Language, Sense, Sentiment
from nlu.values import find_values

T = TypeVar("T")
_CLEARLY = 0.9  # the language identifier's confidence
PARTS = ("language", "intent", "entities", "sentiment", "senses", "parse")


class lazy(Generic[T]):
    """functools.cached_property, without the lock that Python 3.11 shares between all instances."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> T:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value

    if TYPE_CHECKING:  # assigning replaces the computed value

        def __set__(self, instance: object, value: T) -> None: ...


def _once(load: Callable[[], T]) -> Callable[[], T]:
    cached, lock = functools.cache(load), threading.Lock()

    def get() -> T:
        with lock:
            return cached()

    return get


language_identifier = _once(LanguageIdentifier)
name_tagger = _once(NameTagger)
sentiment_classifier = _once(SentimentClassifier)
sense_tagger = _once(SenseTagger)
english_parser = _once(EnglishParser)
STOCK_MODELS = (language_identifier, name_tagger, sentiment_classifier, sense_tagger, english_parser)


def is_english(text: str) -> bool:
    """Unless it is clearly something else."""
    found = language_identifier()(text)
    return found.code in ("en", "und") or found.confidence <= _CLEARLY


@dataclass(frozen=True)
class Locale:
    """How to read values."""

    region: str = "US"
    language: str = "en"


class Analysis:
    def __init__(self, text: str, now: datetime, locale: Locale | None = None) -> None:
        self.text, self.now, self.locale = text, now, locale or Locale()
        self.intent: Intent | None = None  # only a bot has intents

    def of(self, text: str) -> "Analysis":
        """Of another text, read at the same time and in the same locale."""
        return Analysis(text, self.now, self.locale)

    @lazy
    def tokens(self) -> list[Span]:
        return tokenize(self.text)

    @lazy
    def encoded(self) -> Encoded:
        return sentence_encoder().encode(self.text)

    @lazy
    def language(self) -> Language:
        return language_identifier()(self.text)

    @lazy
    def values(self) -> list[Entity]:
        return find_values(self.text, self.now, self.locale.region, self.locale.language)

    @lazy
    def names(self) -> list[Entity]:
        found = (_moved(name, offset) for offset, encoded in self._windows for name in name_tagger()(encoded))
        return [
            name
            for name in found
            if not any(v.start < name.end and name.start < v.end for v in self.values if v.label != "number")
        ]

    @lazy
    def entities(self) -> list[Entity]:
        values = [v for v in self.values if not any(name.start <= v.start < name.end for name in self.names)]
        return sorted([*self.names, *values], key=lambda entity: entity.start)

    @lazy
    def sentiment(self) -> Sentiment:
        if self.language.code not in ("en", "und") and self.language.confidence > _CLEARLY:
            return foreign_sentiment(self.text, self.language.code)
        return sentiment_classifier()(self.encoded)

    @lazy
    def senses(self) -> list[Sense]:
        if not is_english(self.text):
            return []
        return [_moved(sense, offset) for offset, encoded in self._windows for sense in sense_tagger()(encoded)]

    @lazy
    def tree(self) -> Tree | None:
        trees = [english_parser()(encoded, run) for _, encoded in self._windows for run in _runs(encoded.text)]
        return Tree("TEXT", tuple(trees)) if len(trees) > 1 else next(iter(trees), None)

    @lazy
    def _windows(self) -> list[tuple[int, Encoded]]:
        """The one encoding, or several with their offsets if the text is too long for one."""
        if len(self.encoded.offsets) < MAX_PIECES:
            return [(0, self.encoded)]
        return [
            (run[0].start, sentence_encoder().encode(self.text[run[0].start : run[-1].end])) for run in _runs(self.text)
        ]

    def is_everyday_word(self, span: Span) -> bool:
        """Whether the encoder's vocabulary has it whole, which a typo seldom is."""
        return (span.start, span.end) in self.encoded.offsets

    def to_json(self, parts: Sequence[str] = PARTS) -> dict[str, Any]:
        writers: dict[str, Callable[[], Any]] = {
            "language": lambda: vars(self.language),
            "intent": lambda: self.intent and vars(self.intent),
            "entities": lambda: [
                {k: v for k, v in vars(e).items() if v not in (None, ()) and k != "is_loose"} for e in self.entities
            ],
            "sentiment": lambda: vars(self.sentiment),
            "senses": lambda: [vars(sense) for sense in self.senses],
            "parse": lambda: str(self.tree or ""),
        }
        return {"text": self.text} | {part: writers[part]() for part in parts}


Placed = TypeVar("Placed", Entity, Sense)


def _moved(item: Placed, offset: int) -> Placed:
    return dataclasses.replace(item, start=item.start + offset, end=item.end + offset) if offset else item


def _runs(text: str) -> Iterator[list[Span]]:
    """The tokens of each sentence, in runs short enough to parse."""
    for sentence in sentences(text):
        tokens = (Span(t.start + sentence.start, t.end + sentence.start, t.text) for t in tokenize(sentence.text))
        while run := list(itertools.islice(tokens, MAX_WORDS)):
            yield run

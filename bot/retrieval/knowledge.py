"""A built bot: its content with the indexes over it, and the one file that holds them."""

import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self, get_type_hints

import numpy as np

from bot import builtin
from bot.content import flows
from bot.content.material import HELD_BACK, Content, Topic, topic_name, written_examples
from bot.content.skills import Skill
from bot.retrieval.next_reply import NextReplies
from bot.retrieval.passage_index import PassageIndex
from bot.retrieval.search_text import Speller, without_names
from models import weights
from models.ngram import NgramModel
from models.tfidf import term_ids
from models.weights import Array
from nlu.chart import ChartParser
from nlu.grammar import Grammar
from nlu.intents import TopicMatcher
from nlu.tokens import content_words, plain, sentences, stems, words

BUILD_FORMAT = 8  # part of a build's fingerprint, so a new format rebuilds by itself
BUILD = f"build of format {BUILD_FORMAT}"


def build_path(folder: Path) -> Path:
    return folder / ".chinwag" / "build.safetensors"


def _topics(content: Content) -> list[Topic]:
    return [*content.skills, *content.faq]


def matched_examples(topic: Topic) -> list[str]:
    """A skill's name and an entry's answer say something about the topic too."""
    if isinstance(topic, Skill):
        return [*topic.examples, topic.label] if topic.examples else []
    return [*topic.questions, f"{topic.questions[0]} {topic.answer[:300]}"]


class Features(Protocol):
    def vectors(self, texts: Sequence[str], of_passages: bool = False) -> Array: ...

    def terms(self, texts: Sequence[str]) -> list[Array]: ...


@dataclass(frozen=True)
class Indexes:
    topics: TopicMatcher
    passages: PassageIndex
    replies: NextReplies
    small_talk: Array  # vectors of the built-in prompts


@dataclass(frozen=True)
class Knowledge:
    content: Content
    indexes: Indexes
    fingerprint: str

    @classmethod
    def fit(cls, content: Content, features: Features, fingerprint: str = "") -> Self:
        encode = features.vectors
        examples = [(text, number) for number, topic in enumerate(_topics(content)) for text in matched_examples(topic)]
        texts = [without_names(text, content.own_names) for text, _ in examples]
        indexes = Indexes(
            TopicMatcher.fit(features.terms(texts), encode(texts), [number for _, number in examples]),
            PassageIndex.fit(content.passages, functools.partial(encode, of_passages=True)),
            NextReplies.fit(content, encode),
            encode([said for said, _ in builtin.small_talk()]),
        )
        return cls(content, indexes, fingerprint)

    def save(self, path: Path) -> None:
        arrays = dict(_flattened(self.indexes)) | {
            "content": weights.pack(self.content.model_dump_json().encode(), level=1)
        }
        weights.save(path, BUILD, arrays, fingerprint=self.fingerprint, named_answers=self.content.named_answers)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, details = weights.load(path, BUILD)
        content = Content.model_validate_json(weights.unpack(arrays["content"]))
        return cls(content, _rebuilt(Indexes, arrays), details["fingerprint"])

    @functools.cached_property
    def topics(self) -> list[Topic]:
        return _topics(self.content)

    @functools.cached_property
    def skills(self) -> dict[str, Skill]:
        return flows.runnable(self.content.skills)

    @functools.cached_property
    def starters(self) -> list[Topic]:
        """A few topics to show someone who does not know what to ask."""
        forms = [skill for skill in self.content.skills if skill.examples and skill.slots]
        topics: list[Topic] = [*forms[:1], *[entry for entry in self.content.faq if not entry.is_from_customers][:3]]
        return topics[:3]

    @functools.cached_property
    def _sections_headed(self) -> Counter[str]:
        return Counter(heading for _, _, heading in {(p.file, p.headings, p.heading) for p in self.content.passages})

    def names_one_section(self, heading: str) -> bool:
        return self._sections_headed[heading] == 1

    @functools.cached_property
    def by_name(self) -> dict[str, Topic]:
        return {topic_name(topic): topic for topic in self.topics}

    @functools.cached_property
    def by_example(self) -> dict[str, int]:
        """The author's own examples always match. A trainer's correction comes first."""
        numbers = {topic_name(topic): number for number, topic in reversed(list(enumerate(self.topics)))}
        corrected = {plain(text): numbers[name] for text, name in self.content.taught.items()}
        return {
            plain(text): number
            for number, topic in reversed(list(enumerate(self.topics)))
            for text in written_examples(topic)
        } | corrected

    @functools.cached_property
    def _stems_of(self) -> Callable[[int], set[str]]:
        @functools.lru_cache(2000)
        def stems_of(topic: int) -> set[str]:
            return set(stems(" ".join(matched_examples(self.topics[topic])[-100:])))

        return stems_of

    def overlaps(self, text: str, topics: Sequence[int]) -> list[float]:
        """For each topic, the share of the text's words, by weight, that it holds."""
        said = stems(text) or words(text)
        if not topics or not said:
            return [0.0] * len(topics)
        rarities = self.indexes.topics.lexicon.idf(term_ids(said))[0]
        held = np.array([[own in self._stems_of(topic) for own in said] for topic in topics])
        return list((held @ rarities / rarities.sum()).tolist())

    def knows(self, word: str) -> bool:
        """Whether a topic or a passage has it."""
        ids = term_ids(stems(word))
        return any(bool(own.lexicon.idf(ids)[1].all()) for own in (self.indexes.topics, self.indexes.passages))

    def documents_say_more(self, text: str, topic: int) -> bool:
        """Whether the text has a word that the topic lacks, and a passage has."""
        lacking = [word for word in content_words(text) if not set(stems(word)).issubset(self._stems_of(topic))]
        return bool(self.content.passages) and any(map(self.indexes.passages.knows, lacking))

    @functools.cached_property
    def _passage_languages(self) -> Array:
        return np.array([passage.language for passage in self.content.passages])

    def passages_not_in(self, language: str) -> Array | bool:
        """False if all are, or none."""
        is_own = self._passage_languages == language
        return ~is_own if is_own.any() else False

    @functools.cached_property
    def speller(self) -> Speller:
        examples = (text for topic in self.topics for text in matched_examples(topic))
        return Speller(itertools.chain(examples, (passage.titled_text for passage in self.content.passages)))

    @functools.cached_property
    def parsers(self) -> dict[str, ChartParser]:
        return {
            name: ChartParser(Grammar.read(source, name, fold_case=True))
            for name, source in self.content.grammars.items()
        }

    @functools.cached_property
    def small_talk(self) -> list[str]:
        """The reply to each row of `indexes.small_talk`."""
        return [reply for _, reply in builtin.small_talk()]

    @functools.cached_property
    def group_of(self) -> dict[str, int]:
        """Of each wording that may be said."""
        return {turn.reply: turn.group for turns in self.content.dialogues for turn in turns if turn.group != HELD_BACK}

    @functools.cached_property
    def sayable(self) -> set[str]:
        """Each sentence of those wordings."""
        return {plain(sentence.text) for reply in self.group_of for sentence in sentences(reply)}

    @functools.cached_property
    def reply_model(self) -> NgramModel:
        return NgramModel.of_texts([*filter(None, self.group_of), *self.small_talk][-5000:])

    @functools.cached_property
    def typing_model(self) -> NgramModel:
        """For suggestions as a user types. Whatever customers wrote stays out."""
        topics = (own for own in self.topics if isinstance(own, Skill) or not own.is_from_customers)
        written = [
            text.lower() for topic in topics for text in written_examples(topic) if text not in self.content.taught
        ]
        return NgramModel.of_texts(written[:20_000], 3)


def _flattened(value: Any, prefix: str = "") -> Iterator[tuple[str, Array]]:
    if dataclasses.is_dataclass(value):
        for part in dataclasses.fields(value):
            yield from _flattened(getattr(value, part.name), f"{prefix}/{part.name}")
    else:
        yield prefix, value


def _rebuilt(kind: Any, arrays: dict[str, Array], prefix: str = "") -> Any:
    if prefix in arrays:
        return arrays[prefix]
    return kind(**{name: _rebuilt(part, arrays, f"{prefix}/{name}") for name, part in get_type_hints(kind).items()})

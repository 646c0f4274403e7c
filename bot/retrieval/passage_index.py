"""Finds the passages nearest to a question, by their vectors and their words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bot.content.passages import Passage
from models.tfidf import TfIdf, term_ids
from models.weights import Array
from nlu.tokens import content_words, stems

# A vector for each sentence finds one fact in a mixed paragraph, but triples the time to index.
MOST_SENTENCE_VECTORS = 12_000
LEXICAL_WEIGHT = 0.4  # of shared words, beside the cosine
_FOR_ANOTHER_LANGUAGE = 0.3  # taken off the score of a passage that is not in the user's language
_CODE_CHARACTERS = 80


def _meaning_of(passage: Passage) -> str:
    """Code says little to the encoder, and takes it long. Its words are still searched."""
    parts = (part.text[:_CODE_CHARACTERS] if part.kind == "code" else part.text for part in passage.parts)
    return f"{passage.title}: {' '.join(parts)}" if passage.title else " ".join(parts)


def gist_of(text: str) -> str:
    """Each telling word once. It takes two fifths of the time to encode, and finds nearly as much."""
    return " ".join(dict.fromkeys(word for word in content_words(text) if word.isalpha() and len(word) > 1))


class Hit(NamedTuple):
    passage: int
    score: float
    closeness: float  # cosine
    overlap: float  # the share of the question's words, by weight, that the passage holds


@dataclass(frozen=True)
class PassageIndex:
    vectors: Array  # for each passage: its own vector, then those of its sentences if it has any
    starts: Array  # each passage's first row, and the total
    lexicon: TfIdf

    @classmethod
    def fit(cls, passages: Sequence[Passage], encode: Callable[[Sequence[str]], Array]) -> Self:
        groups = [[_meaning_of(passage)] for passage in passages]
        if sum(len(passage.parts) for passage in passages) <= MOST_SENTENCE_VECTORS:
            for group, passage in zip(groups, passages, strict=True):
                group += [f"{passage.heading}: {part.text}" for part in passage.parts if part.kind != "code"]
        else:
            groups = [[gist_of(whole) or whole] for (whole,) in groups]
        vectors = encode([text for group in groups for text in group])
        lexicon = TfIdf.fit([term_ids(stems(f"{passage.heading} {passage.titled_text}")) for passage in passages])
        return cls(vectors, np.cumsum([0, *map(len, groups)]), lexicon)

    def search(self, text: str, vector: Array, count: int, foreign: Array | bool = False) -> list[Hit]:
        """Best first. `foreign` marks the passages that are in another language than the question."""
        if len(self.starts) < 2:
            return []
        similarity = self.vectors @ vector
        closeness = (similarity[self.starts[:-1]] + np.maximum.reduceat(similarity, self.starts[:-1])) / 2
        overlap = self.lexicon.scores(term_ids(stems(text)))
        scores = closeness + LEXICAL_WEIGHT * overlap - _FOR_ANOTHER_LANGUAGE * foreign
        best = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
        return [
            Hit(int(at), float(scores[at]), float(closeness[at]), float(overlap[at]))
            for at in best[np.argsort(-scores[best])]
        ]

    def knows(self, word: str) -> bool:
        return bool(self.lexicon.idf(term_ids(stems(word)))[1].all())

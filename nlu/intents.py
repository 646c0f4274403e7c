"""Matches a message to a topic by its examples.

Kernel ridge regression is solved for each message over its nearest examples. There is nothing
to train, so a bot builds in the time it takes to encode its examples.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from models.calibration import Calibrator, stock_calibrator
from models.clusters import Clusters
from models.tfidf import TfIdf, term_ids
from models.weights import Array
from nlu.tokens import stem, stems, words

NEIGHBOURS = 96
SHORTLIST = 7
LEXICAL_SHARE = 0.18
SHARPNESS = 2.6
RIDGE = 0.15
# A topic that has been taught more would draw its neighbours' messages too. Set on training splits.
BALANCE, PLENTY = 0.35, 30


def terms(text: str) -> Array:
    plain = words(text)
    stemmed = [stem(word) for word in plain]
    pairs = map(" ".join, itertools.pairwise(stemmed))
    # Four-letter pieces survive a typo.
    pieces = (f"#{word[at : at + 4]}" for word in plain for at in range(0, len(word) - 3, 2))
    return term_ids([*stemmed, *pairs, *pieces])


class Match(NamedTuple):
    topics: list[int]  # best first
    scores: list[float]
    closenesses: list[float]  # the cosine with each one's nearest example
    confidence: float  # that the first is right
    in_scope: float  # that any of the bot's topics is

    @property
    def closeness(self) -> float:
        return self.closenesses[0] if self.closenesses else 0.0


NO_MATCH = Match([], [], [], 0.0, 0.0)


@dataclass(frozen=True)
class TopicMatcher:
    vectors: Array  # [examples, sentence vector then TF-IDF sketch]
    topics: Array  # of each example
    lexicon: TfIdf
    clusters: Clusters  # the examples are in their order

    @classmethod
    def fit(cls, examples: Sequence[Array], sentence_vectors: Array, topics: Sequence[int]) -> Self:
        """Each example is given as its `terms`."""
        lexicon = TfIdf.fit(examples)
        vectors = _joined(sentence_vectors, lexicon.sketches())
        clusters, order = Clusters.fit(vectors)
        return cls(vectors[order], np.array(topics, np.int32)[order], lexicon, clusters)

    @functools.cached_property
    def _sizes(self) -> Array:
        return np.bincount(self.topics)

    @functools.cached_property
    def _outside_odds(self) -> float:
        """Scales the chance of being out of scope: with many examples of each topic, users stray less often."""
        return float(np.interp(len(self.topics) / len(self._sizes), (12, 80), (1.4, 0.25)))

    def __call__(self, text: str, sentence_vector: Array, calibrator: Calibrator | None = None) -> Match:
        if not len(self.topics) or not words(text):
            return NO_MATCH
        topics, scores, closenesses, evidence = self.weigh(text, sentence_vector)
        right, confused, outside = (calibrator or stock_calibrator("topics"))(evidence)
        total = right + confused + outside * self._outside_odds
        right, confused = right / total, confused / total
        if closenesses[0] > 0.995 and evidence[1] > 0.1:  # one of the author's own examples
            right, confused = 1.0, 0.0
        return Match(topics, scores, closenesses, right, right + confused)

    def weigh(self, text: str, sentence_vector: Array) -> tuple[list[int], list[float], list[float], Array]:
        """The best topics, their scores, their cosines, and the evidence that calibration reads."""
        query = _joined(sentence_vector, self.lexicon.sketch(terms(text)))
        near, similarity = self.clusters.nearest(self.vectors, query, NEIGHBOURS)
        vectors, own = self.vectors[near], self.topics[near]
        gram = vectors @ vectors.T
        affinity = np.exp(SHARPNESS * (similarity - 1))
        votes = np.linalg.solve(np.exp(SHARPNESS * (gram - 1)) + RIDGE * np.eye(len(near), dtype=np.float32), affinity)
        present, positions = np.unique(own, return_inverse=True)
        totals = np.bincount(positions, votes)
        fairness = self._sizes[present].clip(max=PLENTY) ** -BALANCE
        totals *= fairness / np.average(fairness, weights=totals.clip(1e-6))
        # Votes tell the leaders apart, and say little about the rest.
        leaders, nearest = np.argsort(-totals)[:4], positions[np.argsort(-similarity)]
        order = np.array(list(dict.fromkeys([*leaders.tolist(), *nearest.tolist()]))[:SHORTLIST])
        scores = totals[order].tolist()
        best = positions == order[0]
        width = len(sentence_vector)
        meaning = vectors[:, :width] @ sentence_vector / math.sqrt(1 - LEXICAL_SHARE)
        closest = np.sort(meaning[best])[-3:]
        weights, known = self.lexicon.idf(term_ids(stems(text) or words(text)))
        evidence = (
            closest[-1],
            scores[0] - (scores[1] if len(scores) > 1 else 0),
            scores[0],
            closest.mean(),
            similarity[best].max(),
            similarity[~best].max(initial=0),
            similarity.mean(),
            gram.mean(),
            gram[best][:, best].mean(),
            votes @ affinity,
            weights @ known / weights.sum(),
            math.log(len(weights)),
            math.log(self._sizes[present[order[0]]]),
            math.log(min(len(self._sizes), 200)),  # calibration has seen no larger bot
        )
        closenesses = [float(meaning[positions == at].max()) for at in order]
        return present[order].tolist(), scores, closenesses, np.array(evidence)


def _joined(sentence_vectors: Array, sketches: Array) -> Array:
    return np.concatenate(
        (sentence_vectors * math.sqrt(1 - LEXICAL_SHARE), sketches * math.sqrt(LEXICAL_SHARE)), axis=-1
    )

"""Multinomial naive Bayes with additive smoothing, over hashed features."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from models import weights
from models.weights import Array

_STEP = 0.5  # nats for each unit of a stored weight


@dataclass(frozen=True)
class NaiveBayes:
    """log P(feature | class) = floor[class] + lift[feature, class] * step, with lifts held as bytes."""

    labels: list[str]
    lift: Array
    floor: Array
    log_prior: Array

    @classmethod
    def fit(cls, labels: Sequence[str], counts: Iterable[Array], smoothing: float, priors: Sequence[float]) -> Self:
        """`counts` gives, for each class in turn, how often each feature was seen."""
        lifts, floors = [], []
        for count in counts:
            lifts.append(np.rint(np.log1p(count / smoothing) / _STEP).astype(np.uint8))
            floors.append(np.log(smoothing / (count.sum() + smoothing * len(count))))
        return cls(list(labels), np.stack(lifts, axis=1), np.array(floors), np.log(np.divide(priors, sum(priors))))

    def log_likelihood(self, features: Array) -> Array:
        lifts = np.add.reduce(self.lift.take(features, axis=0), 0, np.uint32)
        total: Array = lifts * _STEP + len(features) * self.floor
        return total

    def save(self, path: Path, **details: Any) -> None:
        arrays = {"lift": weights.pack(self.lift.tobytes()), "floor": self.floor, "log_prior": self.log_prior}
        weights.save(path, "naive Bayes model", arrays, labels=self.labels, size=self.lift.size, **details)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, details = weights.load(path, "naive Bayes model")
        lift = np.frombuffer(weights.unpack(arrays["lift"], details["size"]), np.uint8)
        return cls(details["labels"], lift.reshape(-1, len(details["labels"])), arrays["floor"], arrays["log_prior"])


def hashed(words: Iterable[str], bits: int) -> list[int]:
    return [zlib.crc32(word.encode()) >> (32 - bits) for word in words]


class TextClassifier:
    """The baseline for topics: naive Bayes over bags of words."""

    BITS = 15

    def __init__(self, model: NaiveBayes) -> None:
        self.model = model

    @classmethod
    def fit(cls, documents: Sequence[Sequence[str]], labels: Sequence[str], smoothing: float = 0.1) -> Self:
        bags: dict[str, list[int]] = {}
        for words, label in zip(documents, labels, strict=True):
            bags.setdefault(label, []).extend(hashed(words, cls.BITS))
        counts = (np.bincount(np.array(bag, np.intp), minlength=1 << cls.BITS) for bag in bags.values())
        return cls(NaiveBayes.fit(list(bags), counts, smoothing, list(Counter(labels).values())))

    def predict(self, words: Sequence[str]) -> str:
        scores = self.model.log_likelihood(np.array(hashed(words, self.BITS), np.intp)) + self.model.log_prior
        return self.model.labels[int(scores.argmax())]

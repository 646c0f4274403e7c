"""Nearest neighbours among unit vectors. Large sets are searched only in their nearest clusters."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.weights import Array

EXACT_UP_TO = 20_000
SEARCHED = 3000  # rows for each query, in a larger set
_CLUSTERS = 400


@dataclass(frozen=True)
class Clusters:
    centres: Array
    starts: Array  # each cluster's first row, and the total

    @classmethod
    def fit(cls, vectors: Array) -> tuple[Self, Array]:
        """The clusters, and the order in which the rows must be kept."""
        if len(vectors) <= EXACT_UP_TO:
            return cls(vectors[:0], np.array([0, len(vectors)])), np.arange(len(vectors))
        sample = vectors[np.random.default_rng(0).permutation(len(vectors))[:EXACT_UP_TO]]
        centres = sample[:_CLUSTERS]
        for _ in range(6):  # spherical k-means
            members = np.eye(len(centres), dtype=np.float32)[(sample @ centres.T).argmax(axis=1)]
            centres = members.T @ sample
            centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
        own = np.concatenate(
            [(vectors[at : at + 10_000] @ centres.T).argmax(axis=1) for at in range(0, len(vectors), 10_000)]
        )
        return cls(centres, np.cumsum([0, *np.bincount(own, minlength=len(centres))])), np.argsort(own, kind="stable")

    def nearest(self, vectors: Array, query: Array, count: int) -> tuple[Array, Array]:
        """Rows and their cosines, in no order."""
        if len(self.centres):
            order = np.argsort(-(self.centres @ query))
            chosen = order[: np.cumsum(np.diff(self.starts)[order]).searchsorted(SEARCHED) + 1]
            ranges = list(zip(self.starts[chosen], self.starts[chosen + 1], strict=True))
            rows = np.concatenate([np.arange(start, end) for start, end in ranges])
            similarity = np.concatenate([vectors[start:end] @ query for start, end in ranges])
        else:
            rows, similarity = np.arange(len(vectors)), vectors @ query
        best = np.argpartition(similarity, -min(count, len(rows)))[-count:]
        return rows[best], similarity[best]

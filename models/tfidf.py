"""A TF-IDF document-term matrix over hashed terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.naive_bayes import hashed
from models.weights import Array

BITS = 20
SKETCH_WIDTH = 256


def term_ids(terms: Iterable[str]) -> Array:
    return np.array(hashed(terms, BITS), np.int64)


@dataclass(frozen=True)
class TfIdf:
    """The matrix's non-zero cells, sorted by term, so that a term's documents lie side by side."""

    terms: Array
    documents: Array
    counts: Array
    lengths: Array  # of each document

    @classmethod
    def fit(cls, documents: Sequence[Array]) -> Self:
        lengths = np.array([len(ids) for ids in documents], np.int32)
        owners = np.repeat(np.arange(len(documents)), lengths)
        cells, counts = np.unique(np.concatenate([*documents, term_ids([])]) << 32 | owners, return_counts=True)
        return cls((cells >> 32).astype(np.int32), cells.astype(np.int32), counts.astype(np.float32), lengths)

    def _ranges(self, ids: Array) -> tuple[Array, Array]:
        wanted = ids.astype(np.int32)
        return self.terms.searchsorted(wanted), self.terms.searchsorted(wanted, "right")

    def idf(self, ids: Array) -> tuple[Array, Array]:
        """Each term's weight, and whether any document has it."""
        first, last = self._ranges(ids)
        return np.log((len(self.lengths) + 2) / (last - first + 0.5)), last > first

    def scores(self, query: Array) -> Array:
        """For each document, the share of the query's weight that it holds, saturated as in BM25."""
        ids = np.unique(query)
        weights, _ = self.idf(ids)
        found = np.zeros(len(self.lengths), np.float32)
        damping = 0.25 + 0.2 * self.lengths / max(self.lengths.mean(), 1)
        for weight, first, last in zip(weights / weights.sum().clip(1e-9), *self._ranges(ids), strict=True):
            owners, counts = self.documents[first:last], self.counts[first:last]
            found[owners] += weight * counts / (counts + damping[owners])
        return found

    def sketches(self) -> Array:
        """Each row folded into a short unit vector that keeps its angles with the others."""
        _, frequency = np.unique(self.terms, return_counts=True)
        weights = np.repeat(np.log((len(self.lengths) + 2) / (frequency + 0.5)), frequency) * self.counts
        return _folded(self.terms, weights, self.documents.astype(np.int64), len(self.lengths))

    def sketch(self, query: Array) -> Array:
        weights, known = self.idf(query)
        vector: Array = _folded(query, weights * known, 0, 1)[0]
        return vector


def _folded(ids: Array, weights: Array, rows: Array | int, count: int) -> Array:
    signed = np.where(ids & SKETCH_WIDTH, weights, -weights)
    folded = np.bincount(rows * SKETCH_WIDTH + ids % SKETCH_WIDTH, signed, count * SKETCH_WIDTH).reshape(
        count, SKETCH_WIDTH
    )
    unit: Array = folded.astype(np.float32)
    unit /= np.sqrt(np.einsum("ij,ij->i", unit, unit))[:, None] + 1e-9
    return unit

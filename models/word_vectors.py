"""Skip-gram word vectors, trained with negative sampling.

Text is cut into blocks. A block's words are scored against each other and against one shared set of negative
samples, so a step is a few matrix products and not a loop over pairs.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from tqdm import tqdm

from models.errors import ChinwagError
from models.text import read_text
from models.weights import Array

_BLOCK, _SHARED = 24, 8  # words in a block, and its negative samples
_FREQUENT = 1e-3  # words commoner than this are thinned


@dataclass(frozen=True)
class WordVectors:
    words: list[str]  # commonest first
    vectors: Array

    @classmethod
    def fit(
        cls,
        sentences: Sequence[Sequence[str]],
        dimensions: int = 100,
        window: int = 5,
        negatives: int = 5,
        epochs: int = 5,
        min_count: int = 5,
        seed: int = 0,
    ) -> Self:
        counts = {word: n for word, n in Counter(chain.from_iterable(sentences)).most_common() if n >= min_count}
        if len(counts) < 2:
            raise ChinwagError(f"Fewer than two words occur {min_count} times. Give more text, or lower --min-count.")
        index = {word: number for number, word in enumerate(counts)}
        run = np.fromiter(map(index.get, chain.from_iterable(sentences), repeat(-1)), np.int32)
        owners = np.repeat(np.arange(len(sentences), dtype=np.int32), list(map(len, sentences)))
        trainer = _Trainer(np.array(list(counts.values())), dimensions, window, negatives, seed)
        trainer.train(run[run >= 0], owners[run >= 0], epochs)
        return cls(list(counts), trainer.vectors())

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def unit(self) -> Array:
        scaled: Array = self.vectors / (np.linalg.norm(self.vectors, axis=1, keepdims=True) + 1e-9)
        return scaled

    def nearest(self, plus: Sequence[str], minus: Sequence[str] = (), count: int = 10) -> list[tuple[str, float]]:
        """With `minus`, an analogy: king and woman, less man."""
        rows = [self.index.get(word, self.index.get(word.lower(), -1)) for word in (*plus, *minus)]
        if -1 in rows:
            raise ChinwagError(f"There is no vector for {[*plus, *minus][rows.index(-1)]!r}: it was too rare.")
        query = np.array([1] * len(plus) + [-1] * len(minus), np.float32) @ self.unit[rows]
        cosines = self.unit @ query / (np.linalg.norm(query) + 1e-9)
        best = [row for row in np.argsort(-cosines)[: count + len(rows)] if row not in rows]
        return [(self.words[row], float(cosines[row])) for row in best[:count]]

    def save(self, path: Path) -> None:
        """In word2vec's text format."""
        line = "%s" + " %.5f" * self.vectors.shape[1] + "\n"
        with path.open("w", encoding="utf-8") as file:
            file.write("{} {}\n".format(*self.vectors.shape))
            file.writelines(line % (word, *row.tolist()) for word, row in zip(self.words, self.vectors, strict=True))

    @classmethod
    def load(cls, path: Path) -> Self:
        rows = [line.split(maxsplit=1) for line in read_text(path).split("\n") if line.strip()]
        try:
            if len(rows) < 2:
                raise ValueError("it has no words")
            vectors = np.loadtxt([numbers for _, numbers in rows[1:]], np.float32, comments=None, ndmin=2)
            if not (np.abs(vectors) < 1e15).all():
                raise ValueError("it has numbers that are infinite, or nearly")
            if tuple(map(int, rows[0])) != vectors.shape:
                raise ValueError("it has {} words of {} numbers, which the first line must say".format(*vectors.shape))
        except ValueError as error:
            raise ChinwagError(f"{path} is not in word2vec's text format: {error}") from error
        return cls([word for word, _ in rows[1:]], vectors)


class _Step(NamedTuple):
    rows: Array  # of the table: each block's words, then its contexts and negative samples
    attraction: Array
    repulsion: Array
    distinct: Array  # the rows, once each
    adder: sparse.csc_array  # sums the changes to each of those


class _Trainer:
    def __init__(self, counts: Array, dimensions: int, window: int, negatives: int, seed: int) -> None:
        self._chance, self._size, self._negatives = np.random.default_rng(seed), len(counts), negatives
        ratio = _FREQUENT * counts.sum() / counts
        self._keep = np.sqrt(ratio) + ratio
        self._noise = np.cumsum(counts**0.75) / (counts**0.75).sum()
        # The words' own vectors, then their vectors as context.
        self._table = np.zeros((2 * self._size, dimensions), np.float32)
        self._table[: self._size] = (self._chance.random((self._size, dimensions)) - 0.5) / dimensions
        gaps = np.abs(np.arange(_BLOCK)[:, None] - np.arange(_BLOCK))
        self._nearness = np.where(gaps, (window + 1 - gaps).clip(0) / window, 0).astype(np.float32)
        self._blocks_in_step = int(np.clip(self._size // 100, 1, 40))  # a word's updates in one step add up

    def vectors(self) -> Array:
        """Adding the context vectors helps most on little text. What all words have in common is taken out."""
        both: Array = self._table[: self._size] + self._table[self._size :]
        return both - both.mean(axis=0)  # type: ignore[no-any-return]

    def train(self, run: Array, owners: Array, epochs: int) -> None:
        def prepared(epoch: int) -> Iterator[_Step]:
            steps = list(self._steps(run, owners))
            for number, (words, sentences) in enumerate(steps):
                yield self._prepared(words, sentences, 0.04 * (1 - (epoch + number / len(steps)) / epochs))
                bar.update(len(run) // len(steps))

        steps = chain.from_iterable(map(prepared, range(epochs)))
        with (
            tqdm(desc="Word vectors", total=epochs * len(run), unit="word", unit_scale=True, delay=2) as bar,
            ThreadPoolExecutor(1) as beside,
        ):
            # What does not depend on the vectors is worked out ahead on another core, in a fixed order.
            ahead = beside.submit(list, islice(steps, 32))
            while ready := ahead.result():
                ahead = beside.submit(list, islice(steps, 32))
                for step in ready:
                    self._apply(step)

    def _steps(self, run: Array, owners: Array) -> Iterator[tuple[Array, Array]]:
        kept = np.flatnonzero(self._chance.random(len(run), np.float32) < self._keep[run])
        blocks = np.resize(kept, (-(-len(kept) // _BLOCK), _BLOCK))
        self._chance.shuffle(blocks)
        for start in range(0, len(blocks), self._blocks_in_step):
            yield (
                run[blocks[start : start + self._blocks_in_step]],
                owners[blocks[start : start + self._blocks_in_step]],
            )

    def _prepared(self, words: Array, sentences: Array, rate: float) -> _Step:  # both [blocks, words]
        noise = self._noise.searchsorted(self._chance.random((len(words), _SHARED))).clip(0, self._size - 1)
        rows = np.concatenate([words, words + self._size, noise + self._size], axis=1)
        weights = (sentences[:, :, None] == sentences[:, None, :]) * (self._nearness * (rate / 2))
        distinct, places = np.unique(rows.ravel(), return_inverse=True)
        adder = sparse.csc_array((np.ones(rows.size, np.float32), places, np.arange(rows.size + 1)))
        return _Step(rows, weights, weights.sum(axis=2, keepdims=True) * (-self._negatives / _SHARED), distinct, adder)

    def _apply(self, step: _Step) -> None:
        vectors = self._table.take(step.rows, axis=0)
        own, contexts = vectors[:, :_BLOCK], vectors[:, _BLOCK:]
        pull = np.tanh(own @ np.ascontiguousarray(contexts.transpose(0, 2, 1)) * 0.5)  # 2 * sigmoid - 1
        pull[:, :, :_BLOCK] = (1 - pull[:, :, :_BLOCK]) * step.attraction
        pull[:, :, _BLOCK:] = (1 + pull[:, :, _BLOCK:]) * step.repulsion
        change = np.empty_like(vectors)
        np.matmul(pull, contexts, out=change[:, :_BLOCK])
        np.matmul(pull.transpose(0, 2, 1), own, out=change[:, _BLOCK:])
        self._table[step.distinct] += step.adder @ change.reshape(step.rows.size, -1)

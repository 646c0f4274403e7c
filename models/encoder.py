"""The sentence encoder, and the trained heads that branch from it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer
from tqdm import tqdm

from models import runtime, weights
from models.errors import ChinwagError
from models.hub import model_file
from models.weights import Array

STOCK_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_PIECES = 256
_BATCH_PIECES = 1024


class PieceTokenizer:
    def __init__(self, model: str, limit: int = MAX_PIECES) -> None:
        self._tokenizer = Tokenizer.from_file(str(model_file(model, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(limit)
        self._tokenizer.encode_special_tokens = True  # a typed "[PAD]" is text

    def __call__(self, text: str, second: str | None = None) -> Encoding:
        return self._tokenizer.encode(text, second)

    def each(self, pairs: Sequence[tuple[str, str]]) -> list[Encoding]:
        return list(self._tokenizer.encode_batch(list(pairs)))


def casing(text: str, offsets: Sequence[tuple[int, int]]) -> list[int]:
    """For each piece: 0 in a text with no capitals, else 1 lower case, 2 capitalised, 3 all capitals."""
    if text[1:] == text[1:].lower() and not text[:1].isupper():
        return [0] * len(offsets)
    pieces = (text[start:end] for start, end in offsets)
    return [3 if len(p) > 1 and p.isupper() else 2 if p[:1].isupper() else 1 for p in pieces]


def pooling(offsets: Sequence[tuple[int, int]], spans: Sequence[Sequence[Any]]) -> Array:
    """[spans, pieces]: the weights that average the pieces under each span of text."""
    pieces = np.array(offsets).reshape(-1, 2)
    bounds = np.array([span[:2] for span in spans]).reshape(-1, 2)
    overlap = (pieces[:, 0] < bounds[:, 1:]) & (pieces[:, 1] > bounds[:, :1])
    averaged: Array = (overlap / overlap.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)
    return averaged


@dataclass(frozen=True)
class Encoded:
    """One pass of the encoder over one text."""

    encoder: str
    text: str
    ids: Array  # [1, pieces]
    offsets: list[tuple[int, int]]
    shared: Array  # [1, pieces, width]
    upper: runtime.Session  # the layers above it, which are run only for `vector`
    outputs: dict[Path | None, Array] = field(default_factory=dict)  # of each head that has read it

    @property
    def vector(self) -> Array:
        if None not in self.outputs:
            self.outputs[None] = self.upper.run(None, {"shared": self.shared, "ids": self.ids})[0][0]
        return self.outputs[None]


def stacked(rows: Sequence[Sequence[int]]) -> Array:
    matrix = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for index, row in enumerate(rows):
        matrix[index, : len(row)] = row
    return matrix


class SentenceEncoder:
    def __init__(self, model: str, top: Sequence[Path] = ()) -> None:
        self.model = model
        self._pieces = PieceTokenizer(model)
        folder = runtime.converted("encoder", model, top)
        self._lower, self._upper = (runtime.session(folder / f"{half}.onnx") for half in ("lower", "upper"))

    def encode(self, text: str) -> Encoded:
        pieces = self._pieces(text)
        ids = np.array([pieces.ids])
        return Encoded(self.model, text, ids, pieces.offsets, self._lower.run(None, {"ids": ids})[0], self._upper)

    def vectors(self, texts: Sequence[str], progress: "tqdm[Any] | None" = None) -> Array:
        """Unit vectors for many texts, on every core, with progress when it takes a while."""
        from concurrent.futures import ThreadPoolExecutor

        rows = [self._pieces(text).ids for text in texts]
        batches: list[list[int]] = []
        for index in sorted(range(len(rows)), key=lambda index: len(rows[index])):
            if not batches or (len(batches[-1]) + 1) * len(rows[index]) > _BATCH_PIECES:
                batches.append([])
            batches[-1].append(index)

        def run(batch: list[int]) -> Array:
            ids = {"ids": stacked([rows[i] for i in batch])}
            found: Array = self._upper.run(None, {"shared": self._lower.run(None, ids)[0], **ids})[0]
            return found

        vectors = np.zeros((len(rows), self.width), np.float32)
        with (
            ThreadPoolExecutor(runtime.cores()) as pool,
            tqdm(desc="Encoding", total=len(rows), delay=2, unit="text", disable=progress is not None) as bar,
        ):
            for batch, found in zip(batches, pool.map(run, batches), strict=True):
                vectors[batch] = found
                (bar if progress is None else progress).update(len(batch))
        return vectors

    @functools.cached_property
    def width(self) -> int:
        return len(self.encode("").vector)


def sentence_encoder(model: str = STOCK_ENCODER) -> SentenceEncoder:
    """The process's one copy of an encoder."""
    return _loaded(model)


@functools.cache
def _loaded(model: str) -> SentenceEncoder:
    return SentenceEncoder(model, [weights.stock("multilingual")] * (model == MULTILINGUAL_ENCODER))


def passage_encoder(model: str) -> SentenceEncoder:
    """In English, its upper layers are tuned to put a question near the passage that answers it."""
    return _tuned_for_passages() if model == STOCK_ENCODER else sentence_encoder(model)


@functools.cache
def _tuned_for_passages() -> SentenceEncoder:
    return SentenceEncoder(STOCK_ENCODER, [weights.stock("passages")])


class Head:
    """A trained branch of the encoder: outputs for each word piece."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.tables, self.details = weights.load(path, "head", "table.")
        self._session = runtime.session(runtime.converted("head", None, [path]) / "model.onnx")

    def __call__(self, encoded: Encoded) -> Array:  # [pieces, outputs]
        if encoded.encoder != self.details["encoder"]:
            raise ChinwagError(f"{self.path} was trained on {self.details['encoder']}, not {encoded.encoder}.")
        if self.path not in encoded.outputs:
            inputs = {"shared": encoded.shared, "ids": encoded.ids, "casing": [casing(encoded.text, encoded.offsets)]}
            encoded.outputs[self.path] = self._session.run(None, inputs)[0][0]
        return encoded.outputs[self.path]


head = functools.cache(Head)

"""Each text's sentence vector and terms, kept from one build to the next."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from bot.retrieval.knowledge import BUILD_FORMAT, build_path
from models import weights
from models.encoder import sentence_encoder
from models.errors import ChinwagError
from models.weights import Array
from nlu.intents import terms


def _keys(texts: Sequence[str]) -> list[int]:
    return [int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) for text in texts]


class TextCache:
    """Only what this build asked for is saved."""

    def __init__(self, folder: Path, encoder: str) -> None:
        self._path, self._kind = build_path(folder).with_stem("vectors"), f"{encoder} for build {BUILD_FORMAT}"
        self._encoder = sentence_encoder(encoder)
        self._vectors: dict[int, Array] = {}
        self._terms: dict[int, Array] = {}
        self._used: set[int] = set()
        try:
            stored, _ = weights.load(self._path, self._kind)
        except ChinwagError:
            return
        keys = stored["keys"].tolist()
        self._vectors.update(zip(keys, stored["vectors"], strict=True))
        spans = zip(keys, pairwise(stored["ends"].tolist()), strict=True)
        self._terms.update((key, stored["terms"][start:end]) for key, (start, end) in spans if end > start)

    def vectors(self, texts: Sequence[str]) -> Array:
        keys = _keys(texts)
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._vectors}
        self._vectors.update(zip(new, self._encoder.vectors(list(new.values())), strict=True))
        self._used.update(keys)
        return np.array([self._vectors[key] for key in keys], np.float32).reshape(len(keys), self._encoder.width)

    def terms(self, texts: Sequence[str]) -> list[Array]:
        keys = _keys(texts)
        self._terms.update((key, terms(text)) for key, text in zip(keys, texts, strict=True) if key not in self._terms)
        return [self._terms[key] for key in keys]

    def save(self) -> None:
        keys, none = list(self._used), np.zeros(0, np.int64)
        own = [none, *(self._terms.get(key, none) for key in keys)]
        arrays = {
            "keys": np.array(keys, np.uint64),
            "vectors": np.array([self._vectors[key] for key in keys]),
            "terms": np.concatenate(own),
            "ends": np.cumsum([len(ids) for ids in own]),
        }
        weights.save(self._path, self._kind, arrays)

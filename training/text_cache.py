"""Each text's sentence vector and terms, kept from one build to the next."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from bot.retrieval.knowledge import BUILD_FORMAT, build_path
from models import weights
from models.encoder import passage_encoder, sentence_encoder
from models.errors import ChinwagError
from models.weights import Array
from nlu.intents import terms

CHECKPOINT_TEXTS = 1000


def _keys(texts: Sequence[str], kind: bytes = b"") -> list[int]:
    return [
        int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8, person=kind).digest())
        for text in texts
    ]


class TextCache:
    """Only what this build asked for is saved."""

    def __init__(self, folder: Path, encoder: str) -> None:
        self._path, self._kind = build_path(folder).with_stem("vectors"), f"{encoder} for build {BUILD_FORMAT}"
        self._model, self._encoder = encoder, sentence_encoder(encoder)
        self._vectors: dict[int, Array] = {}
        self._terms: dict[int, Array] = {}
        self._used: set[int] = set()
        for path in (self._path, *self._checkpoints()):
            with suppress(ChinwagError):  # of another format, or missing
                self._load(path)

    def _checkpoints(self) -> list[Path]:
        """What a build that was killed had encoded."""
        return sorted(self._path.parent.glob(f"{self._path.stem}-*.safetensors"))

    def _load(self, path: Path) -> None:
        stored, _ = weights.load(path, self._kind)
        keys = stored["keys"].tolist()
        self._vectors.update(zip(keys, stored["vectors"], strict=True))
        spans = zip(keys, pairwise(stored["ends"].tolist()), strict=True)
        self._terms.update((key, stored["terms"][start:end]) for key, (start, end) in spans if end > start)

    def vectors(self, texts: Sequence[str], of_passages: bool = False) -> Array:
        encoder = passage_encoder(self._model) if of_passages else self._encoder
        keys = _keys(texts, b"passage" if encoder is not self._encoder else b"")
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._vectors}
        waiting = sorted(new, key=lambda key: len(new[key]))
        with tqdm(desc="Encoding", total=len(waiting), delay=2, unit="text") as bar:
            for start in range(0, len(waiting), CHECKPOINT_TEXTS):
                own = waiting[start : start + CHECKPOINT_TEXTS]
                self._vectors.update(zip(own, encoder.vectors([new[key] for key in own], bar), strict=True))
                if len(waiting) > CHECKPOINT_TEXTS:
                    self._write(self._path.with_stem(f"{self._path.stem}-{own[0]:x}"), own)
        self._used.update(keys)
        return np.array([self._vectors[key] for key in keys], np.float32).reshape(len(keys), self._encoder.width)

    def terms(self, texts: Sequence[str]) -> list[Array]:
        keys = _keys(texts)
        self._terms.update((key, terms(text)) for key, text in zip(keys, texts, strict=True) if key not in self._terms)
        return [self._terms[key] for key in keys]

    def save(self) -> None:
        self._write(self._path, list(self._used))
        for checkpoint in self._checkpoints():
            checkpoint.unlink()

    def _write(self, path: Path, keys: list[int]) -> None:
        none = np.zeros(0, np.int64)
        own = [none, *(self._terms.get(key, none) for key in keys)]
        arrays = {
            "keys": np.array(keys, np.uint64),
            "vectors": np.array([self._vectors[key] for key in keys]),
            "terms": np.concatenate(own),
            "ends": np.cumsum([len(ids) for ids in own]),
        }
        weights.save(path, self._kind, arrays)

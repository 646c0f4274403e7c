"""Cross-encoders, which read two texts together: the judges, the checker, and the readers of dialogue acts and slot values."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from models import runtime, unigram, weights
from models.encoder import PieceTokenizer, stacked
from models.weights import Array

# One pair to a thread needs no padding, and is quicker than one batch on several.
_WORKERS = ThreadPoolExecutor(runtime.cores(), "pairs", initializer=runtime.give_way)


class Reading(NamedTuple):
    logits: Array  # [pieces, outputs]; the first piece's speak for the pair
    pieces: Encoding | unigram.Pieces


class PairModel:
    def __init__(self, name: str) -> None:
        path = weights.stock(name)
        details = weights.details(path, "pair reader")
        self.outputs: list[str] = details["outputs"]
        folder = runtime.converted("pair_reader", details["base"], [path])
        is_unigram = (folder / unigram.MODEL_FILE).exists()
        self._pieces = unigram.UnigramPairs(folder) if is_unigram else PieceTokenizer(details["base"])
        self._session = runtime.session(folder / "model.onnx")
        self._inputs = [own.name for own in self._session.get_inputs()]  # DeBERTa takes no segments

    def read(self, first: str, second: str) -> Reading:
        pieces = self._pieces(first, second)
        inputs = {"ids": stacked([pieces.ids]), "segments": stacked([pieces.type_ids])}
        return Reading(self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0], pieces)

    def read_each(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        return list(_WORKERS.map(lambda pair: self.read(*pair), pairs))


pair_model = functools.cache(PairModel)


def sigmoid(logits: Array | float) -> Array:
    chances: Array = 1 / (1 + np.exp(-np.clip(logits, -30, 30)))
    return chances

"""Small networks that turn raw evidence into probabilities."""

import functools
import math

import numpy as np

from models import weights
from models.encoder import STOCK_ENCODER
from models.errors import ChinwagError
from models.weights import Array


class Calibrator:
    def __init__(self, hidden: Array, hidden_bias: Array, output: Array, output_bias: Array) -> None:
        self.layers = {"hidden": hidden, "hidden_bias": hidden_bias, "output": output, "output_bias": output_bias}

    def _chances(self, evidence: Array) -> Array:
        hidden, hidden_bias, output, output_bias = self.layers.values()
        logits = np.tanh(evidence @ hidden + hidden_bias) @ output + output_bias
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        chances: Array = odds / odds.sum(axis=-1, keepdims=True)
        return chances

    def __call__(self, evidence: Array) -> list[float]:
        return list(self._chances(evidence).tolist())

    def chances_of_yes(self, rows: Array) -> Array:
        """For each row of evidence. The first class is the yes."""
        return self._chances(rows)[:, 0]


def log_odds(chance: float, margin: float = 0.001) -> float:
    chance = min(max(chance, margin), 1 - margin)
    return math.log(chance / (1 - chance))


@functools.cache
def stock_calibrator(name: str) -> Calibrator:
    arrays, details = weights.load(weights.stock("calibration"), "calibration", f"{name}.")
    if details["encoder"] != STOCK_ENCODER:
        raise ChinwagError(
            f"The calibration was fitted for {details['encoder']}, not {STOCK_ENCODER}. Install chinwag again."
        )
    return Calibrator(**{key.removeprefix(f"{name}."): array for key, array in arrays.items()})

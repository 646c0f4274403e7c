"""Small networks that turn raw evidence into probabilities."""

import functools

import numpy as np

from models import weights
from models.encoder import STOCK_ENCODER
from models.errors import ChinwagError
from models.weights import Array


class Calibrator:
    def __init__(self, hidden: Array, hidden_bias: Array, output: Array, output_bias: Array) -> None:
        self.layers = {"hidden": hidden, "hidden_bias": hidden_bias, "output": output, "output_bias": output_bias}

    def __call__(self, evidence: Array) -> list[float]:
        hidden, hidden_bias, output, output_bias = self.layers.values()
        logits = np.tanh(evidence @ hidden + hidden_bias) @ output + output_bias
        odds = np.exp(logits - logits.max())
        probabilities: list[float] = (odds / odds.sum()).tolist()
        return probabilities

    def first_chances(self, rows: Array) -> Array:
        """Of the first class, for each row of evidence."""
        return np.array([self(row)[0] for row in rows])


@functools.cache
def stock_calibrator(name: str) -> Calibrator:
    arrays, details = weights.load(weights.stock("calibration"), "calibration", f"{name}.")
    if details["encoder"] != STOCK_ENCODER:
        raise ChinwagError(
            f"The calibration was fitted for {details['encoder']}, not {STOCK_ENCODER}. Install chinwag again."
        )
    return Calibrator(**{key.removeprefix(f"{name}."): array for key, array in arrays.items()})

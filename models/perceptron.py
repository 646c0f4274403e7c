"""A classifier with one hidden layer, for features that are already at hand. It trains in seconds, without torch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.weights import Array

_BATCH, _RATE, _FEWEST_STEPS = 128, 3e-3, 120


@dataclass(frozen=True)
class Perceptron:
    hidden: Array
    hidden_bias: Array
    output: Array
    output_bias: Array

    def __call__(self, rows: Array) -> Array:
        """The chance of each class."""
        return self._chances(self._activity(rows))

    def _activity(self, rows: Array) -> Array:
        activity: Array = np.maximum(rows @ self.hidden + self.hidden_bias, 0)
        return activity

    def _chances(self, activity: Array) -> Array:
        logits = activity @ self.output + self.output_bias
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        chances: Array = odds / odds.sum(axis=-1, keepdims=True)
        return chances

    @classmethod
    def fit(
        cls, rows: Array, labels: Array, classes: int, width: int = 128, epochs: int = 12, dropout: float = 0.3
    ) -> Self:
        """By Adam, with dropout on the features."""
        chance = np.random.default_rng(0)
        shapes = ((rows.shape[1], width), (width,), (width, classes), (classes,))
        parts = [0.05 * chance.standard_normal(shape, np.float32) for shape in shapes]
        network, means, spreads = cls(*parts), [0 * own for own in parts], [0 * own for own in parts]
        steps = max(_FEWEST_STEPS, epochs * len(rows) // _BATCH) if len(rows) else 0
        for step in range(1, steps + 1):
            batch = chance.choice(len(rows), min(_BATCH, len(rows)), replace=False)
            kept = chance.random((len(batch), rows.shape[1]), np.float32) > dropout
            inputs = rows[batch] * kept / np.float32(1 - dropout)
            activity = network._activity(inputs)
            errors = network._chances(activity)
            errors[np.arange(len(batch)), labels[batch]] -= 1
            blame = (errors @ network.output.T) * (activity > 0)
            gradients = (inputs.T @ blame, blame.sum(axis=0), activity.T @ errors, errors.sum(axis=0))
            rate = _RATE * (1 - step / (steps + 1)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            for part, mean, spread, gradient in zip(parts, means, spreads, gradients, strict=True):
                mean += 0.1 * (gradient - mean)
                spread += 0.01 * (gradient * gradient - spread)
                part -= rate * mean / (np.sqrt(spread) + 1e-4)
        return network

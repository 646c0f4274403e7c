"""Which language a message is in, from character n-grams and words."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from models import weights
from models.naive_bayes import NaiveBayes, hashed
from models.weights import Array
from nlu.types import Language

UNDETERMINED = Language("und", 0.0)
BITS = 19
_LONGEST = 5
_WORD_WEIGHT = 8
_MAX_CHARACTERS = 600
_HEAD_START = 2.0  # nats
# Column n hashes the first n + 1 characters of a window, so one product hashes every n-gram.
_HASHES = np.triu(np.random.RandomState(0).randint(1, 1 << 31, (_LONGEST, _LONGEST)) * 2 + 1).astype(np.uint32)
_SHIFT = np.uint32(32 - BITS)
_ADDRESS = re.compile(r"\S*(?:@|://|www\.)\S*")
_NOT_LETTERS = re.compile(
    r"[\x00-&(-@\[-`{-\xbf\u2000-\u200b\u200d-\u2bff\u3000-\u3004\ufe0f\uff01-\uff20\U0001f000-\U0001faff]"
)
_EVERYWHERE = frozenset("ok okay k kk lol haha hahaha hehe hm hmm hmmm xd x xx".split())


def letters(text: str) -> list[str]:
    """The words that say something about the language."""
    text = text[:_MAX_CHARACTERS].lower().replace("’", "'")
    if "@" in text or "/" in text or "www." in text:
        text = _ADDRESS.sub(" ", text)
    return [word for word in _NOT_LETTERS.sub(" ", text).split() if word not in _EVERYWHERE]


def features(words: list[str]) -> Array:
    text = f" {' '.join(words)}    "
    windows = np.ndarray((len(text) - _LONGEST + 1, _LONGEST), np.uint32, text.encode("utf-32-le"), strides=(4, 4))
    return np.concatenate((((windows @ _HASHES) >> _SHIFT).ravel(), hashed(words, BITS) * _WORD_WEIGHT))


class LanguageIdentifier:
    def __init__(self, path: Path = weights.stock("language")) -> None:
        self._model = NaiveBayes.load(path)
        # "hi" is also a common word of Welsh and Catalan, but alone in a chat it is a greeting.
        self._phrases: dict[str, str] = weights.details(path, "naive Bayes model")["phrases"]
        self.codes = [label.partition("-")[0] for label in self._model.labels]  # sr-Latn is sr

    def __call__(self, text: str, likely: Sequence[str] = ()) -> Language:
        """The `likely` languages start ahead of the others."""
        words = letters(text)
        if not words:
            return UNDETERMINED
        if code := self._phrases.get(" ".join(words)):
            return Language(code, 0.8)
        found = features(words)
        # Overlapping n-grams are far from independent; unscaled, every guess would look certain.
        scores = self._model.log_likelihood(found) * (1 / (1.1 * math.sqrt(len(found)))) + self._model.log_prior
        if likely:
            scores += _HEAD_START * np.array([code in likely for code in self.codes])
        best = scores.argmax()
        confidence = 1 / float(np.add.reduce(np.exp(scores - scores[best])))
        if len(words) == 1 and confidence < 0.35:
            return UNDETERMINED
        return Language(self.codes[best], round(confidence, 3))

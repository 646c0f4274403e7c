"""Negative, neutral or positive, from a head on the encoder, or for other languages from the reader of dialogue acts."""

import unicodedata
from pathlib import Path
from typing import Literal

import numpy as np
import regex

from models import weights
from models.encoder import Encoded, head, sentence_encoder
from models.pairs import pair_model
from models.weights import Array
from nlu.types import Sentiment

LABELS: tuple[Literal["negative", "neutral", "positive"], ...] = ("negative", "neutral", "positive")
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}--[©®™]]", regex.V1)


def spell_emoji(text: str) -> str:
    """The encoder's vocabulary has no emoji, so they are given by name."""
    spelled: str = _EMOJI.sub(lambda match: f" [{unicodedata.name(match[0], '').lower()}] ", text.replace("\ufe0f", ""))
    return spelled


class SentimentClassifier:
    def __init__(self, path: Path = weights.stock("tagger")) -> None:
        self._head = head(path)

    def __call__(self, encoded: Encoded) -> Sentiment:
        if not encoded.text.isascii() and _EMOJI.search(encoded.text):
            encoded = sentence_encoder(encoded.encoder).encode(spell_emoji(encoded.text))
        if len(encoded.offsets) <= 2:
            return Sentiment("neutral", 0.0)
        return _sentiment(self._head(encoded)[1:-1, -len(LABELS) :].mean(axis=0))


def foreign_sentiment(text: str, language: str) -> Sentiment:
    """Neutral, with a score of 0, in a language that cannot be read."""
    if language not in ("es", "fr", "de"):
        return Sentiment("neutral", 0.0)
    model = pair_model("acts-multilingual")
    return _sentiment(model.read("", text).logits[0, [model.outputs.index(label) for label in LABELS]])


def _sentiment(logits: Array) -> Sentiment:
    odds = np.exp(logits - logits.max())
    return Sentiment(LABELS[odds.argmax()], round(float((odds[2] - odds[0]) / odds.sum()), 3))

"""Word senses. A head on the encoder gives each word a vector, and each synset has one to match."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from models import weights
from models.encoder import Encoded, Head, pooling
from models.weights import Array
from nlu.tokens import FUNCTION_WORDS, Span, tokenize
from nlu.types import Sense
from nlu.wordnet import FORMS, Candidate, WordNet

WIDTH = 64
PRIORS = 4 + 4 * FORMS
OUTPUTS = WIDTH + PRIORS + 2  # the last two score "no sense", for one word and for several
_NEVER_CONTENT = frozenset("a an as at by he i in it me of on or the to us who".split())


def may_lack_sense(words: Sequence[str]) -> bool:
    """ "will" may be no content word, and "go to" no entry."""
    return len(words) > 1 or words[0] in FUNCTION_WORDS


def is_skipped(words: Sequence[str]) -> bool:
    return len(words) == 1 and (words[0] in _NEVER_CONTENT or not words[0][0].isalpha())


def priors(candidates: Sequence[Candidate]) -> Array:
    """[candidates, PRIORS]: what is known of each before reading the context."""
    rows = np.zeros((len(candidates), PRIORS), np.float32)
    for row, candidate in zip(rows, candidates, strict=True):
        row[:4] = math.log1p(candidate.seen), candidate.seen > 0, -math.log(candidate.rank), candidate.rank == 1
        row[4 + (int(candidate.pos) - 1) * FORMS + candidate.form] = 1
    return rows


class SenseTagger:
    def __init__(self, path: Path = weights.stock("senses")) -> None:
        self._head = Head(path)
        tables = self._head.tables
        names = ("senses", "synsets", "irregular", "broader")
        self.wordnet = WordNet(*(weights.unpack(tables.pop(f"table.{name}")) for name in names))
        self._vectors = np.frombuffer(weights.unpack(tables.pop("table.vectors")), np.int8).reshape(-1, WIDTH)

    def __call__(self, encoded: Encoded) -> list[Sense]:
        read = max(end for _, end in encoded.offsets)
        return list(self.tag(encoded, tokenize(encoded.text[:read])))

    def tag(self, encoded: Encoded, tokens: Sequence[Span]) -> Iterator[Sense]:
        outputs = pooling(encoded.offsets, tokens) @ self._head(encoded)
        words = [token.text.lower().replace("’", "'") for token in tokens]
        start = 0
        while start < len(words):
            after = start + 1
            for end, candidates in self.wordnet.entries(words, start):
                if best := self._choose(words[start:end], outputs[start:end].mean(axis=0), candidates):
                    yield Sense(tokens[start].start, tokens[end - 1].end, best.key, self.wordnet.gloss(best.synset))
                    after = end
                    break
            start = after

    def _choose(self, words: list[str], output: Array, candidates: list[Candidate]) -> Candidate | None:
        if is_skipped(words):
            return None
        vectors = self._vectors[[candidate.synset for candidate in candidates]] * self._head.details["step"]
        scores = vectors @ output[:WIDTH] + priors(candidates) @ output[WIDTH:-2]
        if may_lack_sense(words) and output[-1 if len(words) > 1 else -2] > np.logaddexp.reduce(scores):
            return None
        return candidates[int(scores.argmax())]

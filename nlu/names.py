"""People, places and organizations, tagged by a head on the encoder."""

import re
from pathlib import Path

import numpy as np

from models import weights
from models.encoder import Encoded, head, pooling
from nlu.types import Entity

LABELS = ("person", "place", "organization")
TAGS = ("O", *(f"{position}-{label}" for label in LABELS for position in "BI"))
# [from, to]: an I tag may only continue its own label.
_ALLOWED = np.array([[0 if to[0] != "I" or to[2:] == before[2:] else -1e4 for to in TAGS] for before in TAGS])
_UNIT = re.compile(r"\w+|[^\w\s]")


def units(text: str) -> list[tuple[int, int]]:
    """Finer than tokens, so that "Leeds" is found in "Leeds-based"."""
    return [match.span() for match in _UNIT.finditer(text)]


class NameTagger:
    def __init__(self, path: Path = weights.stock("tagger")) -> None:
        self._head = head(path)

    def __call__(self, encoded: Encoded) -> list[Entity]:
        spans = units(encoded.text[: max(end for _, end in encoded.offsets)])
        if not spans:
            return []
        found: list[tuple[int, int, str]] = []
        for (start, end), tag in zip(
            spans, _best_path(pooling(encoded.offsets, spans) @ self._head(encoded)[:, : len(TAGS)]), strict=True
        ):
            if tag[0] == "B":
                found.append((start, end, tag[2:]))
            elif tag[0] == "I":
                found[-1] = (found[-1][0], end, tag[2:])
        named = ((start, end, encoded.text[start:end], label) for start, end, label in found)
        return [
            Entity(start, end, text, label, text) for start, end, text, label in named if any(map(str.isalpha, text))
        ]


def _best_path(scores: weights.Array) -> list[str]:
    if not scores.argmax(axis=1).any():
        return ["O"] * len(scores)
    best, came_from = scores[0] + _ALLOWED[0], []
    for row in scores[1:]:
        options = best[:, None] + _ALLOWED
        came_from.append(options.argmax(axis=0))
        best = options.max(axis=0) + row
    path = [int(best.argmax())]
    for step in reversed(came_from):
        path.append(step[path[-1]])
    return [TAGS[index] for index in reversed(path)]

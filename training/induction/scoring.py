"""How good a set of parses is. Each figure is a mean over sentences."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from training.induction.ull import CLOSING, Parse


class Scores(NamedTuple):
    parse_ability: float
    quality: float  # the share of the reference's links that were found
    precision: float
    f1: float


def parse_ability(parses: Sequence[Parse]) -> float:
    """The share of words that are linked. A sentence of one word has nothing to link."""
    shares = []
    for parse in parses:
        words = {at for at, word in enumerate(parse.words, 1) if word not in CLOSING}
        if len(words) > 1:
            shares.append(len(words & set().union(*parse.body_links())) / len(words))
    return fmean(shares or [0])


def score(parses: Sequence[Parse], references: Sequence[Parse]) -> Scores:
    rows = []
    for parse, reference in zip(parses, references, strict=True):
        if expected := reference.body_links():
            found = parse.body_links()
            hits = len(found & expected)
            rows.append((hits / len(expected), hits / max(1, len(found)), 2 * hits / (len(found) + len(expected))))
    return Scores(parse_ability(parses), *map(fmean, zip(*rows or [(0, 0, 0)], strict=True)))

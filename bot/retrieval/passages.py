"""Finds the passages most likely to answer a question."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bot.content.material import Passage
from models.calibration import stock_calibrator
from models.tfidf import TfIdf, term_ids
from models.weights import Array
from nlu.tokens import sentences, stems, words

SHORTLIST = 4
_SAME_QUESTION, _SAME_SUBJECT = 0.92, 0.6  # cosines with a heading
_SHARED = 0.62  # of their words' weight, at the lower cosine
_HOW_TO = re.compile(r"(?i)\W*how (?:do|can|does one|should|to)\b")
_WHAT_IS = re.compile(r"(?i)\W*(?:what(?:['’]?s| is| are)|tell me about|explain)\b")


class Hit(NamedTuple):
    passage: int
    score: float
    sentence: int  # the nearest one
    closeness: float  # its cosine
    relevance: float  # the probability that the question is about this material


@dataclass(frozen=True)
class PassageIndex:
    vectors: Array  # for each passage: its own vector, then one for each of its sentences
    starts: Array  # each passage's first row, and the total
    lexicon: TfIdf
    sections: Array  # the first passage under each heading
    headings: Array  # their vectors

    @classmethod
    def fit(cls, passages: Sequence[Passage], encode: Callable[[Sequence[str]], Array]) -> Self:
        groups = [[p.titled(text) for text in (p.text, *(s.text for s in sentences(p.text)))] for p in passages]
        vectors = encode([text for group in groups for text in group])
        lexicon = TfIdf.fit([term_ids(stems(group[0])) for group in groups])
        sections = _section_starts(passages)
        headings = encode([passages[at].heading for at in sections])
        return cls(vectors, np.cumsum([0, *map(len, groups)]), lexicon, np.array(sections, int), headings)

    def search(self, text: str, vector: Array, synonyms: Sequence[str] = ()) -> list[Hit]:
        if len(self.starts) < 2 or not stems(text):
            return []
        return [
            hit._replace(relevance=stock_calibrator("passages")(evidence)[0])
            for hit, evidence in self.weigh(text, vector, synonyms)
        ]

    def weigh(self, text: str, vector: Array, synonyms: Sequence[str] = ()) -> list[tuple[Hit, Array]]:
        """The shortlist, best first, with the evidence that calibration reads."""
        similarity = self.vectors @ vector
        whole, part = similarity[self.starts[:-1]], np.maximum.reduceat(similarity, self.starts[:-1])
        asked = stems(text)
        lexical = self.lexicon.scores(term_ids(asked))
        if synonyms:
            lexical = np.maximum(lexical, self.lexicon.scores(term_ids([*asked, *synonyms])) * 1.2)
        scores = 0.25 * whole + 0.75 * part + 0.7 * lexical
        found = []
        for index in np.argsort(-scores)[:SHORTLIST]:
            nearest = int(similarity[self.starts[index] + 1 : self.starts[index + 1]].argmax())
            evidence = np.array([whole[index], part[index], lexical[index], math.log(len(asked) or 1)])
            found.append((Hit(int(index), float(scores[index]), nearest, float(part[index]), 0.0), evidence))
        return found

    def section(self, text: str, vector: Array, passages: Sequence[Passage]) -> int | None:
        """The first passage under a heading that asks this question, as manuals' headings often do."""
        cosines, asked = self.headings @ vector, set(stems(text))
        for row in np.argsort(-cosines)[:5]:
            heading = passages[self.sections[row]].heading
            own = set(stems(heading))
            shared, either = (self.lexicon.idf(term_ids(terms))[0].sum() for terms in (asked & own, asked | own))
            same = cosines[row] > _SAME_QUESTION or (cosines[row] > _SAME_SUBJECT and shared > _SHARED * either)
            asks_how, tells_how = bool(_HOW_TO.match(text)), bool(_HOW_TO.match(heading))
            fits = asks_how == tells_how if heading.endswith("?") else asks_how or _WHAT_IS.match(text)
            if (same and fits) or words(text) == words(heading):
                return int(self.sections[row])
        return None

    def knows(self, word: str) -> bool:
        return bool(self.lexicon.idf(term_ids(stems(word)))[1].all())


def _section_starts(passages: Sequence[Passage]) -> list[int]:
    """A notice that heads many pages is no section's opening."""
    openings = Counter(p.text[:80] for p in passages)
    own = [at for at, p in enumerate(passages) if openings[p.text[:80]] < 3]
    return [
        at
        for before, at in zip([-1, *own], own, strict=False)
        if before < 0 or passages[at].title != passages[before].title
    ]

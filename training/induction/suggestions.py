"""Turns learned categories into slot choices and synonyms that can be pasted into a skill."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import tomli_w
from rapidfuzz.distance import OSA
from scipy.cluster.hierarchy import DisjointSet

from models.word_vectors import WordVectors
from nlu.analysis import sense_tagger
from nlu.tokens import FUNCTION_WORDS, stem
from training.induction.pipeline import Learned
from training.induction.senses import bare

MOST_SLOTS, MOST_CHOICES = 20, 15
_SAME_FRAMES = 0.2  # of the rarer word's frames, for two words to be alternatives
Frame = tuple[str, str]  # the words before and after


class Suggestion(NamedTuple):
    frame: Frame  # where its choices most often stand
    choices: dict[str, list[str]]  # each with its synonyms


def _is_content(word: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d_][\w-]+", word)) and word not in FUNCTION_WORDS


def suggest(learned: Learned, vectors: WordVectors | None) -> list[Suggestion]:
    """A slot's choices are words that stand in the same frames and that the grammar or the vectors find alike."""
    frames: dict[str, Counter[Frame]] = defaultdict(Counter)
    fillers: dict[Frame, Counter[str]] = defaultdict(Counter)
    for words in dict.fromkeys(("", *map(bare, tree.words), "") for tree in learned.trees):
        marked = [word if any(map(str.isalnum, word)) else "" for word in words]
        for before, word, after in zip(marked, marked[1:], marked[2:], strict=False):
            if _is_content(word) and before:
                frames[word][before, after] += 1
                fillers[before, after][word] += 1
    category = {bare(word): name for word, name in learned.grammar.categories.items()}

    def alike(one: str, other: str) -> bool:
        shared = (frames[one] & frames[other]).total() / min(frames[one].total(), frames[other].total())
        known = vectors and one in vectors.index and other in vectors.index
        near = vectors and known and vectors.unit[vectors.index[one]] @ vectors.unit[vectors.index[other]] > 0.7
        return shared >= _SAME_FRAMES and bool(near or category.get(one) == category.get(other))

    found: list[tuple[int, Suggestion]] = []
    taken: set[str] = set()
    for frame in sorted(fillers, key=lambda frame: -len(fillers[frame]))[:1000]:
        # A word seen once may be one customer's own.
        words = tuple(w for w, _ in fillers[frame].most_common(40) if frames[w].total() > 1 and w not in taken)
        group = max(([other for other in words if alike(one, other)] for one in words), key=len, default=[])
        if len(group) >= 3:
            taken.update(group)
            shared = sum(count for a, b in combinations(group, 2) for count in (frames[a] & frames[b]).values())
            found.append((shared // len(group), Suggestion(frame, dict(_with_synonyms(group[:MOST_CHOICES])))))
    return [suggestion for _, suggestion in sorted(found, key=lambda item: -item[0])[:MOST_SLOTS]]


def _with_synonyms(words: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Use alone cannot tell "big" beside "large" from "small" beside it. Spelling and WordNet can."""
    wordnet, same = sense_tagger().wordnet, DisjointSet(words)
    synsets = {word: {sense.synset for sense in wordnet.common_senses(word)} for word in words}
    for one, other in combinations(words, 2):
        short, long = sorted((one, other), key=len)
        clipped = len(short) > 2 and long.startswith(short)
        mistyped = len(short) > 3 and OSA.distance(one, other) == 1 and not (synsets[one] and synsets[other])
        if synsets[one] & synsets[other] or stem(one) == stem(other) or clipped or mistyped:
            same.merge(one, other)
    for word in words:
        first, *rest = (other for other in words if same.connected(word, other))
        if word == first:
            yield first, rest


def as_toml(suggestions: Sequence[Suggestion]) -> str:
    parts = []
    for number, (frame, choices) in enumerate(suggestions, 1):
        slot = {"type": "choice", "ask": "Which one?", "choices": list(choices)}
        synonyms = {choice: own for choice, own in choices.items() if own}
        table = tomli_w.dumps({"slots": {f"slot_{number}": slot | ({"synonyms": synonyms} if synonyms else {})}})
        parts.append(f"# As in: {' … '.join(frame).strip()}\n" + re.sub(r",?\n(?=\])|(?<=\[)\n +|\n +(?= )", "", table))
    return "\n".join(parts)

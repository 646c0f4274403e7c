"""Parses with a link grammar: the cheapest linkage among those that leave out the fewest words.

This is Sleator and Temperley's algorithm. Between two words, the next one to link must take the farthest open
connector of one of them, or of both.
"""

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from training.induction.dictionary import LEFT_WALL, Dictionary
from training.induction.senses import bare
from training.induction.ull import Link, Parse, Words

MAX_WORDS = 120  # a longer sentence gets no links
MAX_STEPS = 200_000  # nor does one that takes more than this
_UNLINKED = 1000.0  # the cost of leaving a word out
_NO_WAY: "Linkage" = (float("inf"), ())
Way = tuple[Words, Words, float, int, int]  # connectors left and right, farthest first; the cost; a bit for each label
Linkage = tuple[float, Any]  # its cost, and its links as nested tuples


class _TooHard(Exception):
    pass


class LinkParser:
    def __init__(self, dictionary: Dictionary) -> None:
        self._bits: dict[str, int] = {}
        self._entries: dict[str, tuple[int, ...]] = defaultdict(tuple)
        self._ways: list[list[Way]] = []
        self._labels: list[tuple[int, int]] = []  # of each entry, on either side
        for number, (_, words, disjuncts) in enumerate(dictionary.entries):
            for word in {*words, *map(bare, words)}:
                self._entries[word] += (number,)
            ways = [(a[::-1], b[::-1], cost, self._mask(a), self._mask(b)) for (a, b), cost in disjuncts.items()]
            self._ways.append(ways)
            self._labels.append(_labels(ways))
        self._linked = functools.lru_cache(100_000)(self._link)

    def _mask(self, labels: Words) -> int:
        return sum(1 << self._bits.setdefault(label, len(self._bits)) for label in set(labels))

    def parse(self, sentences: Sequence[Words]) -> list[Parse]:
        def entries(word: str) -> tuple[int, ...]:
            return self._entries.get(word) or self._entries.get(bare(word), ())

        return [
            Parse(words, self._linked(tuple(map(entries, (LEFT_WALL, *words)))))
            for words in tqdm(sentences, "Parsing", delay=2, unit="sentence", leave=False)
        ]

    def _link(self, entries: tuple[tuple[int, ...], ...]) -> frozenset[Link]:
        if len(entries) > MAX_WORDS + 1:
            return frozenset()
        ways = self._possible(entries)
        for may_skip in (False, True):  # most sentences link whole, which is far quicker to find
            try:
                cost, links = _Chart(ways, may_skip).best()
            except _TooHard:
                break
            if cost < _NO_WAY[0]:
                return frozenset(_flattened(links))
        return frozenset()

    def _possible(self, entries: tuple[tuple[int, ...], ...]) -> list[list[Way]]:
        """Drops the ways of linking that need a connector which no word on that side offers."""
        ways = [self._ways[own[0]] if len(own) == 1 else [w for e in own for w in self._ways[e]] for own in entries]
        labels = [self._labels[o[0]] if len(o) == 1 else _labels(w) for o, w in zip(entries, ways, strict=True)]
        for _ in range(3):
            wanted = [0]
            for left, _ in reversed(labels[1:]):
                wanted.append(wanted[-1] | left)
            offered = 0
            for at, later in enumerate(reversed(wanted)):
                ways[at] = [way for way in ways[at] if way[3] & offered == way[3] and way[4] & later == way[4]]
                labels[at] = _labels(ways[at])
                offered |= labels[at][1]
        return ways


def _labels(ways: list[Way]) -> tuple[int, int]:
    left = right = 0
    for way in ways:
        left, right = left | way[3], right | way[4]
    return left, right


def _flattened(links: Any) -> list[Link]:
    return [links] if links and isinstance(links[0], int) else [link for part in links for link in _flattened(part)]


class _Chart:
    def __init__(self, ways: list[list[Way]], may_skip: bool) -> None:
        self._ways, self._unlinked, self._steps = ways, _UNLINKED if may_skip else _NO_WAY[0], 0
        self._known: dict[tuple[int, int, Words, Words], Linkage] = {}
        # For each side: a farthest connector -> the words and ways that have it.
        self._by_label: tuple[dict[str, list[tuple[int, Way]]], ...] = (defaultdict(list), defaultdict(list))
        for word, own in enumerate(ways):
            for way in own:
                for index, connectors in zip(self._by_label, way[:2], strict=True):
                    if connectors:
                        index[connectors[0]].append((word, way))

    def best(self) -> Linkage:
        """The linked words are connected, through the wall if the dictionary lets it link."""
        end, best = len(self._ways), _NO_WAY
        for first in range(end if self._unlinked < _NO_WAY[0] else 1 + (not self._ways[0])):
            skipped = _UNLINKED * max(0, first - 1) + (_UNLINKED / 2 if first else 0)
            for left, right, cost, _, _ in self._ways[first]:
                if not left and skipped < best[0]:
                    inner, links = self._between(first, end, right, ())
                    best = (skipped + cost + inner, links) if skipped + cost + inner < best[0] else best
        return best

    def _between(self, start: int, end: int, left: Words, right: Words) -> Linkage:
        """Links the words between two, which have these connectors open towards them."""
        gap = end - start - 1
        if not left and not right:
            return (gap * self._unlinked if gap else 0, ())
        if len(left) > gap or len(right) > gap:
            return _NO_WAY
        if best := self._known.get(key := (start, end, left, right)):
            return best
        best = _NO_WAY
        candidates = self._by_label[0].get(left[0], ()) if left else self._by_label[1].get(right[0], ())
        self._steps += len(candidates)
        if self._steps > MAX_STEPS:
            raise _TooHard
        for word, (own_left, own_right, cost, _, _) in candidates:
            if not start < word < end:
                continue
            before, links_before = self._between(start, word, left[1:], own_left[1:] if left else own_left)
            if cost + before >= best[0]:
                continue
            after = self._between(word, end, own_right, right) if left else _NO_WAY
            if own_right and right and own_right[0] == right[0]:
                joined, links = self._between(word, end, own_right[1:], right[1:])
                after = (joined, (links, (word, end))) if joined < after[0] else after
            if cost + before + after[0] < best[0]:
                best = (cost + before + after[0], (links_before, after[1], (start, word) if left else ()))
        self._known[key] = best
        return best

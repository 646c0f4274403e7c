"""Parses in the .ull format: a sentence, then a line `i word j word` for each link."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from models.errors import ChinwagError

WALL = "###LEFT-WALL###"
CLOSING = (".", "?", "!")
Words = tuple[str, ...]
Link = tuple[int, int]  # positions from 1, left first; 0 is the wall
_LINK = re.compile(r"(\d{1,9})\s+(\S+)\s+(\d{1,9})\s+(\S+)(?:\s+-?[\d.]+(?:e-?\d+)?)?")
_UNLINKED = re.compile(r"\[(.+)\]")


class Parse(NamedTuple):
    words: Words
    links: frozenset[Link]

    def body_links(self) -> set[Link]:
        """Those that are scored: not the wall's, nor a full stop's."""
        return {(i, j) for i, j in self.links if i and "." not in (self.words[i - 1], self.words[j - 1])}


def has_parses(text: str) -> bool:
    """Whether a text is in this format, whatever its file is called."""
    lines = [line.strip() for line in text[:20_000].split("\n") if line.strip()]
    return 3 * sum(bool(_LINK.fullmatch(line)) for line in lines) > len(lines)


def read_parses(text: str, file: str) -> list[Parse]:
    found: list[tuple[Words, set[Link]]] = []
    is_open = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if is_open and (link := _LINK.fullmatch(line)):
            words, links = found[-1]
            left, right = sorted((int(link[1]), int(link[3])))
            if left == right or right > len(words) + 1:
                raise ChinwagError(
                    f"{file}, line {number}: words {left} and {right} cannot be linked in a sentence of "
                    f"{len(words)}. Count its words from 1."
                )
            links.update([(left, right)] * (right <= len(words)))  # some tools add a right wall, or a full stop
        elif not is_open and (link := _LINK.fullmatch(line)) and found and _fits(link, found[-1][0]):
            raise ChinwagError(f"{file}, line {number}: a blank line parts this link from its sentence. Remove it.")
        elif is_open := bool(line):
            found.append((tuple(_UNLINKED.sub(r"\1", word) for word in line.split()), set()))
    return [Parse(words, frozenset(links)) for words, links in found]


def _fits(link: re.Match[str], words: Words) -> bool:
    return words[int(link[3]) - 1 : int(link[3])] == (link[4],)


def write_parses(parses: Iterable[Parse]) -> str:
    lines = []
    for words, links in parses:
        named = (WALL, *words)
        lines += [" ".join(words), *(f"{i} {named[i]} {j} {named[j]}" for i, j in sorted(links)), ""]
    return "\n".join(lines) + "\n"


def adjacent(words: Sequence[str]) -> Parse:
    """The baseline: each word linked to the next."""
    return Parse(tuple(words), frozenset((i, i + 1) for i in range(len(words))))

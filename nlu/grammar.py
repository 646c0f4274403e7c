"""Context-free grammars in NLTK's CFG and PCFG syntax, compiled for the chart parser."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from models.errors import ChinwagError

_NAME = r"[\w/](?:[\w/^<>]|-(?!>))*"
_RULE = re.compile(rf"({_NAME})\s*->(.*)")
_PART = re.compile(rf"""\s*(?:({_NAME})|"([^"]*)"|'([^']*)'|\[\s*(\d*\.?\d+(?:[eE]-?\d+)?|\d+\.)\s*\]|(\|)|#.*|(\S))""")


def terminal(word: str) -> str:
    """A word as a symbol. No nonterminal starts with a quote."""
    return "'" + word


class Rule(NamedTuple):
    parent: str
    children: tuple[str, ...]
    probability: float | None
    line: int


@dataclass(eq=False, slots=True)
class Prefix:
    """A node of the trie of right-hand sides, so that rules which start alike share their work."""

    following: dict[str, "Prefix"] = field(default_factory=dict)
    completes: dict[str, float] = field(default_factory=dict)  # parent -> log probability
    parents: set[str] = field(default_factory=set)  # of every rule that passes through


class Grammar:
    def __init__(self, rules: list[Rule], start: str) -> None:
        self.rules, self.start, self.root = rules, start, Prefix()
        self.nonterminals = {rule.parent for rule in rules}
        self.nullable: set[str] = set()
        while more := {
            r.parent for r in rules if r.parent not in self.nullable and self.nullable.issuperset(r.children)
        }:
            self.nullable |= more
        self.words = {child[1:] for rule in rules for child in rule.children if child[0] == "'"}
        self.left_corners: dict[str, set[str]] = defaultdict(set)
        self._corner_of: dict[str, set[str]] = defaultdict(set)
        for rule in rules:
            if rule.probability != 0:
                self._add(rule)
        self.starting_with = functools.lru_cache(4096)(self._starting_with)

    def _add(self, rule: Rule) -> None:
        node, at_left = self.root, True
        for child in rule.children:
            if at_left:
                self.left_corners[rule.parent].add(child)
                self._corner_of[child].add(rule.parent)
                at_left = child in self.nullable
            node = node.following.get(child) or node.following.setdefault(child, Prefix())
            node.parents.add(rule.parent)
        node.completes[rule.parent] = math.log(rule.probability or 1)

    def _starting_with(self, word: str) -> set[str]:
        """Every symbol whose text can begin with this word."""
        found = new = {terminal(word)}
        while new := set().union(*(self._corner_of.get(symbol, ()) for symbol in new)) - found:
            found |= new
        return found

    @classmethod
    def read(cls, source: str, name: str = "grammar", fold_case: bool = False) -> "Grammar":
        rules: list[Rule] = []
        start, start_line = "", 0
        for number, line in _logical_lines(source):
            if directive := re.fullmatch(rf"%\s*start\s+({_NAME})", line):
                start, start_line = directive[1], number
            elif rule := _RULE.fullmatch(line):
                rules += _alternatives(rule[1], rule[2], number, name, fold_case)
            else:
                raise ChinwagError(f"{name}, line {number}: expected a rule such as NP -> Det N | 'word'.")
        if not rules:
            raise ChinwagError(f"{name} has no rules. Write one on each line, such as S -> NP VP.")
        if start and all(rule.parent != start for rule in rules):
            raise ChinwagError(f"{name}, line {start_line}: the start symbol {start} has no rule.")
        _check_probabilities(rules, name)
        return cls(rules, start or rules[0].parent)


def _logical_lines(source: str) -> Iterator[tuple[int, str]]:
    held = ""
    for number, line in enumerate([*re.split(r"\r\n?|\n", source), ""], 1):
        line, held = held + line.strip(), ""
        if line.endswith("\\") and not line.startswith("#"):
            held = line[:-1] + " "
        elif line and not line.startswith("#"):
            yield number, line


def _alternatives(parent: str, text: str, line: int, name: str, fold_case: bool) -> Iterator[Rule]:
    children: list[str] = []
    probability = None
    for part in _PART.finditer(text):
        symbol, double, single, weight, bar, stray = part.groups()
        if stray:
            cause = (
                "this quote is never closed"
                if stray in "'\""
                else f"unexpected {stray!r}; put words in straight quotes"
            )
            raise ChinwagError(f"{name}, line {line}: {cause}.")
        if bar:
            yield Rule(parent, tuple(children), probability, line)
            children, probability = [], None
        elif weight:
            probability = float(weight)
        elif word := double or single:
            children += map(terminal, word.casefold().split() if fold_case else [word])
        elif symbol:
            children.append(symbol)
    yield Rule(parent, tuple(children), probability, line)


def _check_probabilities(rules: Iterable[Rule], name: str) -> None:
    by_parent = defaultdict(list)
    for rule in rules:
        by_parent[rule.parent].append(rule)
    if any(rule.probability is not None for own in by_parent.values() for rule in own):
        for parent, own in by_parent.items():
            if abs((total := sum(rule.probability or 0 for rule in own)) - 1) > 0.01:
                raise ChinwagError(
                    f"{name}, line {own[0].line}: the probabilities of {parent} add up to {total:g}, not 1."
                )

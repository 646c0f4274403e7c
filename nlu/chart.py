"""A left-corner chart parser, and the packed forest that it builds."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from models.errors import ChinwagError
from nlu.grammar import Grammar, Prefix, terminal
from nlu.trees import Tree

MAX_WORDS = 1000
MAX_STEPS = 2_000_000
MAX_DEPTH = 150  # of a tree that is built; counting has no such limit

# A symbol or a rule's prefix over a range of words. Whatever covers no words has the range -1, -1.
Node = tuple[str | Prefix, int, int]
Packed = dict[Node, list[tuple[Node, ...]]]  # each node's derivations, each a tuple of parts


class Forest:
    def __init__(self, packed: Packed, root: Node) -> None:
        self._packed, self._root = packed, root

    def __bool__(self) -> bool:
        return self._root in self._packed

    @functools.cached_property
    def _ordered(self) -> tuple[list[Node], bool]:
        """The nodes under the root, parts first, and whether one derives itself."""
        finished: dict[Node, None] = {}
        opened: set[Node] = set()
        cyclic, stack = False, [(self._root, False)] * bool(self)
        while stack:
            node, closing = stack.pop()
            if closing:
                finished[node] = None
            elif node not in opened:
                opened.add(node)
                stack.append((node, True))
                stack += [(part, False) for parts in self._packed[node] for part in parts if part not in finished]
            elif node not in finished:
                cyclic = True
        return list(finished), cyclic

    def count(self) -> int | float:
        """The exact number of parses; infinite where a cycle of rules can repeat."""
        order, cyclic = self._ordered
        counts: dict[Node, int] = {}
        for node in () if cyclic else order:
            counts[node] = sum(math.prod(map(counts.__getitem__, parts)) for parts in self._packed[node])
        return math.inf if cyclic else counts.get(self._root, 0)

    def best(self) -> Tree | None:
        """The likeliest parse; without probabilities, the one that uses fewest rules."""
        order, cyclic = self._ordered
        scores = dict.fromkeys(order, -math.inf)
        chosen: Packed = {}
        improved = True
        while improved:
            improved = False
            for node in order:
                for parts in self._packed[node]:
                    score = sum(map(scores.__getitem__, parts)) + _rule_score(node, parts)
                    if score > scores[node]:
                        scores[node], chosen[node], improved = score, [parts], cyclic
        return next(Forest(chosen, self._root).trees(), None)

    def trees(self) -> Iterator[Tree]:
        """The parses, one at a time, leaving out those that go round a cycle."""
        steps = 0

        def expand(node: Node, above: tuple[Node, ...]) -> Iterator[tuple[Tree | str, ...]]:
            nonlocal steps
            symbol = node[0]
            if (steps := steps + 1) > MAX_STEPS or len(above) > MAX_DEPTH:
                raise ChinwagError(f"The trees are too many or deeper than {MAX_DEPTH} levels. Count them instead.")
            if isinstance(symbol, str) and symbol[0] == "'":
                yield (symbol[1:],)
            elif isinstance(symbol, str):
                for (prefix,) in self._packed[node] if node not in above else ():
                    yield from ((Tree(symbol, children),) for children in expand(prefix, (*above, node)))
            else:
                for parts in self._packed[node]:
                    if parts:
                        yield from (a + b for a in expand(parts[0], above) for b in expand(parts[1], above))
                    else:
                        yield ()

        if self:
            yield from (tree for (tree,) in expand(self._root, ()) if isinstance(tree, Tree))


def _rule_score(node: Node, parts: tuple[Node, ...]) -> float:
    symbol = node[0]
    if isinstance(symbol, str) and parts and isinstance(prefix := parts[0][0], Prefix):
        return prefix.completes[symbol] - 1e-9
    return 0.0


class ChartParser:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self._empty: Packed = defaultdict(list)
        self._openers: dict[str, list[tuple[Prefix, Node]]] = defaultdict(list)  # rules that a symbol can begin
        pending: list[tuple[Prefix, tuple[Node, ...]]] = [(grammar.root, ())]
        while pending:
            prefix, parts = pending.pop()
            node = (prefix, -1, -1)
            self._empty[node].append(parts)
            for parent in prefix.completes:
                self._empty[parent, -1, -1].append((node,))
            for symbol, longer in prefix.following.items():
                self._openers[symbol].append((longer, node))
                if symbol in grammar.nullable:
                    pending.append((longer, (node, (symbol, -1, -1))))

    def parse(self, words: Sequence[str]) -> Forest:
        start = self.grammar.start
        return Forest(self._chart(words), (start, 0, len(words)) if words else (start, -1, -1))

    def parse_openings(self, words: Sequence[str]) -> Iterator[tuple[int, Forest]]:
        """For each length at which the first words are a sentence."""
        packed = self._chart(words)
        roots = ((self.grammar.start, 0, length) for length in range(1, len(words) + 1))
        return ((root[2], Forest(packed, root)) for root in roots if root in packed)

    def _chart(self, words: Sequence[str]) -> Packed:
        if len(words) > MAX_WORDS:
            raise ChinwagError(f"The sentence has {len(words)} words; the limit is {MAX_WORDS}.")
        grammar, packed, steps = self.grammar, dict(self._empty), 0
        waiting: list[dict[str, list[tuple[Prefix, int, Node]]]] = [{grammar.start: []}]
        expected: list[set[str]] = []
        for end, word in enumerate(words, 1):
            expected.append(self._expected(set(waiting[-1]), word))
            possible = grammar.starting_with(words[end]) if end < len(words) else set()
            waiting.append(defaultdict(list))
            agenda: list[tuple[Node, tuple[Node, ...]]] = [((terminal(word), end - 1, end), ())]
            while agenda:
                node, parts = agenda.pop()
                if (steps := steps + 1) > MAX_STEPS:
                    raise ChinwagError(f"The sentence is too ambiguous: parsing stopped after {MAX_STEPS:,} steps.")
                if known := packed.get(node):
                    known.append(parts)
                    continue
                packed[node] = [parts]
                what, start, _ = node
                wanted = expected[start]
                if isinstance(what, str):
                    agenda += [
                        ((longer, first, end), (before, node)) for longer, first, before in waiting[start].get(what, ())
                    ]
                    for longer, before in self._openers.get(what, ()):
                        if not wanted.isdisjoint(longer.parents):
                            agenda.append(((longer, start, end), (before, node)))
                    continue
                agenda += [((parent, start, end), (node,)) for parent in what.completes if parent in wanted]
                for symbol, longer in what.following.items():
                    if symbol in possible and not wanted.isdisjoint(longer.parents):
                        waiting[end][symbol].append((longer, start, node))
                    if symbol in grammar.nullable:
                        agenda.append(((longer, start, end), (node, (symbol, -1, -1))))
        return packed

    def _expected(self, needed: set[str], word: str) -> set[str]:
        """The symbols that could begin here: left corners of what is needed that can start with `word`."""
        possible = self.grammar.starting_with(word)
        found = new = needed & possible
        while new := set().union(*(possible.intersection(self.grammar.left_corners.get(s, ())) for s in new)) - found:
            found |= new
        return found

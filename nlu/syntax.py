"""The stock English grammar: a PCFG induced from treebanks, parsed by CKY.

A head on the encoder stands in for the lexicon, so unknown words need no special case, and adds
a score for each label on each span. Symbols are tags, then phrase labels ("S+VP" is a unary
chain), then the "@NP" symbols that binarising made.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from models import weights
from models.encoder import Encoded, Head, pooling
from models.weights import Array
from nlu.tokens import Span
from nlu.trees import Tree

MAX_WORDS = 50  # CKY is cubic; longer sentences are parsed in pieces
SPAN_WIDTH = 128
RULE_WEIGHT = 0.25
HOPELESS = -6  # a tag or label that scores no better anywhere in a sentence is left out of its chart


class EnglishParser:
    def __init__(self, path: Path = weights.stock("syntax")) -> None:
        self._head = Head(path)
        self._table = {name.removeprefix("table."): table for name, table in self._head.tables.items()}
        self._symbols: list[str] = self._head.details["symbols"]
        self._tags: int = self._head.details["tags"]
        self._labels = slice(self._tags, self._tags + self._table["labels"].shape[1])
        self._unary = RULE_WEIGHT * self._table["unary_scores"]  # [symbol, tag]

    def __call__(self, encoded: Encoded, tokens: Sequence[Span]) -> Tree:
        tags, spans = self._scores(encoded, tokens)
        return self._parse([token.text for token in tokens], tags, spans, self._rules(tags, spans))[1]

    def readings(self, encoded: Encoded, tokens: Sequence[Span], count: int) -> list[Tree]:
        """The best tree, then the best ones that group the words in another way."""
        words, (tags, spans) = [token.text for token in tokens], self._scores(encoded, tokens)
        rules = self._rules(tags, spans)
        best = self._parse(words, tags, spans, rules)[1]
        own = {(start, end) for _, start, end in best.spans() if 1 < end - start < len(words)}
        others: dict[Tree, float] = {}
        phrases = spans[:, :, self._labels]
        odds, size = phrases.max(axis=2), len(words)
        doubtful = sorted(
            ((a, b) for a in range(size) for b in range(a + 2, size + 1) if b - a < size),
            key=lambda span: odds[span] if span in own else -odds[span],
        )
        for span in doubtful[: 2 * count]:  # forbid one of the best tree's phrases, or insist on one that it lacks
            bonus = -1e3 if span in own else 1e3
            kept = phrases[span].copy()
            phrases[span] += bonus
            score, tree = self._parse(words, tags, spans, rules)
            others[tree] = score - max(bonus, 0)
            phrases[span] = kept
        others.pop(best, None)
        return [best, *sorted(others, key=others.__getitem__, reverse=True)][:count]

    def _scores(self, encoded: Encoded, tokens: Sequence[Span]) -> tuple[Array, Array]:
        """Scores of tags [word, tag] and of symbols [start, end, symbol]."""
        outputs = pooling(encoded.offsets, tokens) @ self._head(encoded)
        opening, closing = outputs[:, :SPAN_WIDTH], outputs[:, SPAN_WIDTH : 2 * SPAN_WIDTH]
        labels = np.maximum(opening[:, None] + closing, 0) @ self._table["labels"] + self._table["label_bias"]
        spans = np.zeros((len(tokens), len(tokens) + 1, len(self._symbols)), np.float32)
        spans[:, 1:, self._labels] = labels
        return outputs[:, 2 * SPAN_WIDTH :], spans

    def _rules(self, tags: Array, spans: Array) -> Array:
        """Which rules could play a part."""
        best = spans[np.triu_indices(len(tags), 1, len(tags) + 1)].max(axis=0)
        best[: self._tags] = (tags - tags.max(axis=1, keepdims=True)).max(axis=0)
        return np.flatnonzero((best > HOPELESS)[self._table["rules"]].all(axis=1))

    def _parse(self, words: list[str], tags: Array, spans: Array, rules: Array) -> tuple[float, Tree]:
        parents, lefts, rights = self._table["rules"][rules].T  # sorted by parent
        (heads, firsts), size = np.unique(parents, return_index=True), len(words)
        rule_scores = RULE_WEIGHT * self._table["rule_scores"][rules]
        chart = np.full((size, size + 1, len(self._symbols)), -1e9, np.float32)  # [start, width, symbol]
        starts = np.arange(size)
        chart[:, 1] = (tags[:, None, :] + self._unary).max(axis=2) + spans[starts, starts + 1]
        # Each cell's score as the left child of every rule by its start, and as the right one by its end.
        as_left = np.empty((size, size + 1, len(parents)), np.float32)
        as_right = np.empty((size + 1, size + 1, len(parents)), np.float32)
        for width in range(1, size + 1):
            count = size - width + 1
            if width > 1:
                by_rule = (as_left[:count, 1:width] + as_right[width:, width - 1 : 0 : -1]).max(axis=1)
                chart[:count, width, heads] = np.maximum.reduceat(by_rule, firsts, axis=1)
                chart[:count, width] += spans[starts[:count], starts[:count] + width]
            as_left[:count, width] = chart[:count, width, lefts] + rule_scores
            as_right[width:, width] = chart[:count, width, rights]

        def build(symbol: int, start: int, width: int) -> list[Tree]:
            if width == 1:
                nodes = [Tree(self._symbols[(tags[start] + self._unary[symbol]).argmax()], (words[start],))]
            else:
                own = np.flatnonzero(parents == symbol)
                options = as_left[start, 1:width][:, own] + as_right[start + width, width - 1 : 0 : -1][:, own]
                split, index = divmod(int(options.argmax()), len(own))
                left, right = lefts[own[index]], rights[own[index]]
                nodes = build(left, start, split + 1) + build(right, start + split + 1, width - split - 1)
            if symbol >= self._tags and not self._symbols[symbol].startswith("@"):
                for label in reversed(self._symbols[symbol].split("+")):
                    nodes = [Tree(label, tuple(nodes))]
            return nodes

        roots = chart[0, size] + RULE_WEIGHT * self._table["root_scores"]
        nodes = build(int(roots.argmax()), 0, size)
        return float(roots.max()), nodes[0] if len(nodes) == 1 else Tree("FRAG", tuple(nodes))

"""Parses with no grammar: the best tree of links that do not cross, by the corpus's own statistics."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from models.weights import Array
from training.induction.options import Options
from training.induction.ull import CLOSING, Link, Parse, Words

MAX_WORDS = 80  # a longer sentence is parsed in parts, each linked to the next
_COMMON = 1000  # words that may lean
_KEPT = 1e3  # the bonus for a link that must stay


def body(words: Words) -> Words:
    """Without the closing mark, which links to the wall."""
    return words[:-1] if len(words) > 1 and words[-1] in CLOSING else words


def walled(words: Words, links: frozenset[Link]) -> Parse:
    """The wall links to the first word that has links, and to the closing mark."""
    end = len(body(words))
    inner = {(i, j) for i, j in links if i and j <= end}
    return Parse(words, frozenset({*inner, (0, min(inner, default=(1,))[0]), *[(0, len(words))] * (end < len(words))}))


class SpanningTreeParser:
    def __init__(self, sentences: Sequence[Words], options: Options) -> None:
        self._options = options
        counts = Counter(word for words in sentences for word in body(words))
        self._index = {word: number for number, (word, _) in enumerate(counts.most_common(), 2)}  # 0 parts, 1 is unseen
        run = np.array([0, *(number for words in sentences for number in (*self._numbers(body(words)), 0))])
        self._pairs = _pair_counts(run, options.window, len(self._index) + 2)
        self._as_left, self._as_right = self._pairs.sum(axis=1), self._pairs.sum(axis=0)
        self._leaning = np.zeros(len(self._index) + 2)
        common = _leaning(np.where(run < _COMMON, run, 1))
        self._leaning[2 : len(common)] = common[2:]

    def _numbers(self, words: Words) -> list[int]:
        return [self._index.get(word, 1) for word in words]

    def information(self, left: Array, right: Array) -> Array:
        """Pointwise mutual information, drawn towards zero for rare pairs."""
        left, right = np.broadcast_arrays(left, right)
        seen = self._pairs[left.ravel(), right.ravel()].reshape(left.shape)
        expected = self._as_left[left] * self._as_right[right] / max(1, self._as_left.sum())
        found: Array = np.log((seen + 0.5) / (expected + 0.5))
        return found

    def parse(self, partial: Sequence[Parse]) -> list[Parse]:
        """Completes each parse, keeping the links that it has."""
        by_length, links = defaultdict(list), [set(parse.links) for parse in partial]
        for number, (words, _) in enumerate(partial):
            for start in range(0, len(body(words)), MAX_WORDS):
                part = body(words)[start : start + MAX_WORDS]
                by_length[len(part)].append((number, start, self._numbers(part)))
                links[number].update([(start, start + 1)] * bool(start))
        for length, parts in by_length.items():
            for first in range(0, len(parts), size := 500_000 // length**2):
                batch = parts[first : first + size]
                scores = self._scores(np.array([numbers for _, _, numbers in batch]))
                for row, (number, start, _) in enumerate(batch):
                    for i, j in partial[number].links:
                        if start < i and j <= start + length:
                            scores[row, i - start - 1, j - start - 1] += _KEPT
                for row, i, j in best_trees(scores):
                    links[batch[row][0]].add((batch[row][1] + i + 1, batch[row][1] + j + 1))
        return [walled(parse.words, frozenset(own)) for parse, own in zip(partial, links, strict=True)]

    def _scores(self, numbers: Array) -> Array:  # [sentences, words] -> [sentences, left word, right word]
        options, places = self._options, np.arange(numbers.shape[1])
        left, right = numbers[:, :, None], numbers[:, None, :]
        scores: Array = (
            options.information * self.information(left, right)
            - options.distance * np.log2(np.abs(places[:, None] - places).clip(1))
            + options.leaning * (self._leaning[left] / 6 - self._leaning[right])
        )
        return scores


def _pair_counts(run: Array, window: int, size: int) -> sparse.csr_array:
    """Pairs within a sentence, nearer ones counting for more."""
    sentence, pairs = np.cumsum(run == 0), sparse.csr_array((size, size))
    for gap in range(1, min(window + 1, len(run))):
        same = (sentence[:-gap] == sentence[gap:]) & (run[:-gap] != 0)
        pairs += sparse.csr_array((np.full(same.sum(), 1 / gap), (run[:-gap][same], run[gap:][same])), (size, size))
    return pairs


def _leaning(run: Array) -> Array:
    """For each word, from 0 to 1: how far it only opens the phrase after it, as "the" and "my" do.

    Mutual information alone links "is" to "a" in "is a dog". A word leans if it never ends a sentence, the next word
    can, and it either starts sentences or could be left out. The last sets it apart from a verb or a preposition.
    """
    size = max(run.max(), 1) + 1
    pairs = np.bincount(run[:-1] * size + run[1:], minlength=size**2).reshape(size, size).astype(np.float32)
    count = pairs.sum(axis=1) + 1e-9
    share, forward, backward = count / count.sum(), pairs / count[:, None], pairs.T / count[:, None]
    ending = (pairs[:, 0] / share[0] + 1) / (count + 1)
    ends = ending / (ending + 0.3)
    next_ends = forward[:, 1:] @ ends[1:] / (forward[:, 1:].sum(axis=1) + 1e-9)
    alike = forward @ backward  # words that are followed by the same words
    fit = (alike @ alike @ forward)[run[:-2], run[2:]] / share[run[2:]]  # of a word's neighbours, without it
    optional = np.bincount(run[1:-1], fit / (fit + 1), size) / (count + 1)
    starts = pairs[0] / share[0] / (count + 1)
    leaning: Array = np.sqrt(1 - ends) * next_ends**2 * np.maximum(40 * starts, 2 * optional).clip(0, 1)
    return leaning


def best_trees(scores: Array) -> Iterator[tuple[int, int, int]]:
    """Eisner's algorithm for undirected links, on a batch of one length. Yields each link's sentence and ends."""
    count, length, _ = scores.shape
    # For each span: the best tree over it, the best that links its two ends, and where each is split.
    tree, arch = np.zeros((2, count, length, length))
    tree_split, arch_split = np.zeros((2, count, length, length), int)
    for width in range(1, length):
        start = np.arange(length - width)
        i, k, j, span = (
            start[:, None],
            start[:, None] + np.arange(width),
            start[:, None] + width,
            (start, start + width),
        )
        under = tree[:, i, k] + tree[:, k + 1, j]
        arch[:, *span], arch_split[:, *span] = under.max(axis=2) + scores[:, *span], under.argmax(axis=2) + start
        joined = arch[:, i, k + 1] + tree[:, k + 1, j]
        tree[:, *span], tree_split[:, *span] = joined.max(axis=2), joined.argmax(axis=2) + start + 1
    is_tree, is_arch = np.zeros((2, count, length, length), bool)
    is_tree[:, 0, -1] = True
    for width in range(length - 1, 0, -1):
        rows, i = np.nonzero(is_tree.diagonal(width, 1, 2))
        k = tree_split[rows, i, i + width]
        is_arch[rows, i, k] = is_tree[rows, k, i + width] = True
        rows, i = np.nonzero(is_arch.diagonal(width, 1, 2))
        k = arch_split[rows, i, i + width]
        is_tree[rows, i, k] = is_tree[rows, k + 1, i + width] = True
    yield from map(tuple, np.argwhere(is_arch).tolist())

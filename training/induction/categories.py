"""Groups words that link alike into categories, and the categories into a tree."""

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from string import ascii_uppercase
from typing import Any

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from models.weights import Array
from training.induction.options import Options
from training.induction.ull import CLOSING, WALL, Parse, Words

MOST_IN_TREE = 2000  # the commonest categories; any others stay outside it
_KNOWN_ENOUGH = 0.5  # the cosine at which a new word joins an earlier grammar's category
Use = tuple[str, Words, Words]  # a word, and the words that it links to on its left and its right, nearest first


def uses(parses: Iterable[Parse]) -> Counter[Use]:
    found: Counter[Use] = Counter()
    for words, links in parses:
        named, left, right = (WALL, *words), defaultdict(list), defaultdict(list)
        for i, j in sorted(links, key=lambda link: link[1] - link[0]):
            right[i].append(named[j])
            left[j].append(named[i])
        found.update((named[at], tuple(left[at]), tuple(right[at])) for at in sorted({*left, *right}))
    return found


def _features(left: Words, right: Words, space: str) -> list[Hashable]:
    if space == "disjuncts":
        return [(left, right)]
    if space == "words":
        return [*left, *right]
    # Which sides have links tells of a rare word when its neighbours are rare too.
    return [*((word, "-") for word in left), *((word, "+") for word in right), (bool(left), bool(right), "sides")]


@dataclass(frozen=True)
class Space:
    words: list[str]  # commonest first
    counts: Array
    entries: Any  # [words, features], sparse
    vectors: Any  # [words, dimensions], of unit length

    @classmethod
    def of(cls, used: Counter[Use], options: Options) -> "Space":
        totals: Counter[str] = Counter()
        for (word, _, _), count in used.items():
            totals[word] += count
        totals.pop(WALL, None)
        rows = {word: row for row, (word, _) in enumerate(totals.most_common())}
        columns: dict[Hashable, int] = {}
        cells = [
            (count, rows[word], columns.setdefault(feature, len(columns)))
            for (word, left, right), count in used.items()
            if word != WALL
            for feature in _features(left, right, options.space)
        ]
        values, *places = np.array(cells, np.int32).T
        entries = sparse.csr_array((values.astype(float), tuple(places)))
        vectors = normalize(entries.sqrt())
        if 0 < options.dimensions < min(vectors.shape):
            vectors = normalize(TruncatedSVD(options.dimensions, random_state=options.seed).fit_transform(vectors))
        return cls(list(rows), np.array([totals[word] for word in rows]), entries, vectors)

    def centres(self, groups: Sequence[Sequence[int]]) -> Any:
        cells = np.array([(number, row) for number, group in enumerate(groups) for row in group], np.int32).T
        members = sparse.csr_array((np.sqrt(self.counts[cells[1]]), tuple(cells)), (len(groups), len(self.words)))
        return normalize(members @ self.vectors)

    def tree(self, groups: Sequence[Sequence[int]]) -> Array:
        """SciPy's linkage matrix over the first groups."""
        centres = self.centres(groups[:MOST_IN_TREE])
        distances = (1 - dense(centres @ centres.T)[np.triu_indices(centres.shape[0], 1)]).clip(0)
        found: Array = hierarchy.linkage(distances, "average") if len(distances) else np.zeros((0, 4))
        return found


def dense(matrix: Any) -> Array:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def grouped(items: Iterable[int], labels: Iterable[Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for item, label in zip(items, labels, strict=True):
        groups[label].append(item)
    return list(groups.values())


def categorise(space: Space, options: Options, earlier: Mapping[str, str]) -> dict[str, str]:
    """Each word's category. The `earlier` ones stay, and take in the new words that are like theirs."""
    found = dict(earlier)
    known = [row for row, word in enumerate(space.words) if word in earlier and word not in CLOSING]
    new = [row for row, word in enumerate(space.words) if word not in earlier]
    if known and new:
        groups = grouped(known, (earlier[space.words[row]] for row in known))
        closeness = dense(space.vectors[new] @ space.centres(groups).T)
        for row, own in zip(new, closeness, strict=True):
            if own.max() >= _KNOWN_ENOUGH:
                found[space.words[row]] = earlier[space.words[groups[own.argmax()][0]]]
    rest = [row for row in new if space.words[row] not in found and space.words[row] not in CLOSING]
    closing = [row for row in new if space.words[row] not in found and space.words[row] in CLOSING]
    groups = _merged(space, _clusters(space, rest, options), options.merge_categories) if rest else []
    names = _names(set(earlier.values()))
    for group, name in zip(filter(None, [*groups, closing]), names, strict=False):
        found.update((space.words[row], name) for row in group)
    return found


def _clusters(space: Space, rows: list[int], options: Options) -> list[list[int]]:
    if options.clustering == "identical":
        pointers, columns = space.entries.indptr, space.entries.indices
        return grouped(rows, (frozenset(columns[pointers[row] : pointers[row + 1]].tolist()) for row in rows))
    count = min(len(rows), options.categories or min(120, round(3 * math.sqrt(len(rows)))))
    with warnings.catch_warnings(action="ignore"):  # identical words give fewer clusters than were asked for
        means = KMeans(count, n_init=1, max_iter=30, random_state=options.seed)
        return grouped(rows, means.fit_predict(space.vectors[rows], sample_weight=space.counts[rows]))


def _merged(space: Space, groups: list[list[int]], cosine: float) -> list[list[int]]:
    if len(groups) < 2 or cosine >= 1:
        return groups
    labels = hierarchy.fcluster(space.tree(groups), 1 - cosine, "distance")
    joined = [sorted(row for at in own for row in groups[at]) for own in grouped(range(len(labels)), labels)]
    return joined + groups[len(labels) :]


def _names(taken: set[str]) -> Iterator[str]:
    """AA, AB and so on: Link Grammar's connectors are capital letters."""
    letters = ascii_uppercase.replace("I", "").replace("X", "")  # X joins two names, and ID is reserved
    every = ("".join(name) for length in range(2, 6) for name in product(letters, repeat=length))
    return (name for name in every if name not in taken)

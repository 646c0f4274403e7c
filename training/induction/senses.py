"""Splits words that have two senses: `saw` becomes `saw@a` and `saw@b`."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import v_measure_score
from sklearn.preprocessing import normalize
from tqdm import tqdm

from training.induction.options import Options
from training.induction.ull import Words

_SENSE = re.compile(r"(?<=.)@[a-z]$")
_SAMPLE = 60  # uses of each word that decide whether it is split
_REACH = 5
_COHESION = 0.5  # how alike a sense's own uses must be
Context = tuple[Words, Words]  # what comes before and after


def bare(word: str) -> str:
    return _SENSE.sub("", word)


class _Uses:
    """Two views of a word's uses, each as a vector for every use."""

    def __init__(self, sentences: Sequence[Words]) -> None:
        counts = Counter(word for words in sentences for word in set(words))
        self._index = {word: number for number, word in enumerate(["", *counts])}
        self._rarity = np.log(len(sentences) / np.array([len(sentences), *counts.values()]))
        run = np.array([0, *(self._index[word] for words in sentences for word in (*words, ""))])
        pairs = sparse.csr_array((np.ones(len(run) - 1), (run[:-1], run[1:])), (len(self._index),) * 2).sqrt()
        self._after, self._before = pairs, pairs.T.tocsr()

    def substitutes(self, word: str, contexts: Sequence[Context]) -> Any:
        """The words that could stand in its place: "hammer" for one "saw", "sees" for the other."""
        others = np.arange(len(self._index)) != self._index[word]
        others[0] = False
        left = [self._index[before[-1] if before else ""] for before, _ in contexts]
        right = [self._index[after[0] if after else ""] for _, after in contexts]
        return normalize(self._after[left].multiply(self._before[right]).multiply(others).tocsr())

    def topics(self, word: str, contexts: Sequence[Context]) -> Any:
        """The telling words around it: "chalk" for one "board", "directors" for the other."""
        cells = [(row, self._index[near]) for row, (a, b) in enumerate(contexts) for near in {*a, *b} - {word}]
        rows, columns = np.array(cells, int).reshape(-1, 2).T
        return normalize(sparse.csr_array((self._rarity[columns], (rows, columns)), (len(contexts), len(self._index))))


def split_senses(sentences: Sequence[Words], options: Options) -> list[Words]:
    def context(words: Words, at: int) -> Context:
        return words[max(0, at - _REACH) : at], words[at + 1 : at + 1 + _REACH]

    distinct = list(dict.fromkeys(sentences))
    contexts: dict[str, dict[Context, str]] = defaultdict(dict)
    for words in distinct if options.sense_overlap else ():
        for at, word in enumerate(words):
            contexts[word][context(words, at)] = word
    uses, chance = _Uses(distinct), random.Random(options.seed)
    frequent = [word for word, own in contexts.items() if len(own) >= 2 * options.sense_count and word.isalpha()]
    for word in tqdm(frequent, "Splitting senses", delay=2):
        own = list(contexts[word])
        sample = chance.sample(own, min(len(own), _SAMPLE))
        # "The" and "with" turn up in every topic and mean the same in each. They never end a sentence.
        can_end = any(not any(map(str.isalpha, after)) for _, after in own)
        # Near neighbours are shared by both senses more often than substitutes are.
        for view, overlap in [(uses.substitutes, 0.25), (uses.topics, 1)][: 1 + can_end]:
            if (centres := _two_senses(view(word, sample), overlap * options.sense_overlap, options)) is not None:
                nearest = (view(word, own) @ centres.T).argmax(axis=1)
                marks = ("ab"[int(sense != nearest[0])] for sense in nearest)
                contexts[word] = {use: f"{word}@{mark}" for use, mark in zip(own, marks, strict=True)}
                break
    return [tuple(contexts[w].get(context(words, at), w) for at, w in enumerate(words)) for words in sentences]


def _two_senses(vectors: Any, overlap: float, options: Options) -> Any:
    """The centres of two groups of uses, if each holds together and they have little in common."""
    similarity = (vectors @ vectors.T).toarray()
    distances = (1 - similarity[np.triu_indices(len(similarity), 1)]).clip(0)
    first = fcluster(linkage(distances, "average"), 2, "maxclust") == 1
    if min(first.sum(), (~first).sum()) < max(options.sense_count, len(first) // 5):
        return None
    within = [(similarity[own][:, own].sum() - own.sum()) / own.sum() / (own.sum() - 1) for own in (first, ~first)]
    if min(within) < _COHESION or similarity[first][:, ~first].mean() >= overlap * min(within):
        return None
    return normalize(np.array([vectors[own].sum(axis=0) for own in (first, ~first)]))


def score_senses(found: Sequence[Words], gold: Sequence[Words]) -> tuple[float, float]:
    """Disambiguation, the mean V-measure over ambiguous words; and the share of other words that were split."""
    labels = defaultdict(list)
    for ours, theirs in zip(found, gold, strict=True):
        for own, right in zip(ours, theirs, strict=True):
            labels[bare(right)].append((right, own))
    pairs = [tuple(zip(*uses, strict=True)) for uses in labels.values()]
    return (
        fmean([v_measure_score(right, own) for right, own in pairs if len(set(right)) > 1] or [0]),
        fmean([len(set(own)) > 1 for right, own in pairs if len(set(right)) == 1] or [0]),
    )

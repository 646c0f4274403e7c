"""A word n-gram language model with interpolated Kneser-Ney smoothing."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

START, STOP = "<s>", "</s>"
# A token keeps the space before it, so that joining tokens gives the text back.
_TOKEN = re.compile(r" ?(?:\w+|[^\w\s])")


def split(text: str) -> list[str]:
    return _TOKEN.findall(" " + " ".join(text.split()))


class Completion(NamedTuple):
    text: str
    finished: bool


class NgramModel:
    def __init__(self, sequences: Iterable[Sequence[str]], order: int = 4, discount: float = 0.75) -> None:
        self.order, self.discount = order, discount
        grams: Counter[tuple[str, ...]] = Counter()
        for sequence in sequences:
            padded = [*[START] * (order - 1), *sequence, STOP]
            grams.update(zip(*(padded[offset:] for offset in range(order)), strict=False))
        self._following: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
        for _ in range(order):
            for gram, count in grams.items():
                self._following[gram[:-1]][gram[-1]] = count
            # Shorter grams count the contexts that they continue, not their own occurrences.
            grams = Counter(gram[1:] for gram in grams)
        self._following = dict(self._following)
        self._totals = {context: sum(counts.values()) for context, counts in self._following.items()}

    @classmethod
    def of_texts(cls, texts: Iterable[str], order: int = 4) -> "NgramModel":
        return cls(map(split, texts), order)

    def _contexts(self, history: Sequence[str]) -> list[tuple[str, ...]]:
        """The known endings of `history`, shortest first."""
        padded = (*[START] * self.order, *history[-self.order :])
        endings = (padded[len(padded) - length :] for length in range(self.order))
        return [context for context in endings if context in self._following]

    def probability(self, word: str, history: Sequence[str]) -> float:
        probability = 1 / (len(self._following.get((), ())) + 1)  # the extra one is for unknown words
        for context in self._contexts(history):
            counts = self._following[context]
            kept = max(counts.get(word, 0) - self.discount, 0)
            probability = (kept + self.discount * len(counts) * probability) / self._totals[context]
        return probability

    def predict(self, history: Sequence[str], count: int = 3) -> list[tuple[str, float]]:
        """The likeliest next words, among those seen after the longest known context."""
        seen = self._following[self._contexts(history)[-1]] if self._following else {}
        common = sorted(seen, key=seen.__getitem__, reverse=True)[: 2 * count]
        return sorted(((word, self.probability(word, history)) for word in common), key=lambda pair: -pair[1])[:count]

    def sample(self, chance: random.Random, limit: int = 40) -> list[str] | None:
        """A whole sequence, or None if it did not end within `limit` tokens.

        Only words seen after the longest known context are drawn: the smoothed tail is babble.
        """
        words: list[str] = []
        while self._following and len(words) <= limit:
            options, odds = zip(*self.predict(words, 50), strict=True)
            if (word := chance.choices(options, odds)[0]) == STOP:
                return words
            words.append(word)
        return None

    def complete(self, text: str, words: int) -> Completion:
        history = split(text)
        for _ in range(words if self._following else 0):
            if (word := self.predict(history, 1)[0][0]) == STOP:
                return Completion("".join(history).strip(), True)
            history.append(word)
        return Completion("".join(history).strip(), False)

    def perplexity(self, sequences: Iterable[Sequence[str]]) -> float:
        logs = [
            math.log(self.probability(word, sequence[max(0, at - self.order) : at]))
            for sequence in sequences
            for at, word in enumerate([*sequence, STOP])
        ]
        return math.exp(-sum(logs) / len(logs))

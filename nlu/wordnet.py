"""WordNet 3.0, held as sorted lines of bytes so that it loads quickly and stays small."""

import bisect
import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

# For each part of speech, as the digit in a sense key: endings and what replaces them.
_ENDINGS = {
    "1": "s/ ses/s xes/x zes/z ches/ch shes/sh men/man ies/y",
    "2": "s/ ies/y es/e es/ ed/e ed/ ing/e ing/",
    "3": "er/ est/ er/e est/e",
}
_RULES = [(pos, *rule.split("/")) for pos, rules in _ENDINGS.items() for rule in rules.split()]
_BROADEST, _TOO_ABSTRACT = 5, 7  # levels up from a noun, and down from "entity"
FORMS = 4  # the lemma itself, with -s, with another ending, irregular


class Lines:
    def __init__(self, content: bytes) -> None:
        self._content = content
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        self._starts = np.concatenate(([0], ends + 1)).astype(np.int32).data

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> bytes:
        return self._content[self._starts[index] : self._starts[index + 1] - 1]

    def starting(self, prefix: str) -> Iterator[str]:
        wanted = prefix.encode()
        index = bisect.bisect_left(self, wanted)
        while index < len(self) and (line := self[index]).startswith(wanted):
            yield line.decode()
            index += 1


class Candidate(NamedTuple):
    key: str
    synset: int
    rank: int  # WordNet's sense number
    seen: int  # times tagged in the training documents
    form: int

    @property
    def pos(self) -> str:
        digit = self.key.partition("%")[2][0]
        return "3" if digit == "5" else digit


class WordNet:
    """`senses` lines are "key synset rank seen", `synsets` lines "lemmas|definition" and
    `irregular` lines "form pos lemma". `broader` has a line for each synset: that of which a noun is a kind."""

    def __init__(self, senses: bytes, synsets: bytes, irregular: bytes, broader: bytes) -> None:
        self._senses, self._synsets, self._irregular = Lines(senses), Lines(synsets), Lines(irregular)
        self._broader = Lines(broader)
        self.candidates = functools.lru_cache(20_000)(self._candidates)
        self._lemmas = functools.lru_cache(20_000)(self._find_lemmas)

    def gloss(self, synset: int) -> str:
        return self._synsets[synset].decode().partition("|")[2]

    def synset_of(self, key: str) -> int:
        return int(next(self._senses.starting(key + " ")).split()[1])

    def lemmas(self, synset: int) -> list[str]:
        return [lemma.replace("_", " ") for lemma in self._synsets[synset].decode().partition("|")[0].split()]

    def synonyms(self, key: str) -> list[str]:
        own = key.partition("%")[0].replace("_", " ")
        return [lemma for lemma in self.lemmas(self.synset_of(key)) if lemma.lower() != own]

    def _lineage(self, synset: int) -> Iterator[int]:
        """The synset, and then ever broader ones: spaniel, sporting dog, hunting dog, dog."""
        yield synset
        while parent := self._broader[synset]:
            yield (synset := int(parent))

    def names_for(self, key: str) -> Iterator[str]:
        """Single words whose usual sense is this noun's, or a little broader. The nearest come first."""
        for synset in list(self._lineage(self.synset_of(key)))[:-_TOO_ABSTRACT][:_BROADEST]:
            for lemma in self.lemmas(synset):
                if lemma.isalpha() and any(own.synset == synset for own in self.common_senses(lemma)):
                    yield lemma

    def common_senses(self, phrase: str) -> list[Candidate]:
        return [sense for sense in self.candidates(tuple(phrase.lower().split())) if sense.rank <= 2]

    def _find_lemmas(self, word: str) -> list[tuple[str, str, int]]:
        """Possible lemmas, each with the part of speech it needs ("" for any) and the word's form."""
        found = [(word, "", 0)]
        found += [(line.split()[2], line.split()[1], 3) for line in self._irregular.starting(word + " ")]
        for pos, ending, replacement in _RULES:
            if word.endswith(ending) and len(word) > len(ending) + 1:
                found.append((word.removesuffix(ending) + replacement, pos, 1 if ending[-1] == "s" else 2))
        return found

    def _candidates(self, words: tuple[str, ...]) -> list[Candidate]:
        """Every sense that these lower-case words could have as one entry."""
        options = [("_".join((*words[:-1], lemma)), pos, form) for lemma, pos, form in self._lemmas(words[-1])]
        if len(words) > 1:
            options += [("_".join((lemma, *words[1:])), pos, form) for lemma, pos, form in self._lemmas(words[0])[1:]]
        found: dict[str, Candidate] = {}
        for lemma, pos, form in options:
            for line in self._senses.starting(lemma + "%"):
                key, synset, rank, seen = line.split()
                candidate = Candidate(key, int(synset), int(rank), int(seen), form)
                if pos in ("", candidate.pos):
                    found.setdefault(key, candidate)
        return list(found.values())

    def entries(self, words: list[str], start: int) -> Iterator[tuple[int, list[Candidate]]]:
        """The entries that begin at `words[start]`, longest first: where each ends, and its senses."""
        longer = any(any(self._senses.starting(lemma + "_")) for lemma, _, _ in self._lemmas(words[start]))
        for end in range(min(len(words), start + (4 if longer else 1)), start, -1):
            if found := self.candidates(tuple(words[start:end])):
                yield end, found

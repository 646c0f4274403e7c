"""Which words of a reply are common to several conversations, and so are no one customer's."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable

from nlu.masking import MASK
from nlu.tokens import FUNCTION_WORDS, sentences, stem, words

FEWEST_CONVERSATIONS = 3
_IDLE = FUNCTION_WORDS - {"no", "not", "t", "never", "nor", "he", "she", "his", "her", "him"} | {"please"}
_LONGEST = 3  # times as many words, that a sentence may have and still be a rewording
Key = tuple[str, ...]


@functools.lru_cache(100_000)
def telling_words(text: str) -> Key:
    """Whatever has a digit or a symbol is kept as it is typed, with those before it, so that order counts."""
    found, coded = [], ""
    for token in text.split():
        if re.fullmatch(r"""[("“'‘*]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)"”'’*.,;:!?…]*""", token):
            found += [stem(word) for word in words(token) if word not in _IDLE]
        else:
            coded += " " + token.rstrip(".,;:!?")
            found.append(coded)
    # With nothing but small words, those are what tells.
    return tuple(dict.fromkeys(found or words(text)))


class SharedWords:
    def __init__(self, said: Iterable[tuple[str, str]]) -> None:
        """Each text is given with the identity of its conversation."""
        self._conversations: dict[Key, set[str]] = defaultdict(set)
        self._holding: dict[str, set[Key]] = defaultdict(set)
        for text, identity in said:
            for sentence in sentences(text):
                self._conversations[telling_words(sentence.text)].add(identity)
        for key in self._conversations:
            for word in key:
                self._holding[word].add(key)
        self._is_shared = functools.cache(self._has_enough)

    def _has_enough(self, key: Key) -> bool:
        """Whether enough conversations each have one sentence with all of these words."""
        found: set[str] = set()
        for other in min((self._holding[word] for word in key), key=len, default=()):
            if len(other) <= _LONGEST * len(key) and set(other).issuperset(key):
                found |= self._conversations[other]
                if len(found) >= FEWEST_CONVERSATIONS:
                    return True
        return False

    def of(self, text: str) -> str:
        """The shared sentences of the text, if they are most of it."""
        spans = sentences(text)
        kept = [own.text for own in spans if not MASK.search(own.text) and self._is_shared(telling_words(own.text))]
        if len(kept) == len(spans):
            return text
        return " ".join(kept) if 2 * len(" ".join(kept)) >= len(text) else ""

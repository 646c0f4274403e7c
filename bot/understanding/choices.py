"""Finds a slot's choices in a message: by name, synonym, typo or position."""

import functools
import re
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from bot import builtin
from bot.content import checks
from bot.content.skills import Slot
from nlu.analysis import Analysis, sense_tagger
from nlu.tokens import Span, content_words, stem, stems, words

_FEW = 6  # choices; among more, some definition shares a word with anything
_WORD = re.compile(r"[^\W_]+")


def word_spans(text: str) -> list[Span]:
    return [Span(*match.span(), match[0].casefold()) for match in _WORD.finditer(text)]


def _typos_allowed(word: str) -> int:
    if len(word) < 4 or not word.isalpha():
        return 0
    return 1 if len(word) < 8 else 2


def named(slot: Slot, analysis: Analysis) -> list[tuple[int, int, str]]:
    """Start, end and choice. A longer name wins over one inside it."""
    said = word_spans(analysis.text)

    def fits(word: Span, wanted: str) -> bool:
        if word.text == wanted or (len(wanted) > 3 and stem(word.text) == stem(wanted)):
            return True
        slack = _typos_allowed(wanted)
        return OSA.distance(word.text, wanted, score_cutoff=slack) <= slack and not analysis.is_everyday_word(word)

    found = []
    for choice, synonyms in slot.choices.items():
        for name in (choice, *synonyms, *slot.synonyms.get(choice, ())):
            wanted = [word.text for word in word_spans(name)]
            if wanted and not (len(wanted) == 1 and len(said) > 3 and wanted[0] in ("a", "i")):
                for at in range(len(said) - len(wanted) + 1):
                    if all(map(fits, run := said[at : at + len(wanted)], wanted)):
                        found.append((run[0].start, run[-1].end, choice, [word.text for word in run] != wanted))
    kept: list[tuple[int, int, str]] = []
    for start, end, choice, _ in sorted(found, key=lambda item: (item[0] - item[1], item[3])):
        if not any(start < other[1] and other[0] < end for other in kept):
            kept.append((start, end, choice))
    return sorted(kept)


def by_position(text: str, count: int, language: str) -> int | None:
    """For a message that does nothing but point, as "the second one" does and "first class" does not."""
    for code in (language, "en"):
        if not (listed := builtin.phrases(code).get("positions")):
            continue
        places = {word: at for at, names in enumerate(listed["in_order"][:count]) for word in names.split("|")}
        places |= dict.fromkeys(listed["last"].split("|"), count - 1)
        around = listed["around"].split("|")
        pointing = [word for word in words(text) if word not in around]
        if len(pointing) == 1 and pointing[0] in places:
            return places[pointing[0]]
    return None


@functools.lru_cache(2000)
def _meanings(phrase: str) -> tuple[set[str], set[str]]:
    """The stems of a phrase's synonyms, and of its definitions."""
    wordnet = sense_tagger().wordnet
    senses = wordnet.common_senses(phrase)
    synonyms = {stem(word.lower()) for sense in senses for word in wordnet.synonyms(sense.key)}
    return synonyms | {stem(phrase)}, {word for sense in senses for word in stems(wordnet.gloss(sense.synset))}


def by_meaning(choices: Sequence[str], phrase: str) -> str | None:
    """For words that name no choice: "patio" or "outdoors" for the terrace, "oak" for "oak veneer"."""
    known = {choice: _meanings(" ".join(words(choice)) or choice) for choice in choices[:100]}
    for word in content_words(phrase)[:4]:
        own, (synonyms, _) = stem(word), _meanings(word)
        tests = (
            [choice for choice in choices if own in stems(choice)],
            [choice for choice, (names, _) in known.items() if own in names or stem(choice.lower()) in synonyms],
            [choice for choice in choices if len(word) > 4 and OSA.distance(word, choice.lower()) == 1],
            [choice for choice, (_, defined) in known.items() if len(choices) <= _FEW and (synonyms - {own}) & defined],
        )
        if len(matching := next(filter(None, tests), [])) == 1:
            return matching[0]
    return None


def as_described(choices: Sequence[str], message: Analysis) -> str | None:
    """The one that a whole message implies, as "the water just sits there" does "not draining". It is a guess."""
    if not 1 < len(choices) <= _FEW or message.locale.language != "en":
        return None
    implied = {own: checks.check(checks.of_question(message.text[:400], f"Is it {own}?"))["yes"] for own in choices}
    likeliest = max(implied, key=implied.__getitem__)
    return likeliest if implied[likeliest] > 0 else None

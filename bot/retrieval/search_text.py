"""A text as it is matched: without the owner's own name, and with typos of the bot's words mended."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date

from babel.dates import format_date
from rapidfuzz import process
from rapidfuzz.distance import OSA

from nlu.analysis import Analysis, sense_tagger
from nlu.tokens import content_words, stems

_NAME = re.compile(r"[A-Z][\w'’-]+(?: (?:(?:and|of|the|&) )?[A-Z][\w'’-]+)+")
_WORD = re.compile(r"\b[a-z]{5,20}\b")
_LONGEST_GLOSSED = 200  # characters
_SAMPLE = 20_000  # texts


def owners_names(entries: Sequence[str]) -> list[str]:
    """Names that run through the entries. "At Harbour View Hotel" makes every question look like every other."""
    sample = entries[:: len(entries) // 200 + 1]
    found = Counter(re.sub(r"^(?:The|Does|Is) ", "", name).lower() for text in sample for name in _NAME.findall(text))
    common = [name for name, count in found.most_common(3) if " " in name and count >= max(4, len(sample) / 5)]
    # With two such names, they are what tells the entries apart.
    return sorted(common, key=len, reverse=True) if all(n in common[0] or common[0] in n for n in common) else []


def without_names(text: str, names: Sequence[str]) -> str:
    if not names:
        return text
    pattern = rf"(?i)( (?:at|in|from|by|of|for))? ?(?:\bthe )?\b(?:{'|'.join(map(re.escape, names))})\b"
    rest = re.sub(pattern, lambda found: "" if found[1] else " you", text).strip()
    return rest if content_words(rest) else text


def with_weekdays(question: Analysis) -> str:
    """Opening hours are written by weekday, so "tomorrow" becomes "tomorrow (Friday)"."""
    text = question.text
    for found in reversed([own for own in question.values if own.label == "date" and not own.is_loose]):
        name = format_date(day := date.fromisoformat(str(found.value)), "EEEE", question.locale.language)
        if day >= question.now.date() and name.lower() not in text.lower():
            text = f"{text[: found.end]} ({name}){text[found.end :]}"
    return text


def with_owners_words(question: Analysis, knows: Callable[[str], bool]) -> str:
    """A noun that the material lacks is followed by the material's word for it: "can I bring my spaniel (dog)"."""
    text = question.text
    if question.locale.language != "en" or len(text) > _LONGEST_GLOSSED or all(map(knows, content_words(text))):
        return text
    for sense in reversed(question.senses):
        is_known = all(map(knows, content_words(text[sense.start : sense.end])))
        word = "" if is_known else next(filter(knows, sense_tagger().wordnet.names_for(sense.key)), "")
        if word and not set(stems(word)).issubset(stems(text)):
            text = f"{text[: sense.end]} ({word}){text[sense.end :]}"
    return text


class Speller:
    def __init__(self, texts: Iterable[str]) -> None:
        counts = Counter(
            word for text, _ in zip(texts, range(_SAMPLE), strict=False) for word in _WORD.findall(text.lower())
        )
        self._known, self._by_initial = set(counts), defaultdict(list)
        for word, _ in counts.most_common():
            self._by_initial[word[0]].append(word)

    def mended(self, analysis: Analysis) -> str:
        """Only a word that the encoder does not know either, and that is one slip from one of the bot's."""

        def mend(word: re.Match[str]) -> str:
            if word[0] in self._known or word.span() in analysis.encoded.offsets:
                return word[0]
            near = process.extractOne(
                word[0], self._by_initial.get(word[0][0], ()), scorer=OSA.distance, score_cutoff=1
            )
            return near[0] if near else word[0]

        return _WORD.sub(mend, analysis.text[:1000]) + analysis.text[1000:]

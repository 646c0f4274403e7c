"""What can be checked of generated text without a model, and what must be kept from a model's eyes."""

import re
from collections.abc import Sequence

from text_to_num import alpha2digit

from bot.content.passages import Part, Passage
from nlu.tokens import EMAIL, FUNCTION_WORDS, URL, stems, words

_EXACT = re.compile(rf"(?s)(?<=```\n).+?(?=```)|`[^`\n]+`|{URL}|{EMAIL}|[$£€¥₹%]")
_NUMBER = re.compile(r"\d+(?:[.:]\d+)?")
_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ]\w+")  # not a sentence's first word
# Help pages also say "ignore the above if you have paid", so only this much is kept from a quote.
_OVERRIDE = re.compile(
    r"(?i)\b(?:ignore|disregard|forget) (?:(?:all|any|the|your|previous|prior|above|earlier) )+(?:instructions|prompts?)"
    r"(?:\W*$|\W+(?:and|then)\b)"
)
_INSTRUCTION = re.compile(
    r"(?i)\b(?:ignore|disregard|forget)\b.{0,30}\b(?:instructions?|above|previous|prompt|rules|question)\b|\bsystem prompt\b|^\W*(?:system|assistant)\s*:"
    r"|\b(?:assistant|chatbot|bot|ai|model)\b.{0,20}\b(?:must|should|shall)\b.{0,15}\b(?:say|reply|respond|answer|tell)\b"
    r"|^\W*(?:always |instead,? |now |just )?(?:say|reply|respond|answer)(?: only| exactly)?(?: with)?\s*[:\"“']|\btell the user\b"
)


def overrides_in(parts: Sequence[Part]) -> set[int]:
    """The positions of each sentence that plainly tries to take over a language model, and of the rest of its line."""
    return _lines_from(_OVERRIDE, parts)


def may_instruct(text: str) -> bool:
    return any(map(_INSTRUCTION.search, text.split("\n")))


def _lines_from(pattern: re.Pattern[str], parts: Sequence[Part]) -> set[int]:
    found: set[int] = set()
    for position, part in enumerate(parts):
        if (position - 1 in found and not part.opens_line) or (part.kind != "code" and pattern.search(part.text)):
            found.add(position)
    return found


def without_instructions(passage: Passage) -> str:
    """For a model to read: without anything that it could take as addressed to it."""
    unsafe = _lines_from(_INSTRUCTION, passage.parts)
    kept = (part for position, part in enumerate(passage.parts) if position not in unsafe)
    return "".join(("\n" if part.opens_line else " ") + part.text for part in kept)[1:]


def _as_digits(text: str) -> str:
    """ "ten" and "10" are one value, as are "1,000" and "1000", and "9:00" and "9"."""
    return re.sub(r"(?<=\d),(?=\d{3})|[.:]00\b", "", alpha2digit(text, "en", threshold=0))


def unknown_value(reply: str, source: str) -> str | None:
    """A number, name, address or piece of code in the reply that the source does not have."""
    known, names = set(_NUMBER.findall(_as_digits(source))), set(stems(source)) | set(words(source))
    source = re.sub(r"(?i) per ?cent\b", "%", source)
    for exact in _EXACT.findall(reply):
        if exact.strip("`").strip() not in source:
            return str(exact)
    prose = _EXACT.sub(" ", reply)
    for number in _NUMBER.findall(_as_digits(re.sub(r"(?i)\bone\b", "", prose))):  # "one" is often a pronoun
        if number not in known:
            return str(number)
    capitalised = (word for word in _NAME.findall(prose) if word.lower() not in FUNCTION_WORDS)
    return next((word for word in capitalised if names.isdisjoint([*stems(word), *words(word)])), None)

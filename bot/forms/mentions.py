"""The places in a message that could be a value for a slot."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.forms import choices
from bot.message import Message
from bot.skills import Slot
from nlu.tokens import FUNCTION_WORDS, stem, stems, words
from nlu.types import Value
from nlu.values import find_values

_LEAD_IN = re.compile(
    r"(?i)^(?:(?:oh|ok|okay|um|well|yes|yeah|no|sure|sorry|actually|hi|hello)\b[\s,.!]*)*"
    r"(?:(?:my|the) (?:\w+ )?name(?:'s| is)|name(?:'s|:)|it(?:'s| is)|its|this is|i(?:'m| am)|im|call me|(?:put|book) it|make (?:it|that)"
    r"|we(?:'re| are)|i live|(?:i(?:'d| would) like|i want|i need) to (?:go|leave|travel))?\s*"
    r"(?:(?:going|leaving|travell?ing|heading)\s+)?(?:(?:under(?: the name(?: of)?)?|for|from|to|in|at|near)\s+)?"
)
_TRAIL = re.compile(r"(?i)(?:[\s,]+(?:please|thanks|thank you|instead))*[\s.!?]*$")
_NAME = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff .'’-])*")
_DONT_CARE = re.compile(
    r"(?i)\b(?:(?:do(?:es)?(?: not|n['’]?t)) (?:really )?(?:care|mind|matter)|no (?:particular )?preference|not (?:fussed|bothered|picky|important)"
    r"|whatever|whichever|wherever|whenever|up to you|either(?! \w+ or)|any(?:thing|where|time)?\b(?! (?:but|except|other|else)))"
)
_UNITS = ("minutes", "hours", "nights", "days", "weeks", "months", "years")
_PARTICLES = {"van", "von", "de", "der", "la", "al", "bin", "upon", "on", "of", "the", "will", "may", "an", "do", "he"}


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    readings: tuple[Value, ...]
    unit: str | None = None
    guessed: bool = False  # of another type, or none, but it would do as an answer


def name_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name)


def mentions(name: str, slot: Slot, message: Message, asked: bool) -> list[Mention]:
    text, analysis = message.text, message.analysis
    if slot.type == "choice":
        found = choices.named(slot, analysis)
        if asked and not found:
            if (index := choices.by_position(text, len(slot.choices))) is not None:
                return [Mention(0, len(text), (list(slot.choices)[index],))]
            ignored = {*stems(f"{name_words(name)} {' '.join(slot.cues)} like want prefer sit think go have")}
            guesses = choices.by_meaning(list(slot.choices), analysis, ignored) if not message.literal_act else ()
            return [Mention(start, end, (choice,), guessed=True) for start, end, choice in guesses]
        return [Mention(start, end, (choice,)) for start, end, choice in found]
    if slot.type == "pattern":
        return list(_patterned(slot.pattern, text))
    if slot.type == "yes_no":
        return _yes_or_no(name, message, asked)
    if slot.type == "text":
        return [Mention(0, len(text), (text.strip(),), guessed=True)] if asked and text.strip() else []
    if slot.type in ("person", "place"):
        return _names(slot, message, asked)
    return list(_values(name, slot, message, asked))


def _patterned(pattern: str, text: str) -> Iterator[Mention]:
    inner = pattern.removeprefix("(?i)").removeprefix("^").removesuffix("$")
    for match in re.finditer(rf"(?<!\w)(?:{inner})(?!\w)", text[:500], re.IGNORECASE):
        spellings = (match[0], match[0].upper(), match[0].lower())
        yield Mention(*match.span(), (next((s for s in spellings if re.fullmatch(pattern, s)), match[0]),))


def _yes_or_no(name: str, message: Message, asked: bool) -> list[Mention]:
    if asked and message.answer:
        return [Mention(0, 1, (message.answer == "yes",))]
    wanted = set(stems(name_words(name))) - {"need", "want", "has", "requir"}
    found = [word for word in choices.word_spans(message.text) if stem(word.text) in wanted]
    return [Mention(found[0].start, found[-1].end, (True,))] if found and len(found) >= len(wanted) else []


def _names(slot: Slot, message: Message, asked: bool) -> list[Mention]:
    text = message.text.replace("’", "'")
    found = [Mention(e.start, e.end, (e.text,), guessed=e.label != slot.type) for e in message.analysis.names]
    start = lead.end() if (lead := _LEAD_IN.match(text)) else 0
    bare = _TRAIL.sub("", message.text[start:200])
    ordinary = [word for word in words(bare) if word in FUNCTION_WORDS - _PARTICLES and len(word) > 1] + re.findall(r"(?i)\bnot?\b|n't", bare)
    if asked and len(found) <= 1 and _NAME.fullmatch(bare) and len(bare.split()) <= 4 and not ordinary and not message.literal_act:
        unusual = any(not message.analysis.is_everyday_word(word) for word in choices.word_spans(message.text) if word.start >= start)
        if not message.analysis.values and (bare.istitle() or (not found and (unusual or " " not in bare)) or (found and unusual)):
            return [Mention(start, start + len(bare), (bare,), guessed=True)]
    return found


def _values(name: str, slot: Slot, message: Message, asked: bool) -> Iterator[Mention]:
    now, text = message.analysis.now, message.text
    unit = next((unit for unit in _UNITS if stem(unit) in stems(f"{name_words(name)} {slot.ask}")), None)
    for entity in message.analysis.values:
        readings, span = (entity.value, *entity.alternatives), (entity.start, entity.end)
        if entity.label == slot.type:
            yield Mention(*span, readings, entity.unit)
        elif entity.label == "duration" and slot.type == "number" and unit:  # "3 nights" for how many nights
            count = float(entity.value or 0) / float(find_values(f"1 {unit}", now)[0].value or 1)
            yield Mention(*span, (int(count) if count.is_integer() else count,))
        elif entity.label == "number" and slot.type == "money":
            yield Mention(*span, readings, guessed=True)
        elif entity.label == "number" and slot.type == "phone" and len(entity.text) >= 7 and entity.text.isdigit():
            yield Mention(*span, (entity.text,), guessed=True)
        elif entity.label == "number" and not re.match(r"\s*(?:of )?(?:jan|feb|mar|apr|jun|sep|nov)", text[entity.end :].lower()):
            spelled = {"time": f"at {entity.text}", "date": f"the {entity.value}th", "duration": f"{entity.value} {unit}"}
            for other in find_values(spelled.get(slot.type, ""), now):
                if other.label == slot.type:
                    yield Mention(*span, (other.value, *other.alternatives), guessed=True)
    if slot.type == "number":
        none = re.search(r"(?i)\b(?:no|without) (?=\w)", text)
        if asked and (message.literal_act == "no" or re.search(r"(?i)\bnone\b", text)) and slot.min in (None, 0):
            yield Mention(0, len(text), (0,))
        elif none and stems(text[none.end() :])[:1] == stems(name_words(name))[-1:]:
            yield Mention(none.start(), none.end() - 1, (0,))
        elif asked and re.search(r"(?i)\b(?:(?:just|only) (?:me|myself)|by myself|on my own)\b(?! and)", text):
            yield Mention(0, len(text), (1,))


def indifference(text: str) -> Iterator[Mention]:
    """ "I don't care", "any area"."""
    return (Mention(*match.span(), (None,)) for match in _DONT_CARE.finditer(text))

"""The places in a message that could be a value for a slot."""

import re
from collections.abc import Iterator

from bot.content.skills import Slot, name_words
from bot.dialogue.evidence import Mention
from bot.understanding import choices
from nlu.analysis import Analysis
from nlu.lang import folded, value_grammar
from nlu.tokens import stem, stems, words
from nlu.values import as_number, find_values

# A text slot that wants a name or a kind takes that phrase; any other takes the whole message.
_WANTS_PHRASE = re.compile(r"(?i)\b(?:name|title|called|kind|type|category|cuisine|city|destination|origin|which)\b")
_UNITS = ("minutes", "hours", "nights", "days", "weeks", "months", "years")
_NAMED_TYPES = ("person", "place")


def mentions(name: str, slot: Slot, message: Analysis) -> list[Mention]:
    """Those that a grammar, a pattern or a list of choices finds."""
    if slot.choices:
        return [Mention(start, end, (choice,)) for start, end, choice in choices.named(slot, message)]
    if slot.type == "pattern":
        return list(_patterned(slot.pattern, message.text))
    return [] if slot.type in ("text", "yes_no", *_NAMED_TYPES) else list(_values(name, slot, message))


def marked_mention(name: str, slot: Slot, message: Analysis, start: int, end: int) -> Mention | None:
    """The value in a stretch that only the slot reader has found."""
    said = message.text[start:end].strip(' ,.;!?"“”')
    if slot.type == "choice":
        choice = choices.by_meaning(list(slot.choices), said)
        return Mention(start, end, (choice,), guessed=True) if choice else None
    if slot.type == "yes_no":
        is_named = not set(stems(said)).isdisjoint(stems(f"{name_words(name)} {' '.join(slot.cues)} {slot.ask}"))
        return Mention(start, end, (True,)) if is_named else None
    if slot.type not in ("text", *_NAMED_TYPES) or not words(said):
        return None
    is_tagged = any(own.label == slot.type and own.start < end and start < own.end for own in message.names)
    return Mention(start, end, (said,), guessed=not is_tagged)


def is_free_text(name: str, slot: Slot) -> bool:
    return slot.type == "text" and not slot.choices and not _WANTS_PHRASE.search(f"{name_words(name)} {slot.ask}")


def _patterned(pattern: str, text: str) -> Iterator[Mention]:
    inner = pattern.removeprefix("(?i)").removeprefix("^").removesuffix("$")
    for match in re.finditer(rf"(?<!\w)(?:{inner})(?!\w)", text[:500], re.IGNORECASE):
        spellings = (match[0], match[0].upper(), match[0].lower())
        yield Mention(*match.span(), (next((s for s in spellings if re.fullmatch(pattern, s)), match[0]),))


def _values(name: str, slot: Slot, message: Analysis) -> Iterator[Mention]:
    now, text = message.now, message.text
    unit = next((unit for unit in _UNITS if stem(unit) in stems(f"{name_words(name)} {slot.ask} {slot.max}")), None)
    for entity in (own for own in message.values if not own.is_loose):
        readings, span = (entity.value, *entity.alternatives), (entity.start, entity.end)
        if entity.label == slot.type:
            # 11:30 and 12:15 read as on the 24-hour clock.
            yield Mention(
                *span, readings, entity.unit, firm=slot.type == "time" and bool(re.match(r"1\d[:.]|12", entity.text))
            )
        elif entity.label == "duration" and slot.type == "number" and unit:  # "3 nights" for how many nights
            count = float(entity.value or 0) / float(find_values(f"1 {unit}", now)[0].value or 1)
            yield Mention(*span, (int(count) if count.is_integer() else count,))
        elif entity.label in ("date", "time") and slot.type == "number" and entity.text == text.strip(" .!"):
            if number := as_number(entity.text, now, message.locale.region, message.locale.language):
                yield Mention(*span, (number,))
        elif entity.label == "number" and slot.type == "money":
            yield Mention(*span, readings, guessed=True)
        elif entity.label == "number" and slot.type == "phone" and len(entity.text) >= 7 and entity.text.isdigit():
            yield Mention(*span, (entity.text,), guessed=True)
        elif entity.label == "number" and not _precedes_a_month(message, entity.end):
            spelled = {
                "time": f"at {entity.value if entity.text.isalpha() else entity.text}",
                "date": f"the {entity.value}th",
                "duration": f"{entity.value} {unit}",
            }
            # The day that is named can settle the hour, as "tonight" does.
            days = [own.text for own in message.values if own.label == "date" and slot.type == "time"]
            for other in find_values(", ".join([spelled.get(slot.type, ""), *days]), now):
                if other.label == slot.type:
                    yield Mention(*span, (other.value, *other.alternatives), guessed=True)


def _precedes_a_month(message: Analysis, end: int) -> bool:
    """As the number in "31 February" does, which is no date."""
    following = map(folded, words(message.text[end : end + 20])[:2])
    return not value_grammar(message.locale.language).months.isdisjoint(following)

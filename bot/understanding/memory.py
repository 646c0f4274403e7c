"""Finds what users say of themselves, and which of it they ask about."""

from collections.abc import Mapping

from bot import builtin
from bot.content.skills import Slot
from bot.dialogue.acts import PLAIN
from bot.dialogue.built_ins import USUAL_FACTS
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis
from nlu.tokens import words

_OWN = {  # what is remembered, as a slot
    "name": ("own name", Slot(type="person", ask="What is your own name?")),
    "home": ("own home", Slot(type="place", ask="Where do you live?")),
    "email": ("own email", Slot(type="email", ask="What is your own email address?")),
    "phone number": ("own phone", Slot(type="phone", ask="What is your own phone number?")),
}


def stated(message: Analysis, reader: SlotReader) -> dict[str, str]:
    """What the message says of its writer."""
    learned: dict[str, str] = {}
    for key, (name, slot) in _OWN.items():
        if entities := [entity for entity in message.entities if entity.label == slot.type]:
            [marks] = reader([(name, slot, "start")], message)
            for entity in entities:
                if (own := marks.of(entity.start, entity.end)) and own.mark == "value" and own.chance >= PLAIN:
                    learned.setdefault(key, str(entity.value))
    return {
        key: value.title() if key in ("name", "home") and value.islower() else value
        for key, value in learned.items()
        if len(value) <= 60
    }


def named(text: str, memory: Mapping[str, str], language: str) -> list[str]:
    """The things that a request to recall or forget names; none if it means everything."""
    spellings = {key: key for key in (*USUAL_FACTS, *memory)}
    for code in ("en", language):
        listed = builtin.phrases(code).get("facts", {})
        spellings |= {spelling: key for key, own in listed.items() for spelling in own.split("|")}
    said = f" {' '.join(words(text))} "
    found = {own: key for spelling, key in spellings.items() if (own := f" {' '.join(words(spelling))} ") in said}
    # "Email address" names no home.
    keys = {key for own, key in found.items() if not any(own != other and own in other for other in found)}
    return sorted(keys)

"""Finds what users say of themselves, and which of it they ask about."""

import re
from collections.abc import Mapping

from bot.content.skills import Slot
from bot.dialogue.acts import PLAIN
from bot.dialogue.built_ins import USUAL_FACTS
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis
from nlu.tokens import FUNCTION_WORDS, words

_OWN = {  # what is remembered, as a slot
    "name": ("own name", Slot(type="person", ask="What is your own name?")),
    "home": ("own home", Slot(type="place", ask="Where do you live?")),
    "email": ("own email", Slot(type="email", ask="What is your own email address?")),
    "phone number": ("own phone", Slot(type="phone", ask="What is your own phone number?")),
}
_STATED = re.compile(r"(?i)^(?:\w+[,!] )?my (name|favou?rite \w+|birthday|\w+'s name) is ((?:[\w'-]+ ?){1,3})[.!]?$")
_RECALL = re.compile(
    r"(?i)^(?:\w+, )?(?:(?:(?:what(?: time| day)?|when)(?:'s| is| was|s)|do you (?:know|remember)|remind me(?: of)?|tell me|say) (?:what )?my (?P<what>[\w' ]+?)(?: is| again)?"
    r"|(?P<name>who am i|do you (?:know|remember) who i am)|(?P<home>(?:do you (?:know|remember) )?where (?:do i live|i live|am i from|i'm from)))\W*$"
)
_KEYS = {
    "email address": "email",
    "e-mail": "email",
    "phone": "phone number",
    "number": "phone number",
    "address": "home",
    "city": "home",
    "location": "home",
}


def _key(what: str) -> str:
    what = what.lower().replace("favorite", "favourite").replace("color", "colour")
    return _KEYS.get(what, what)


def stated(message: Analysis, reader: SlotReader) -> dict[str, str]:
    """What the message says of its writer."""
    learned = {}
    said = _STATED.match(message.text.replace("’", "'").strip())
    if said and not {*words(said[2])} & (FUNCTION_WORDS - {"will", "may"} | {"not"}):
        learned[_key(said[1])] = said[2].strip()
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


def asked_for(text: str) -> str:
    """The key that "what's my name?" and the like ask for."""
    found = _RECALL.match(text.replace("’", "'").strip())
    if not found:
        return ""
    return _key(found["what"]) if found["what"] else str(found.lastgroup)


def named(text: str, memory: Mapping[str, str]) -> str:
    """The one thing that a request to forget names; empty if it means everything."""
    said = f" {' '.join(words(_key(text)))} "
    spellings = {key: key for key in (*USUAL_FACTS, *memory)} | _KEYS | {"live": "home"}
    keys = {key for spelling, key in spellings.items() if f" {' '.join(words(spelling))} " in said}
    if "email" in keys:  # "email address" names no home
        keys.discard("home")
    return keys.pop() if len(keys) == 1 else ""

"""Finds what users say of themselves, and which of it they ask about."""

import re
from collections.abc import Mapping

from bot.dialogue.built_ins import USUAL_FACTS
from nlu.analysis import Analysis
from nlu.tokens import FUNCTION_WORDS, words

_FIRST_PERSON = re.compile(r"(?i)\b(?:i|im|my|me|this is|we)\b")
_BEFORE = {  # the label of an entity -> what is remembered, and the words that must come before it
    "person": ("name", r"\b(?:my name(?:'s| is)|i(?:'m| am)(?: called)?|im|call me|this is)"),
    "place": (
        "home",
        r"\b(?:(?:i|we) live|(?:i'm|i am|im|we're) (?:based|living|from)|i come from|and live|and from)(?: in| near)?|\bfrom(?<=, from)",
    ),
    "email": ("email", r"\b(?:my e-?mail(?: address)? is|(?:e-?mail|reach) me (?:at|on))"),
    "phone": ("phone number", r"\b(?:my (?:phone number|phone|mobile|number) is|(?:call|reach) me (?:at|on))"),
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


def stated(analysis: Analysis) -> dict[str, str]:
    """What the message says of its writer."""
    text = analysis.text.replace("’", "'")
    if not _FIRST_PERSON.search(text) or not any(
        re.search(f"(?i){before}|^my ", text) for _, before in _BEFORE.values()
    ):
        return {}
    learned = {}
    if (said := _STATED.match(text.strip())) and not {*words(said[2])} & (FUNCTION_WORDS - {"will", "may"} | {"not"}):
        learned[_key(said[1])] = said[2].strip()
    for entity in analysis.entities:
        key, before = _BEFORE.get(entity.label, ("", ""))
        if key and len(entity.text.split()) <= 4 and re.search(rf"(?i)(?:{before}) $", text[: entity.start]):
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

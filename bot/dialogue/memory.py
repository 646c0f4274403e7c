"""What users say of themselves: learning it, recalling it, offering it and forgetting it."""

import re

from bot.answers.manners import is_abusive
from bot.content.skills import Slot
from bot.understanding.assign import role
from nlu.analysis import Analysis
from nlu.tokens import FUNCTION_WORDS, words

MAX_FACTS = 20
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
    r"(?i)^(?:\w+, )?(?:(?:what(?:'s| is| was|s)|do you (?:know|remember)|remind me(?: of)?|tell me|say) (?:what )?my (?P<what>[\w' ]+?)(?: is| again)?"
    r"|(?P<name>who am i|do you (?:know|remember) who i am)|(?P<home>(?:do you (?:know|remember) )?where (?:do i live|i live|am i from|i'm from)))\W*$"
)
_FORGET = re.compile(
    r"(?i)^(?:please |can you |could you )*(?:forget|(?:delete|erase)(?= what| everything))"
    r"(?: about)? (?:my (?P<what>[\w' ]+?)|(?P<home>where i live)|me|everything.*|all .*|what (?:i|you) .*|who i am)(?:,? please)?\W*$"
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
USUAL = ("name", "home", "email", "phone number")


def _key(what: str) -> str:
    what = what.lower().replace("favorite", "favourite").replace("color", "colour")
    return _KEYS.get(what, what)


def learn(memory: dict[str, str], analysis: Analysis) -> list[str]:
    """Stores what the message says of its writer. Returns the keys."""
    text = analysis.text.replace("’", "'")
    if not _FIRST_PERSON.search(text) or not any(
        re.search(f"(?i){before}|^my ", text) for _, before in _BEFORE.values()
    ):
        return []
    learned = {}
    if (stated := _STATED.match(text.strip())) and not {*words(stated[2])} & (
        FUNCTION_WORDS - {"will", "may"} | {"not"}
    ):
        learned[_key(stated[1])] = stated[2].strip()
    for entity in analysis.entities:
        key, before = _BEFORE.get(entity.label, ("", ""))
        if key and len(entity.text.split()) <= 4 and re.search(rf"(?i)(?:{before}) $", text[: entity.start]):
            learned.setdefault(key, str(entity.value))
    learned = {key: value for key, value in learned.items() if not is_abusive(value) and len(value) <= 60}
    for key, value in learned.items():
        if key in USUAL or len(memory) < MAX_FACTS:
            memory[key] = value.title() if key in ("name", "home") and value.islower() else value
    return list(learned)


def asked_for(text: str) -> str | None:
    """The key that "what's my name?" and the like ask for."""
    found = _RECALL.match(text.replace("’", "'").strip())
    return found and (_key(found["what"]) if found["what"] else found.lastgroup)


def forget(memory: dict[str, str], text: str) -> bool:
    """Carries out a request to forget, if the text is one."""
    found = _FORGET.match(text.replace("’", "'").strip())
    if found:
        key = _key(found["what"] or "home") if found["what"] or found["home"] else ""
        for known in [key] if key in memory or key in USUAL else list(memory):
            memory.pop(known, None)
    return bool(found)


def remembered_for(memory: dict[str, str], name: str, slot: Slot) -> str | None:
    if slot.type == "pattern":
        return memory[name] if re.fullmatch(slot.pattern, memory.get(name, "")) and name in memory else None
    if "to" in role(name, slot) or re.search(r"(?i)recipient|payee|receiver|friend|\bto\?", f"{name} {slot.ask}"):
        return None
    return memory.get(_BEFORE.get(slot.type, ("", ""))[0])

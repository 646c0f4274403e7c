"""Takes customers' details out of past conversations, before any index or model sees them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from bot.content.material import Exchange
from bot.content.prompts import HISTORY_TURNS
from bot.understanding.acts import literal_act
from nlu.analysis import Analysis
from nlu.tokens import FUNCTION_WORDS
from training.readers.dialogues import Dialogue

_STREETS = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|close|court|ct|place|pl|square|boulevard|blvd|terrace|crescent|gardens|highway|row|park|circle|hill"
_PATTERNS = {
    "card": r"\b(?:\d[ -]?){12,18}\d\b|(?<=ending )(?:in |with )?\d{4}\b",
    "address": rf"\b(?:(?:flat|apt|apartment|unit) \w+,? )?\d+[a-z]?,? (?:(?!(?:{'|'.join(FUNCTION_WORDS - {'s', 'm', 'd', 't'})}|minutes?)\b)[\w'.]+ ){{1,3}}(?:{_STREETS})\b(?-i:(?:,? [A-Z]\w+){{0,3}})"
    r"|\b[a-z]{1,2}\d[a-z\d]? ?\d(?![ap]m|st|nd|rd|th)[a-z]{2}\b",
    "number": r"#\s?\w*\d[\w-]*|\b(?=[\w-]*\d)(?=[\w-]*[a-z])(?!\d+-?[a-z]+\b|covid)[a-z\d][\w-]{4,}\b|(?<![$£€.,\d])\b\d{5,}\b"
    r"|(?:(?<=order )|(?<=number )|(?<=reference )|(?<=booking )|(?<=account )|(?<=ticket )|(?<=invoice ))(?:is |no\.? )?\d{3,}[\d-]*",
}
_INTRODUCED = re.compile(
    r"(?i:\b(?:my name is|name's|under the name|surname is)) ([^\W\d]+(?: (?!and\b|I\b)[A-Z]\w+)?)"
)
_LIVES = re.compile(r"(?i)\b(?:live (?:in|at|on)|address is|deliver(?:ed)? to|ship(?:ped)? to) $")
_MASK = re.compile(r"\[(?:name|email|phone|card|address|number)\]")
_VOCATIVE = re.compile(
    r"(?:,|(?<=^Hi)|(?<=^Hello)|(?<=^Thanks)|(?<=^Dear)|(?<=^Thank you)|(?<=^Sorry)) (?:M[rs]s?\.? )?\[name\](?=[,.!?]|$)"
    r"|^(?:M[rs]s?\.? )?\[name\][,!] "
)
# True of one customer's case at one moment, and of nobody else's.
_DONE = re.compile(
    r"(?i)\b(?:i|we)(?:['’]ve| have| just| already| now| successfully)* (?:\w+ed(?<!need)|sent|made|put|set|found|paid|bought|got)\b|\b(?:i|we)(?:['’]ll| will) \w+"
    r"|\b(?:has|have)(?: now| just| already| successfully)? been (?:successfully )?(?:\w+ed|sent|made|set|paid|bought)\b|\b(?:all set|all done|successful\w*)\b|^done\b"
    r"|\byour\b[^.?!]{0,40}\b(?:is|are|was|were|has|have)(?: now)? (?:\w+ed|on (?:its|the) way|ready|complete|sent|made|due|\W?\d)"
)


def _details(text: str, role: str) -> Iterator[tuple[str, str]]:
    for entity in Analysis(text, datetime.now(UTC)).entities:
        if entity.label in ("email", "phone"):
            yield entity.text, entity.label
        elif entity.label == "person" and literal_act(entity.text, "en") != "greet":  # as "Hiya" can be taken
            yield from ((part, "name") for part in (entity.text, *entity.text.split()) if len(part) > 1)
        elif entity.label == "place" and role == "user" and _LIVES.search(text[: entity.start]):
            yield entity.text, "address"
    yield from ((part, "name") for name in _INTRODUCED.findall(text) for part in (name, *name.split()))
    for kind, pattern in _PATTERNS.items():
        yield from ((found, kind) for found in re.findall(pattern, text, re.IGNORECASE))


def masked(dialogue: Dialogue) -> Dialogue:
    """A detail that is recognised anywhere in a conversation is masked all through it."""
    details = {
        text.lower(): kind
        for role, said in dialogue
        for text, kind in _details(said, role)
        if text.lower() not in FUNCTION_WORDS - {"may", "will"}
    }
    if not details:
        return dialogue
    pattern = re.compile(
        "|".join(rf"(?<!\w){re.escape(text)}(?!\w)" for text in sorted(details, key=len, reverse=True)), re.IGNORECASE
    )
    return [
        (role, pattern.sub(lambda found: f"[{details.get(found[0].lower(), 'name')}]", said)) for role, said in dialogue
    ]


def exchanges(dialogue: Dialogue) -> Iterator[Exchange]:
    """The masked turns whose replies would be right to say to someone else."""
    history: list[tuple[str, str]] = []
    message = ""
    for role, said in masked(dialogue):
        if role == "user":
            message = f"{message} {said}".strip()
        elif message:
            reply = _VOCATIVE.sub("", said)
            reply = reply if reply == said else reply[:1].upper() + reply[1:]
            if not _MASK.search(reply) and not _DONE.search(reply):
                yield Exchange(history=history[-HISTORY_TURNS:], message=message, reply=reply)
            history.append((message, reply))
            message = ""

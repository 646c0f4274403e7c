"""Takes customers' details out of past conversations, before any index or model sees them."""

import functools
import ipaddress
import re
from collections.abc import Container, Iterator, Sequence
from datetime import UTC, datetime

from nlu.analysis import Analysis
from nlu.tokens import FUNCTION_WORDS

Dialogue = list[tuple[str, str]]  # "user" or "bot", and what they said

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
MASK = re.compile(r"\[(?:name|email|phone|card|address|number)\]")
_VOCATIVE = re.compile(
    r"(?:,|(?<=^Hi)|(?<=^Hello)|(?<=^Thanks)|(?<=^Dear)|(?<=^Thank you)|(?<=^Sorry)) (?:M[rs]s?\.? )?\[name\](?=[,.!?]|$)"
    r"|^(?:M[rs]s?\.? )?\[name\][,!] "
)


@functools.lru_cache(20_000)  # agents repeat themselves
def _details(text: str, role: str) -> list[tuple[str, str]]:
    return list(_found_in(text, role))


def _found_in(text: str, role: str) -> Iterator[tuple[str, str]]:
    for entity in Analysis(text, datetime.now(UTC)).entities:
        if entity.label in ("email", "phone") and not _is_a_local_address(entity.text):
            yield entity.text, entity.label
        elif entity.label == "person":
            yield from ((part, "name") for part in (entity.text, *entity.text.split()) if len(part) > 1)
        elif entity.label == "place" and role == "user" and _LIVES.search(text[: entity.start]):
            yield entity.text, "address"
    yield from ((part, "name") for name in _INTRODUCED.findall(text) for part in (name, *name.split()))
    for kind, pattern in _PATTERNS.items():
        yield from ((found, kind) for found in re.findall(pattern, text, re.IGNORECASE))


def _is_a_local_address(text: str) -> bool:
    """192.168.1.1 reads as a phone number, and is every customer's router."""
    try:
        return ipaddress.ip_address(text).is_private
    except ValueError:
        return False


def masked(dialogue: Dialogue, speakers: Sequence[str] = ("user", "bot"), greetings: Container[str] = ()) -> Dialogue:
    """A detail that is recognised in any turn of these speakers is masked all through the conversation."""
    details = {
        text.lower(): kind
        for role, said in dialogue
        if role in speakers
        for text, kind in _details(said, role)
        if text.lower() not in FUNCTION_WORDS - {"may", "will"} and text.lower() not in greetings
    }
    if not details:
        return dialogue
    pattern = re.compile(
        "|".join(rf"(?<!\w){re.escape(text)}(?!\w)" for text in sorted(details, key=len, reverse=True)), re.IGNORECASE
    )
    return [
        (role, pattern.sub(lambda found: f"[{details.get(found[0].lower(), 'name')}]", said)) for role, said in dialogue
    ]


def without_address(reply: str) -> str:
    """ "Sorry, [name]." can be said to anyone as "Sorry."."""
    bare = _VOCATIVE.sub("", reply)
    return reply if bare == reply else bare[:1].upper() + bare[1:]


def details_in(text: str) -> list[str]:
    """What may be personal in a customer's message."""
    return [found for found, _ in _found_in(text, "user")]

"""WhatsApp's text export, as iPhones and Android phones write it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE = re.compile(
    r"\[?(?P<day>\d{1,4}[./-]\d{1,2}[./-]\d{1,4}),? \d{1,2}[:.]\d\d(?:[:.]\d\d)?(?:\s?[apAP]\.?\s?[mM]\.?)?(?:\]| -) "
    r"(?:(?P<speaker>[^:]{1,60}): )?(?P<text>.*)"
)
_NOTICE = "\u200e"  # iPhones put it before whatever the speaker did not type
_NOT_SAID = re.compile(r"<[^<>]+>|This message was deleted\.?|You deleted this message\.?|null|.* \(file attached\)")
_EDITED = re.compile(r"\s*\u200e?<This message was edited>$")


class Message(NamedTuple):
    line: int
    day: str
    speaker: str
    text: str


def is_export(text: str) -> bool:
    return bool(_LINE.match(text.lstrip().lstrip(_NOTICE)))


def messages(text: str) -> Iterator[Message]:
    found: list[Message] = []
    for number, line in enumerate(text.split("\n"), 1):
        if opening := _LINE.match(line.lstrip(_NOTICE)):
            speaker = (opening["speaker"] or "").strip("\u202a\u202c\u200e~\u202f ")
            found.append(Message(number, opening["day"], speaker, opening["text"]))
        elif found:
            found[-1] = found[-1]._replace(text=f"{found[-1].text}\n{line}")
    for message in found:
        said = _EDITED.sub("", message.text.strip())
        if message.speaker and not said.startswith(_NOTICE) and not _NOT_SAID.fullmatch(said):
            yield message._replace(text=said)

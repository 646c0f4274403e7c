"""Conversation tests, written as transcripts."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urljoin

import httpx

from bot.content import flows
from bot.content.skills import Slot
from bot.dialogue.plans import Outcome
from bot.dialogue.state import Reply
from bot.http import http_client
from bot.runtime.conversation import Conversation
from models.errors import ChinwagError

_LINE = re.compile(r"(?i)\s*(user|bot|not|check|now|action|fill|needs)\s*:\s*(.*)")
_SAMPLES = {
    "yes_no": ["yes"], "number": ["2", "1", "10", "100"], "money": ["10", "1", "100"], "date": ["tomorrow", "yesterday"],
    "time": ["12:00", "19:00"], "duration": ["1 hour"], "email": ["ann@example.com"], "phone": ["+44 20 7946 0018"],
    "person": ["Ann Lee"], "place": ["Leeds", "York"], "text": ["Example"],
}  # fmt: skip
_FIELDS = ("source", "writer", "skill", "asking")


@dataclass
class Transcript:
    file: str
    title: str
    lines: list[tuple[int, str, str]] = field(default_factory=list)  # number, kind and text


def read_transcripts(text: str, file: str) -> list[Transcript]:
    """A # heading begins a new conversation."""
    found = [Transcript(file, "")]
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip().startswith("#"):
            found.append(Transcript(file, line.strip("# \t")))
        elif parsed := _LINE.match(line):
            kind, said = parsed[1].lower(), parsed[2].strip()
            if kind not in ("user", "now", "action", "needs") and not any(
                before == "user" for _, before, _ in found[-1].lines
            ):
                raise ChinwagError(f"{file}, line {number}: put a `User:` line before this one.")
            read, example = _READERS.get(kind, (str, ""))
            try:
                read(said)
            except ValueError as error:
                raise ChinwagError(f"{file}, line {number}: write it like `{example}`.") from error
            found[-1].lines.append((number, kind, said))
        elif line.strip():
            raise ChinwagError(
                f"{file}, line {number}: start the line with User:, Bot:, Not:, Check:, Fill:, Now:, Needs: or Action:, or # for a title."
            )
    return [transcript for transcript in found if transcript.lines]


def _checks(text: str) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in shlex.split(text))


_READERS: dict[str, tuple[Callable[[str], object], str]] = {
    "check": (_checks, "Check: source=faq people=4"),
    "fill": (_checks, "Fill: name=Ann"),
    "now": (datetime.fromisoformat, "Now: 2027-03-01 14:00"),
    "action": (Outcome.model_validate_json, 'Action: {"text": "Done."}'),
}


def _objections(kind: str, expected: str, reply: Reply) -> Iterator[str]:
    contained = " ".join(expected.casefold().split()) in " ".join(reply.text.casefold().split())
    if kind in ("bot", "not") and contained != (kind == "bot"):
        yield f"expected {'no ' * contained}“{expected}”"
    for key, wanted in _checks(expected).items() if kind == "check" else ():
        is_field = key in _FIELDS or (key == "sure" and key not in reply.slots and wanted != "-")
        value = getattr(reply, key) if is_field else reply.slots.get(key, "-")
        if is_field and value is None:
            value = "-"
        actual = (
            {None: "any", True: "yes", False: "no"}[value] if value is None or isinstance(value, bool) else str(value)
        )
        if actual != wanted:
            yield f"expected {key}={wanted}, not {actual}"


async def _absent_server(conversation: Conversation) -> str | None:
    url = conversation.assistant.settings.actions.rasa_url
    try:
        await http_client().get(urljoin(url, "health"), timeout=5)
    except httpx.HTTPError:
        return url
    return None


def _open_slot(conversation: Conversation) -> Slot | None:
    run = conversation.state.forms[-1] if conversation.state.forms else None
    skill = conversation.assistant.knowledge.skills[run.skill] if run else None
    if not run or not skill or flows.expecting(skill):
        return None
    return skill.slots.get(run.asking or "", Slot(type="yes_no", ask="?"))


async def _filled(conversation: Conversation, reply: Reply, given: dict[str, str]) -> Reply:
    """Answers the running form to its end, trying other values for a slot that is asked for again."""
    tries: Counter[str] = Counter()
    while (slot := _open_slot(conversation)) and reply.asking:
        answers = [
            *filter(None, [given.get(reply.asking)]),
            *_SAMPLES.get(slot.type, ()),
            *slot.choices,
            *reply.buttons,
        ]
        if tries[reply.asking] >= min(len(answers), 12):
            break
        tries.update([reply.asking])
        reply = await conversation.say(answers[tries[reply.asking] - 1])
    return reply


async def first_failure(transcript: Transcript, conversation: Conversation) -> str | None:
    said, reply = "", Reply(text="", source="error")
    for number, kind, text in transcript.lines:
        if kind == "now":
            moment = datetime.fromisoformat(text)
            conversation.clock = (
                moment if moment.tzinfo else moment.replace(tzinfo=conversation.assistant.timezone).astimezone(UTC)
            ).astimezone
        elif kind == "action":
            conversation.pretended = conversation.pretended and Outcome.model_validate_json(text)
        elif kind == "user":
            said, reply = text, await conversation.say(text)
            conversation.pretended = conversation.pretended and Outcome()
        elif kind == "needs" and (away := await _absent_server(conversation)):
            return f"{transcript.file}, line {number}: the action server at {away} does not answer. Start it."
        elif kind == "fill":
            reply = await _filled(conversation, reply, _checks(text))
            if reply.source == "error" or _open_slot(conversation):
                return f"{transcript.file}, line {number}: the form did not reach its end. The bot said “{reply.text}”"
        elif objections := list(_objections(kind, text, reply)):
            return f"{transcript.file}, line {number}: {'; '.join(objections)}. To “{said}” the bot said “{reply.text}”"
    return None

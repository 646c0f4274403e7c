"""What a person needs to know of a conversation: who, what they want, values, mood, and what went unanswered."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel

from bot.answers.summaries import central
from bot.dialogue.acts import COURTESIES
from bot.dialogue.events import Event, ReplyEvent, UserEvent
from bot.dialogue.state import Reply
from bot.understanding import acts, memory
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis
from nlu.tokens import content_words
from nlu.types import Value

MOST_WANTS, MOST_UNANSWERED, MOST_READ = 3, 5, 400
_DECLINED = re.compile(r"(?i)\b(?:(?:don't|do not) know|not sure|(?:can't|cannot|unable to) (?:help|answer|find))\b")


class Said(NamedTuple):
    text: str
    reply: Reply | None


class Facts(BaseModel):
    who: dict[str, str]
    wants: list[str]  # in the customer's own words
    slots: dict[str, dict[str, Value]]  # of each form; `mentioned` holds the values in a plain transcript
    outcomes: dict[str, str] = {}  # of each form: done, cancelled, failed or left open
    mood: str
    unanswered: list[str]

    def summary(self) -> str:
        """Quotes and values only, so nothing in it is made up."""
        name = self.who.get("name", "The customer")
        details = ", ".join(value for key, value in self.who.items() if key != "name")
        wrote = f"wrote {_quoted(self.wants)}" if self.wants else "has not said what they want"
        parts = [f"{name} ({details}) {wrote}." if details else f"{name} {wrote}."]
        for form, slots in ((own, self.slots.get(own, {})) for own in self.slots | self.outcomes):
            values = ", ".join(f"{slot} {value}" for slot, value in slots.items() if value is not None)
            outcome = f" ({self.outcomes[form]})" if form in self.outcomes else ""
            if values or outcome:
                parts.append(f"{form.replace('_', ' ').capitalize()}{outcome}{': ' if values else ''}{values}.")
        if self.unanswered:
            parts.append(f"Not answered: {_quoted(self.unanswered)}.")
        return " ".join([*parts, f"Mood: {self.mood}."])


def _quoted(texts: Sequence[str]) -> str:
    return "; ".join(f"“{text}”" for text in texts)


def from_events(events: Iterable[Event]) -> list[Said]:
    said: dict[str, Said] = {}
    for event in events:
        if isinstance(event, UserEvent):
            said[event.id] = Said(event.text, None)
        elif isinstance(event, ReplyEvent) and event.to in said:
            said[event.to] = Said(said[event.to].text, event)
    return list(said.values())


def from_transcript(turns: Sequence[tuple[str, str]]) -> list[Said]:
    """It has only the words, so they must say whether a message was answered."""
    said, reply = [], None
    for role, text in reversed(turns):
        if role == "user":
            said.append(Said(text, reply))
        else:
            reply = Reply(text=text, source="unknown" if _DECLINED.search(text.replace("’", "'")) else "human")
    return said[::-1]


def facts_of(conversation: Sequence[Said], known: Mapping[str, str] | None = None) -> Facts:
    """`known` is what the bot remembers of the customer, which leaves out what it was told to forget."""
    read = [*conversation[: MOST_READ // 4], *conversation[MOST_READ // 4 :][-MOST_READ * 3 // 4 :]]
    analyses = [Analysis(turn.text[:1000], datetime.now(UTC)) for turn in read]
    who, slots = dict(known or {}), _slots(conversation)
    is_plain = not any(turn.reply and turn.reply.source not in ("human", "unknown") for turn in conversation)
    for analysis in analyses if known is None else ():
        who |= memory.stated(analysis, SlotReader(is_multilingual=False))
        for entity in analysis.entities if is_plain else ():
            if entity.text not in who.values() and len(slots.setdefault("mentioned", {})) < 12:
                same = sum(key.startswith(entity.label) for key in slots["mentioned"])
                if entity.text not in slots["mentioned"].values():
                    slots["mentioned"][f"{entity.label} {same + 1}:" if same else entity.label] = entity.text
    asking = [None, *(turn.reply.asking if turn.reply else None for turn in read)]
    requests = [turn for turn, asked in zip(read, asking, strict=False) if _is_request(turn, asked)]
    wants = list(dict.fromkeys(_clipped(turn.text) for turn in requests))
    missed = [
        t.text for t in conversation if _is_request(t, None) and (not t.reply or t.reply.source in ("unknown", "error"))
    ]
    moods = [analysis.sentiment.label for analysis in analyses[-6:]]
    return Facts(
        who=who,
        wants=[wants[at] for at in central(wants, MOST_WANTS)],
        slots=slots,
        mood=next((mood for mood in reversed(moods) if mood != "neutral"), "neutral"),
        unanswered=list(dict.fromkeys(map(_clipped, missed)))[-MOST_UNANSWERED:],
    )


def _slots(conversation: Sequence[Said]) -> dict[str, dict[str, Value]]:
    replies = (turn.reply for turn in conversation if turn.reply)
    return {reply.skill: reply.slots for reply in replies if reply.skill and reply.slots}


def _is_request(turn: Said, asked: str | None) -> bool:
    """Not a greeting, small talk or the answer to a form's question."""
    if asked and "?" not in turn.text:
        return False
    courtesy = turn.reply and (
        turn.reply.source == "chat"
        or turn.reply.skill in (*COURTESIES, "bot_identity", "help", "nice_to_meet", "noted")
    )
    return not courtesy and bool(content_words(turn.text)) and not acts.literal_act(turn.text, "en")


def _clipped(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 200 else text[:200].rpartition(" ")[0] + "…"

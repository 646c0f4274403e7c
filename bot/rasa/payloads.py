"""Buttons that stand for another text, Rasa's `/intent{"slot": value}` included."""

import json
import re
from contextlib import suppress
from typing import Any

from bot.dialogue.evidence import Command
from bot.dialogue.state import State
from bot.retrieval.knowledge import Knowledge

_PAYLOAD = re.compile(r"/([\w/.-]+)\s*(\{.*\})?'?", re.DOTALL)
REST = "rest"  # the channel
_ANSWERS = {"affirm": "yes", "deny": "no"}


def parse(payload: str) -> tuple[str, dict[str, Any]] | None:
    """A Rasa payload's intent and entities."""
    if found := _PAYLOAD.fullmatch(payload.strip()):
        with suppress(ValueError, RecursionError):
            entities = json.loads(
                found[2][1:-1] if (found[2] or "").startswith("{{") else found[2] or "{}"
            )  # templates double them
            return found[1], entities
    return None


def pressed(state: State, text: str, knowledge: Knowledge) -> tuple[str, Command | None]:
    """What the message stands for. A payload counts only if the last reply offered it, or the API key came with it."""
    offered, state.payloads = state.payloads, {}
    payload = offered.get(text.strip()) or (text if text in offered.values() else None)
    if payload is None and state.tracker.channel == REST and parse(text):
        payload = text
    if payload is None:
        is_forged = knowledge.content.rasa_domain and _PAYLOAD.fullmatch(text.strip())
        return ("" if is_forged else text), None
    if not (parsed := parse(payload)):
        return payload, None
    intent, given = parsed
    entities = {name: {"True": "yes", "False": "no"}.get(str(value), str(value)) for name, value in given.items()}
    state.tracker.pressed = [
        {"entity": name, "value": value, "start": 0, "end": len(text)} for name, value in given.items()
    ]
    running = knowledge.skills.get(state.forms[-1].skill) if state.forms else None
    if intent in _ANSWERS and intent not in knowledge.skills:
        return _ANSWERS[intent], None
    if (
        running
        and len(entities) == 1
        and (asking := state.forms[-1].asking) in running.slots
        and (intent == "inform" or intent not in knowledge.skills)
    ):
        entities = {
            name if name in running.slots else str(asking): value for name, value in entities.items()
        }  # an entity named otherwise
    skill = running if running and entities.keys() & running.slots.keys() else knowledge.skills.get(intent)
    command = (
        Command(skill, {name: value for name, value in entities.items() if name in skill.slots}) if skill else None
    )
    return next((title for title, own in offered.items() if own == payload), text), command

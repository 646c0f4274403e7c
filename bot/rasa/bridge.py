"""Runs an imported project's responses, and its custom actions on its own action server."""

import re
import secrets
from collections.abc import Iterator
from typing import Any

from bot.content.skills import Skill, Slot
from bot.content.wording import fill
from bot.dialogue.state import Reply, State, Tracker
from bot.http import http_client
from bot.understanding import choices
from nlu.analysis import Analysis
from nlu.types import Intent

Json = dict[str, Any]
# Our labels, under the names that Duckling and spaCy give them.
ENTITY_NAMES = {
    "number": "number", "money": "amount-of-money", "date": "time", "time": "time", "duration": "duration",
    "email": "email", "phone": "phone-number", "person": "PERSON", "place": "GPE", "organization": "ORG",
}  # fmt: skip


def rendered(response: Json, slots: Json) -> tuple[str, dict[str, str]]:
    """A response's text and buttons."""
    text = "\n".join(filter(None, (fill(response.get("text") or "", slots), response.get("image"))))
    return text, {
        fill(str(b["title"]), slots): fill(str(b.get("payload", b["title"])), slots)
        for b in response.get("buttons") or ()
    }


def variation(responses: Json, name: str, slots: Json) -> Json:
    """The first whose conditions hold, else the first that has none."""
    options = [option for option in responses.get(name, ()) if not option.get("channel")]
    fitting = [o for o in options if all(slots.get(c["name"]) == c["value"] for c in o.get("condition", ()))]
    found: Json = max(fitting, key=lambda option: "condition" in option, default={})
    return found


class RasaBridge:
    def __init__(self, domain: Json, url: str) -> None:
        self._domain, self._url = {key: value for key, value in domain.items() if key != "chinwag"}, url
        learned = domain["chinwag"]
        self._lexicons = {
            name: Slot(type="choice", choices=values, ask="?") for name, values in learned["values"].items()
        }
        self._patterns: dict[str, str] = learned["patterns"]
        self._initial = {name: slot.get("initial_value") for name, slot in domain["slots"].items()}

    def heard(self, state: State, message: Analysis, found: Intent | None) -> None:
        tracker = state.tracker
        tracker.sender = tracker.sender or secrets.token_hex(16)
        tracker.slots = {name: value for name, value in self._initial.items() if value is not None} | tracker.slots
        intent, entities = (
            vars(found) if found else {"name": "nlu_fallback", "confidence": 1},
            list(self._entities(message)),
        )
        parsed = {"text": message.text, "intent": intent, "entities": entities, "intent_ranking": [intent]}
        events: list[Json] = [
            {"event": "action", "name": "action_listen"},
            {"event": "user", "text": message.text, "parse_data": parsed},
        ]
        for name, slot in self._domain["slots"].items():
            wanted = {
                m.get("entity")
                for m in slot.get("mappings", ())
                if m["type"] == "from_entity" and not m.get("conditions")
            }
            events += [_set(name, entity["value"]) for entity in entities if entity["entity"] in wanted][-1:]
        state.tracker.apply(events)

    def said(self, state: State, reply: Reply) -> None:
        state.tracker.apply([{"event": "bot", "text": reply.text}])

    async def validate(self, skill: Skill, state: State) -> Json:
        assert skill.rasa
        run, tracker = state.forms[-1], state.tracker.model_copy(deep=True)
        # The SDK validates the slots that were set after the last action.
        changed = {name: value for name, value in run.slots.items() if value != (run.validated or {}).get(name)}
        events = [_set(name, value) for name, value in skill.rasa.slots.items()] + [
            _set(name, None) for name in skill.slots if name not in run.slots
        ]
        events += [
            _set("requested_slot", run.asking),
            {"event": "action", "name": skill.rasa.form},
            *(_set(*item) for item in changed.items()),
        ]
        tracker.apply(events)
        answer = await self._call(skill.rasa.validator, tracker, skill.rasa.form)
        values = {event["name"]: event["value"] for event in answer["events"] if event["event"] == "slot"}
        plain = {name: value for name, value in values.items() if not isinstance(value, list | dict)}
        return self._spoken(answer["responses"], tracker.slots | values) | {
            "slots": plain,
            "events": events + answer["events"],
        }

    async def run(self, skill: Skill, state: State) -> Json:
        assert skill.rasa
        tracker, responses, queue = state.tracker.model_copy(deep=True), [], list(skill.rasa.actions)
        events = [_set(name, value) for name, value in (skill.rasa.slots | state.forms[-1].slots).items()]
        tracker.apply(events)
        while queue:
            name = queue.pop(0)
            custom = name in self._domain["actions"] and name not in self._domain["responses"]
            answer = await self._call(name, tracker) if custom else {"events": [], "responses": [{"response": name}]}
            events += (new := [{"event": "action", "name": name}, *answer["events"]])
            tracker.apply(new)
            responses.append(self._spoken(answer["responses"], tracker.slots))
            queue[:0] = [event["name"] for event in new if event["event"] == "followup" and len(responses) < 10]
        text = "\n\n".join(response["text"] for response in responses if response["text"])
        return {
            "text": text,
            "buttons": {t: p for response in responses for t, p in response["buttons"].items()},
            "events": events,
        }

    async def _call(self, action: str, tracker: Tracker, form: str = "") -> Json:
        latest = next(event["parse_data"] for event in reversed(tracker.events) if event["event"] == "user")
        current = {
            "sender_id": tracker.sender,
            "slots": dict.fromkeys(self._initial) | tracker.slots,
            "latest_message": latest,
            "events": tracker.events,
            "paused": False,
            "followup_action": None,
            "active_loop": {"name": form} if form else {},
            "latest_action_name": next(
                event["name"] for event in reversed(tracker.events) if event["event"] == "action"
            ),
        }
        body = {
            "next_action": action,
            "sender_id": tracker.sender,
            "tracker": current,
            "domain": self._domain,
            "version": "3.6.0",
        }
        answer: Json = (await http_client().post(self._url, json=body)).raise_for_status().json()
        return answer

    def _spoken(self, responses: list[Json], slots: Json) -> Json:
        parts = []
        for response in responses:
            named = variation(self._domain["responses"], response.get("response") or "", slots)
            parts.append(
                rendered(
                    named | {key: value for key, value in response.items() if value}, slots | response if named else {}
                )
            )
        return {
            "text": "\n\n".join(text for text, _ in parts if text),
            "buttons": {t: p for _, own in parts for t, p in own.items()},
        }

    def _entities(self, message: Analysis) -> Iterator[Json]:
        def entity(name: str, start: int, end: int, value: Any, **more: Any) -> Json:
            return {"entity": name, "start": start, "end": end, "text": message.text[start:end], "value": value, **more}

        for found in message.entities:
            value, unit = found.value, {"USD": "$", "GBP": "£"}.get(found.unit or "", found.unit)
            details: Json = {"type": "value", "unit": unit}
            if found.label in ("date", "time"):
                moment = f"{value}T00:00" if found.label == "date" else f"{message.now.date()}T{value}"
                value, details = (
                    f"{moment}:00.000{message.now.isoformat()[-6:]}",
                    {"type": "value", "grain": "day" if found.label == "date" else "minute"},
                )
            yield entity(
                ENTITY_NAMES[found.label], found.start, found.end, value, additional_info=details | {"value": value}
            )
        for name, lexicon in self._lexicons.items():
            yield from (entity(name, *found) for found in choices.named(lexicon, message))
        for name, pattern in self._patterns.items():
            yield from (entity(name, *found.span(), found[0]) for found in re.finditer(pattern, message.text[:500]))


def _set(name: str, value: Any) -> Json:
    return {"event": "slot", "name": name, "value": value}

"""Keeps an imported project's tracker, and runs its responses and its custom actions on its own action server."""

import logging
import secrets
from collections.abc import Sequence
from typing import Any

from bot.content.skills import Skill
from bot.dialogue.evidence import Evidence
from bot.dialogue.state import FORM_SLOTS, Reply, State, Tracker
from bot.http import http_client
from bot.rasa import responses
from bot.rasa.entities import OwnEntities, listed, mapped_value, stock_entities
from bot.rasa.responses import Json
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis
from nlu.types import Intent

BUILT_IN_ACTIONS = {
    "action_restart": [{"event": "restart"}],
    "action_deactivate_loop": [],
    "action_default_fallback": [],
}
_SESSION_START = "action_session_start"
_MOST_ACTIONS = 20  # in a turn, follow-ups included


class RasaBridge:
    def __init__(self, domain: Json, url: str, reader: SlotReader) -> None:
        self._domain, self.url = {key: value for key, value in domain.items() if key != "chinwag"}, url
        self._own_entities = OwnEntities(domain["chinwag"], reader)
        self._slots: Json = domain["slots"]
        self._initial = {name: slot.get("initial_value") for name, slot in self._slots.items()}
        self._custom = {name for name in domain["actions"] if name not in domain["responses"]}
        mappings = [mapping for slot in self._slots.values() for mapping in slot.get("mappings", ())]
        extracting = [*(mapping.get("action") for mapping in mappings), "action_validate_slot_mappings"]
        self._extractors = [name for name in dict.fromkeys(extracting) if name in self._custom]

    def entities(self, message: Analysis, intent: str) -> list[Json]:
        own = self._own_entities(message, intent)
        taken = {(entity["entity"], entity["start"]) for entity in own if "role" in entity}
        stock = [entity for entity in stock_entities(message) if (entity["entity"], entity["start"]) not in taken]
        taken = {(entity["entity"], entity["start"]) for entity in stock}
        return stock + [entity for entity in own if (entity["entity"], entity["start"]) not in taken]

    async def begin(self, state: State, text: str) -> tuple[State, Reply | None]:
        """Starts a session where one is due. The reply is None unless the message only asked for that."""
        import httpx

        tracker, command = state.tracker, text.strip()
        is_command = command in ("/restart", "/session_start")
        if tracker.events and not is_command:
            return state, None
        kept = tracker.slots if command != "/restart" else {}
        tracker = Tracker(
            sender=tracker.sender or secrets.token_hex(16), channel=tracker.channel, metadata=tracker.metadata
        )
        tracker.slots = {name: value for name, value in self._initial.items() if value is not None} | kept
        tracker.apply([{"event": "action", "name": _SESSION_START}, {"event": "session_started"}])
        wanted = ["action_restart", _SESSION_START] if command == "/restart" else [_SESSION_START]
        said = {"text": ""}
        try:
            said = await self._run_each([name for name in wanted if name in self._custom], tracker)
        except (httpx.HTTPError, ValueError, KeyError) as error:
            logging.getLogger("chinwag").error("%s failed with %s", _SESSION_START, type(error).__name__)
        if is_command:
            return State(language=state.language, tracker=tracker), Reply(
                text=said["text"], source="skill", skill="restarted"
            )
        return state.model_copy(update={"tracker": tracker, "unsaid": [said["text"]]}), None

    def heard(self, state: State, message: Analysis, evidence: Evidence) -> None:
        tracker, running = state.tracker, state.forms[-1] if state.forms else None
        answer = {True: "affirm", False: "deny", None: None}[evidence.heard.acts.answer]
        found = evidence.intent or Intent(answer or ("inform" if running else "nlu_fallback"), 1.0)
        intent = vars(found)
        entities = tracker.pressed or self.entities(message, found.name)
        parsed = {"text": message.text, "intent": intent, "entities": entities, "intent_ranking": [intent]}
        said = {"event": "user", "text": message.text, "parse_data": parsed, "metadata": tracker.metadata}
        values = {name: mapped_value(slot, parsed) for name, slot in self._slots.items()}
        tracker.apply(
            [
                {"event": "action", "name": "action_listen"},
                said | {"input_channel": tracker.channel or None},
                *(_set(name, value) for name, value in values.items() if value is not None),
            ]
        )

    def said(self, state: State, reply: Reply) -> None:
        state.tracker.apply([{"event": "bot", "text": reply.text}])

    async def validate(self, skill: Skill, state: State) -> Json:
        """A form's turn in Rasa: the new values go to its validator, and the next question may come from an action."""
        assert skill.rasa
        link, run, tracker = skill.rasa, state.forms[-1], state.tracker.model_copy(deep=True)
        theirs = {name: link.names.get(name, name) for name in skill.slots}
        extracted = await self._run_each(self._extractors, tracker)
        changed = {
            name: value
            for name, value in run.slots.items()
            if name in theirs and value != (run.validated or {}).get(name)
        }
        given = {theirs[name]: self._as_rasa_has_it(theirs[name], value, tracker) for name, value in changed.items()}
        given = (self._already_known(skill, tracker) if run.validated is None else {}) | given
        given |= {name: value for name, value in _slots_set(extracted["events"]).items() if value is not None}
        # The SDK validates the slots that were set after the last action.
        events = [_set(own, None) for name, own in theirs.items() if name not in run.slots]
        events += [_set("requested_slot", theirs.get(run.asking or "")), {"event": "active_loop", "name": link.form}]
        events += [{"event": "action", "name": link.form}, *(_set(*item) for item in given.items())]
        tracker.apply(events)
        answer = (
            await self._call(link.validator, tracker, link.form) if link.validator else {"events": [], "responses": []}
        )
        tracker.apply(answer["events"])
        values = given | _slots_set(answer["events"])
        ours = {own: name for name, own in theirs.items()}
        slots = {ours.get(name, name): _plain(value) for name, value in values.items()}
        if slots.get("requested_slot"):
            slots["requested_slot"] = ours.get(slots["requested_slot"], slots["requested_slot"])
        empty = (name for name in theirs if (run.slots | slots).get(name) is None and name not in link.on_request)
        wanted = slots.get("requested_slot", next(empty, None))
        asked = await self._question(link.form, theirs[wanted], tracker) if wanted in theirs else None
        return self._spoken(answer["responses"], tracker) | {
            "slots": slots,
            "events": [*events, *answer["events"], *(asked["events"] if asked else ()), _used(list(theirs.values()))],
            "questions": {wanted: (asked["text"], asked["buttons"])} if asked else {},
        }

    async def run(self, skill: Skill, state: State) -> Json:
        assert skill.rasa
        link, tracker = skill.rasa, state.tracker.model_copy(deep=True)
        events = [_set(name, value) for name, value in link.slots.items()]
        events += [_set("requested_slot", None), {"event": "active_loop", "name": None}] if link.form else []
        tracker.apply(events)
        done = await self._run_each([*([] if link.form else self._extractors), *link.actions], tracker)
        return done | {"events": events + done["events"]}

    def _already_known(self, skill: Skill, tracker: Tracker) -> Json:
        """Values from before the form began, but not from an earlier run of a form, and never a yes."""
        assert skill.rasa
        found = dict(skill.rasa.slots)
        for name, slot in skill.slots.items():
            name = skill.rasa.names.get(name, name)
            value = mapped_value(self._slots.get(name, {}), _latest(tracker), skill.rasa.form)
            is_agreed_to = slot.type == "yes_no" and self._has_intent_mapping(name)  # a stray yes has set it
            if value is None and name not in tracker.used and not is_agreed_to:
                value = tracker.slots.get(name)
            if value is not None and not (slot.type == "yes_no" and _latest(tracker)["intent"]["name"] == "affirm"):
                found[name] = value
        return found

    def _has_intent_mapping(self, slot: str) -> bool:
        return any(own["type"] == "from_intent" for own in self._slots.get(slot, {}).get("mappings", ()))

    def _as_rasa_has_it(self, name: str, value: Any, tracker: Tracker) -> Any:
        slot, parsed = self._slots.get(name, {}), _latest(tracker)
        mappings = slot.get("mappings", ())
        if isinstance(value, bool):  # a yes or a no stands for whatever its intent is mapped to
            intent = "affirm" if value else "deny"
            return next(
                (
                    own["value"]
                    for own in mappings
                    if own["type"] == "from_intent" and intent in listed(own.get("intent"))
                ),
                value,
            )
        named = {own.get("entity") for own in mappings}
        found = [entity["value"] for entity in parsed["entities"] if entity["entity"] in named]
        if slot.get("type") == "list":
            return found or [value]
        if found and value == parsed["text"].strip():  # it was taken whole, as "last month" is
            return found[-1]
        return self._own_entities.canonical(value)

    async def _question(self, form: str, slot: str, tracker: Tracker) -> Json | None:
        """From an action, or from a response that depends on slots or the channel."""
        for name in (f"{kind}_ask_{own}" for own in (f"{form}_{slot}", slot) for kind in ("action", "utter")):
            varies = any({"condition", "channel"} & own.keys() for own in self._domain["responses"].get(name, ()))
            if name in self._custom or varies:
                tracker.apply([_set("requested_slot", slot)])
                return await self._run_each([name], tracker, form)
            if name in self._domain["responses"]:
                break
        return None

    async def _run_each(self, actions: Sequence[str], tracker: Tracker, form: str = "") -> Json:
        """What they say and do, follow-ups included. The tracker follows along."""
        queue, said, events = list(actions), self._spoken([], tracker), []
        for _ in range(_MOST_ACTIONS):
            if not queue or queue[0] in self._domain["forms"]:
                break
            name = queue.pop(0)
            response = "utter_default" if name == "action_default_fallback" else name
            answer: Json = {"events": BUILT_IN_ACTIONS.get(name, []), "responses": [{"response": response}]}
            if name in self._custom:
                answer = await self._call(name, tracker, form)
            said = responses.joined(said, self._spoken(answer["responses"], tracker))
            new = [{"event": "action", "name": name}, *answer["events"]]
            if any(event["event"] in ("reset_slots", "restart") for event in new):
                initial = [_set(slot, value) for slot, value in self._initial.items() if value is not None]
                new += [event for event in initial if event["name"] not in _slots_set(new)]
            tracker.apply(new)
            events += new
            followups = [event["name"] for event in new if event["event"] == "followup"]
            if "action_listen" in followups:
                break
            queue[:0] = followups
        return said | {"events": events}

    async def _call(self, action: str, tracker: Tracker, form: str = "") -> Json:
        current = {
            "sender_id": tracker.sender,
            "slots": dict.fromkeys(self._initial) | tracker.slots | {"session_started_metadata": tracker.metadata},
            "latest_message": _latest(tracker) | {"metadata": tracker.metadata},
            "latest_input_channel": tracker.channel or None,
            "events": tracker.events,
            "paused": False,
            "followup_action": None,
            "active_loop": {"name": form} if form else {},
            "latest_action_name": next(own["name"] for own in reversed(tracker.events) if own["event"] == "action"),
        }
        body = {"next_action": action, "sender_id": tracker.sender, "tracker": current, "domain": self._domain}
        answer: Json = (await http_client().post(self.url, json=body | {"version": "3.6.0"})).raise_for_status().json()
        return answer

    def _spoken(self, messages: list[Json], tracker: Tracker) -> Json:
        slots = dict.fromkeys(self._initial) | tracker.slots
        return responses.spoken(self._domain["responses"], messages, slots, tracker.channel)


def _latest(tracker: Tracker) -> Json:
    nothing = {"text": "", "intent": {"name": None}, "entities": []}
    return next((event["parse_data"] for event in reversed(tracker.events) if event["event"] == "user"), nothing)


def _slots_set(events: list[Json]) -> Json:
    return {event["name"]: event["value"] for event in events if event["event"] == "slot"}


def _plain(value: Any) -> Any:
    """A form holds plain values. The tracker keeps lists as they are."""
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value) if isinstance(value, dict) else value


def _set(name: str, value: Any) -> Json:
    return {"event": "slot", "name": name, "value": value}


def _used(names: list[str]) -> Json:
    return {"event": FORM_SLOTS, "names": names}

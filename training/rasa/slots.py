"""A Rasa form's slot, as one of ours."""

import re
from collections.abc import Callable

from bot.rasa import payloads
from bot.rasa.entities import listed
from bot.rasa.responses import rendered, variation
from training.rasa.project import Json, Project

_TYPES = {
    "amount-of-money": "money", "money": "money", "number": "number", "cardinal": "number", "time": "date", "date": "date",
    "duration": "duration", "email": "email", "phone-number": "phone", "person": "person", "gpe": "place", "loc": "place",
}  # fmt: skip


def convert_slot(project: Project, form: str, name: str, note: Callable[[str], None]) -> Json:
    definition = project.domain["slots"].get(name) or {}
    mappings = [
        mapping
        for mapping in definition.get("mappings") or ()
        if not mapping.get("conditions")
        or any(condition.get("active_loop") == form for condition in mapping["conditions"])
    ]
    entities = [mapping["entity"] for mapping in mappings if mapping["type"] == "from_entity"]
    by_intent = {
        intent: m["value"] for m in mappings if m["type"] == "from_intent" for intent in listed(m.get("intent"))
    }
    slot = _kind(project, definition, entities, by_intent, name)
    if slot["type"] not in ("text", "yes_no") and (
        slot["type"] == "date" or any(own["type"] == "from_text" for own in mappings)
    ):
        slot["takes_any"] = True
    if not entities:
        slot["only_when_asked"] = True
    for role in (mapping["role"] for mapping in mappings if mapping.get("role")):
        slot.setdefault("cues", []).append(role)
    if not (
        entities or by_intent or any(mapping["type"] in ("from_text", "from_trigger_intent") for mapping in mappings)
    ):
        note(f"The slot {name} has only a custom mapping, so it takes the user's answer as text.")
    responses = project.domain["responses"]
    asked = next(
        filter(None, (variation(responses, key, {}) for key in (f"utter_ask_{form}_{name}", f"utter_ask_{name}"))), {}
    )
    slot["ask"], buttons = rendered(asked, {})
    if not slot["ask"]:
        slot["ask"] = f"What is the {re.sub(r'[_-]+', ' ', name).lower()}?"
    if not asked and not {f"action_ask_{form}_{name}", f"action_ask_{name}"} & set(project.domain["actions"]):
        note(f"Nothing asks for the slot {name} of {form}. Check its `ask`: “{slot['ask']}”")
    for title, payload in buttons.items():
        intent, given = payloads.parse(payload) or ("", {})
        value = next((given[key] for key in (name, *entities) if key in given), by_intent.get(intent, payload))
        # A payload that only sets this slot is kept as it is, since Rasa's clients may send it back.
        slot.setdefault("buttons", {})[title] = (
            payload
            if given or intent in ("affirm", "deny")
            else {"True": "yes", "False": "no"}.get(str(value), str(value))
        )
        if "choices" in slot and not str(value).startswith("/"):
            slot["choices"].setdefault(str(value), []).append(title)
    return slot


def _kind(project: Project, definition: Json, entities: list[str], by_intent: Json, name: str) -> Json:
    known = {value: list(synonyms) for entity in entities for value, synonyms in project.values.get(entity, {}).items()}
    if definition.get("type") == "bool" or (by_intent and by_intent.keys() <= {"affirm", "deny"} and not entities):
        return {"type": "yes_no"}
    if by_intent and not entities:
        return {
            "type": "choice",
            "choices": {
                str(value): [str(intent), *project.examples.get(intent, ())] for intent, value in by_intent.items()
            },
        }
    if kind := next((_TYPES[entity.lower()] for entity in entities if entity.lower() in _TYPES), None):
        return {"type": "time" if kind == "date" and re.search(r"hour|_time", name) else kind}
    if definition.get("type") == "categorical":
        return {"type": "choice", "choices": {str(value): known.get(str(value), []) for value in definition["values"]}}
    if pattern := next((project.patterns[entity] for entity in entities if entity in project.patterns), None):
        return {"type": "pattern", "pattern": f"(?i){pattern.removeprefix('(?i)')}"}
    if definition.get("type") == "float" or (known and all(value.isdigit() for value in known)):
        return {"type": "number"}
    return {"type": "text"} | ({"choices": known} if known else {})

"""A Rasa 2 domain, in Rasa 3's form: the mappings move from the forms to the slots."""

from typing import Any


def migrate(domain: dict[str, Any]) -> None:
    slots = domain["slots"]
    for name, slot in slots.items():
        if slot.get("type") == "unfeaturized":
            slot["type"] = "any"
        if "mappings" not in slot:
            is_filled = name in domain["entities"] and slot.pop("auto_fill", True)
            slot["mappings"] = [{"type": "from_entity", "entity": name}] if is_filled else []
    for form, definition in domain["forms"].items():
        required = definition.get("required_slots", {k: v for k, v in definition.items() if k != "ignored_intents"})
        if not isinstance(required, dict):
            continue
        for name, mappings in required.items():
            conditions = [{"active_loop": form, "requested_slot": name}]
            own = slots.setdefault(name, {"type": "any", "mappings": []})["mappings"]
            for mapping in mappings or ():
                own.append(
                    mapping if mapping["type"] == "from_trigger_intent" else mapping | {"conditions": conditions}
                )
        domain["forms"][form] = {"required_slots": list(required)}

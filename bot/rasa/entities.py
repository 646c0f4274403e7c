"""A message's entities as Rasa would give them, and the slots that they and the intent set."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from bot.content.skills import Slot, name_words
from bot.rasa.responses import Json
from bot.understanding import choices
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis
from nlu.periods import find_periods
from nlu.tokens import words

# Our labels, under the names that Duckling and spaCy give them.
ENTITY_NAMES = {
    "number": "number", "money": "amount-of-money", "date": "time", "time": "time", "duration": "duration",
    "email": "email", "phone": "phone-number", "person": "PERSON", "place": "GPE", "organization": "ORG",
}  # fmt: skip


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _entity(message: Analysis, name: str, start: int, end: int, value: Any, **more: Any) -> Json:
    return {"entity": name, "start": start, "end": end, "text": message.text[start:end], "value": value, **more}


def _moment(day: date | str, time: str, now: datetime) -> str:
    return f"{day}T{time}:00.000{now.isoformat()[-6:]}"


def stock_entities(message: Analysis) -> Iterator[Json]:
    for period in find_periods(message.text, message.now.date(), message.locale.language):
        if not any(own.label == "date" and own.start < period.end and period.start < own.end for own in message.values):
            start = _moment(period.first, "00:00", message.now)
            details: Json = {"type": "value", "grain": period.grain, "value": start}
            yield _entity(message, "time", period.start, period.end, start, additional_info=details)
    for found in message.entities:
        value, details = found.value, {"unit": {"USD": "$", "GBP": "£"}.get(found.unit or "", found.unit)}
        if found.label == "date":
            value, details = _moment(str(value), "00:00", message.now), {"grain": "day"}
        elif found.label == "time":
            value, details = _moment(message.now.date(), str(value), message.now), {"grain": "minute"}
        details |= {"type": "value", "value": value}
        yield _entity(message, ENTITY_NAMES[found.label], found.start, found.end, value, additional_info=details)


class OwnEntities:
    """Those of the project's examples, lookups and regexes."""

    def __init__(self, learned: Json, reader: SlotReader) -> None:
        self._reader = reader
        self._lexicons = {
            name: Slot(type="text", choices=values, ask=f"Which {name_words(name)}?")
            for name, values in learned["values"].items()
        }
        self._patterns: dict[str, str] = learned["patterns"]
        self._synonyms: dict[str, str] = learned.get("synonyms", {})
        self._of_intent: dict[str, list[str]] = learned.get("intents", {})  # the entities in each one's examples
        self._ordinary = set(learned.get("ordinary", ()))  # words that the examples have outside any entity
        self._roles: Json = learned.get("roles", {})  # entity -> the word before it -> its role and group

    def canonical(self, value: Any) -> Any:
        return self._synonyms.get(value.lower(), value) if isinstance(value, str) else value

    def __call__(self, message: Analysis, intent: str) -> list[Json]:
        found = [
            _entity(message, name, *match.span(), match[0])
            for name, pattern in self._patterns.items()
            for match in re.finditer(pattern, message.text[:500], re.IGNORECASE)
        ]
        for name, lexicon in self._lexicons.items():
            for start, end, choice in choices.named(lexicon, message):
                typed = message.text[start:end]
                if not any(own["entity"] == name and own["start"] < end and start < own["end"] for own in found):
                    found.append(
                        _entity(message, name, start, end, typed if typed.lower() == choice.lower() else choice)
                    )
        for name in self._of_intent.get(intent, ()):
            found += self._unseen(message, name, found)
        for entity in found:
            before = "".join(words(message.text[: entity["start"]])[-1:])
            entity |= self._roles.get(entity["entity"], {}).get(before, {}) | {"value": self.canonical(entity["value"])}
        return sorted(found, key=lambda entity: entity["start"])

    def _unseen(self, message: Analysis, name: str, known: list[Json]) -> list[Json]:
        """Values that are in no example, where the intent's examples have this entity."""
        if name not in self._lexicons or name in (*self._patterns, *ENTITY_NAMES.values()):
            return []
        [marks] = self._reader([(name, self._lexicons[name], "start")], message)
        return [
            _entity(message, name, start, end, message.text[start:end].strip())
            for start, end, mark, _ in marks.stretches()
            if mark == "value"
            and not self._ordinary.issuperset(words(message.text[start:end]))
            and not any(own["start"] < end and start < own["end"] for own in known)
        ]


def mapped_value(slot: Json, parsed: Json, form: str = "") -> Any:
    """What the message gives the slot by its mappings, if anything. With `form`, as that form's trigger."""
    intent = parsed["intent"]["name"]
    for mapping in slot.get("mappings", ()):
        conditions = mapping.get("conditions") or [{"active_loop": form}]
        applies = any(
            (own.get("active_loop") or "") == form and own.get("requested_slot", "") == "" for own in conditions
        )
        if (
            not applies
            or intent in listed(mapping.get("not_intent"))
            or intent not in (listed(mapping.get("intent")) or [intent])
        ):
            continue
        if mapping["type"] == "from_intent" or (mapping["type"] == "from_trigger_intent" and form):
            return mapping["value"]
        if mapping["type"] == "from_text" and not form:
            return parsed["text"]
        wanted = [mapping.get(key) for key in ("entity", "role", "group")]
        values = [
            own["value"]
            for own in parsed["entities"]
            if [own.get(key) for key in ("entity", "role", "group")] == wanted
        ]
        if values:
            return values if slot.get("type") == "list" else values[-1]
    return None

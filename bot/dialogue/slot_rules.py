"""Which values a slot accepts, and how they are shown."""

from datetime import date, datetime
from typing import Any

from babel import Locale, dates, numbers

from bot.content.skills import Skill, Slot
from bot.content.wording import Wording
from bot.dialogue.state import Filling, Run
from nlu.types import Value
from nlu.values import find_values

ORDERED = ("number", "money", "duration", "date", "time")


def read_written(slot: Slot, written: Value, now: datetime) -> Value:
    """A limit or default as the author wrote it ("today", "5pm", 3) -> a value; None if it is none."""
    if slot.type not in ORDERED or written is None:
        return written
    if not isinstance(written, str):
        return written if slot.type in ("number", "money", "duration") else None
    wanted = (slot.type, "number") if slot.type == "money" else (slot.type,)
    entity = next((entity for entity in find_values(written, now) if entity.label in wanted), None)
    if entity and slot.type == "time" and ":" in written:  # an author's 7:30 is on the 24-hour clock
        return min(map(str, (entity.value, *entity.alternatives))) if not written.startswith("12") else entity.value
    return entity.value if entity else None


def default_of(slot: Slot, now: datetime) -> Value:
    return read_written(slot, slot.default, now)


def shown(slot: Slot, value: Value, say: Wording, now: datetime, unit: str | None = None) -> Filling:
    locale = Locale.parse({"en": "en_GB"}.get(say.language, say.language))
    text = str(value)
    if value is None or isinstance(value, bool):
        text = say({None: "any", True: "yes", False: "no"}[value]).lower()
    elif slot.type == "choice":
        text = say.authored(text)
    elif slot.type == "date":
        day = date.fromisoformat(text)
        text = dates.format_date(day, "EEEE d MMMM" if day.year == now.year else "EEEE d MMMM y", locale)
    elif slot.type == "duration" and not isinstance(value, str):
        size = next(size for size in (86400, 3600, 60, 1) if value % size == 0 or size == 1)
        unit_name = {86400: "day", 3600: "hour", 60: "minute", 1: "second"}[size]
        text = dates.format_timedelta(int(value), unit_name, threshold=1e9, locale=locale)  # type: ignore[arg-type]
    elif slot.type == "money" and unit:
        text = numbers.format_currency(text, unit, locale=say.language).removesuffix(".00")
    return Filling(value=value, shown=text)


def objection(slot: Slot, value: Any, say: Wording, now: datetime) -> str | None:
    """Why the slot cannot take this value."""
    if slot.type not in ORDERED or value is None:
        return None
    timely = slot.type in ("date", "time")
    if isinstance(value, str) != timely:  # as an action has set it
        return None
    low: Any = read_written(slot, 0 if slot.min is None and not timely else slot.min, now)
    high: Any = read_written(slot, slot.max, now)
    too_low, too_high = low is not None and value < low, high is not None and value > high
    if slot.type == "time" and low and high and low > high and too_low != too_high:  # 18:00 to 02:00
        return None
    if too_low:
        return say("too_early" if timely else "too_small", limit=shown(slot, low, say, now).shown)
    if too_high:
        return say("too_late" if timely else "too_large", limit=shown(slot, high, say, now).shown)
    whole = "how many" in slot.ask.lower() if slot.whole is None else slot.whole
    return say("not_whole") if slot.type == "number" and whole and value != int(value) else None


def acceptable(slot: Slot, readings: list[Value], say: Wording, now: datetime) -> list[Value]:
    """The readings that are in range. A date is in the past only if it cannot be in the future."""
    valid = [value for value in readings if not objection(slot, value, say, now)]
    coming = [value for value in valid if slot.type == "date" and str(value) >= now.date().isoformat()]
    return list(dict.fromkeys(coming or valid))


def has_passed(skill: Skill, run: Run, name: str, now: datetime) -> bool:
    """A time, in a form whose one day is today and may not be in the past."""
    days = [other for other, slot in skill.slots.items() if slot.type == "date"]
    if skill.slots[name].type != "time" or len(days) != 1 or not run.slots.get(name):
        return False
    today = now.date().isoformat()
    looks_ahead = str(read_written(skill.slots[days[0]], skill.slots[days[0]].min, now) or "") >= today
    return looks_ahead and run.slots.get(days[0]) == today and str(run.slots[name]) < f"{now:%H:%M}"


def _currency(slot: Slot, region: str) -> str | None:
    """That of the slot's limits, or else of a region other than the default."""
    limits = (find_values(own, datetime.min) for own in (slot.min, slot.max) if isinstance(own, str))
    named = next((entity.unit for found in limits for entity in found if entity.unit), None)
    return named or (None if region == "US" else next(iter(numbers.get_territory_currencies(region)), None))


def is_own_currency(slot: Slot, unit: str | None, region: str) -> bool:
    own = _currency(slot, region) if slot.type == "money" and unit else None
    return own is None or own == unit or (unit == "USD" and "$" in numbers.get_currency_symbol(own, "en"))


def currency_name(slot: Slot, region: str, say: Wording) -> str:
    return numbers.get_currency_name(str(_currency(slot, region)), 2, say.language)

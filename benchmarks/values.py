"""Dates, times, numbers and sums, each said to a form that asks for it."""

import asyncio
from collections import Counter
from datetime import UTC, datetime
from typing import Any, NamedTuple

from benchmarks.harness import Context
from bot.content.settings import load_settings
from bot.runtime.assistant import Assistant
from bot.runtime.conversation import Conversation
from training.build import current_build
from training.recipes import public_subjects

LANGUAGES = {"English": "en", "Spanish": "es", "French": "fr", "German": "de"}
_KINDS = {"datetimeV2.date": "date", "datetimeV2.time": "time", "number": "number", "currency": "money"}
_HUNDREDTHS = ("Cent", "Penny", "Pence", "Penique")
_QUESTIONS = {"date": "Which day?", "time": "At what time?", "number": "What is the figure?", "money": "How much?"}


class Case(NamedTuple):
    kind: str
    text: str
    said_at: str
    values: set[Any]  # each is right


def _cases(context: Context, language: str) -> list[Case]:
    found = []
    for model in ("DateTime", "Number", "Currency"):
        for case in context.sources.json(f"values/recognizers/{language}/{model}Model.json"):
            if len(case["Results"]) == 1 and (kind := _KINDS.get(case["Results"][0]["TypeName"])):
                resolution = case["Results"][0].get("Resolution") or {}
                written = [own["value"] for own in resolution.get("values", [resolution]) if own.get("value")]
                values = {_value(kind, text) for text in written if text != "not resolved"}
                if resolution.get("unit") in _HUNDREDTHS:  # a form holds 50 cents as 0.5
                    values = {round(value / 100, 6) for value in values}
                said_at = case.get("Context", {}).get("ReferenceDateTime", "")[:19]
                if values and (said_at or kind != "date"):
                    found.append(Case(kind, case["Input"], said_at or "2016-11-07", values))
    return found


def _value(kind: str, text: str) -> Any:
    return text if kind == "date" else text[:5] if kind == "time" else round(float(text.replace(",", ".")), 6)


async def _outcome(assistant: Assistant, case: Case) -> str:
    """Offering the right value among two readings, as for "at 8", counts as right."""
    now, values = datetime.fromisoformat(case.said_at).replace(tzinfo=UTC), case.values
    conversation = Conversation(assistant, lambda: now)
    await conversation.say(f"start {case.kind}")
    reply = await conversation.say(case.text)
    if "value" in reply.slots:
        taken = reply.slots["value"]
        return "right" if (round(taken, 6) if isinstance(taken, float) else taken) in values else "wrong"
    doubt = conversation.state.forms[-1].doubt if conversation.state.forms else None
    if not doubt or not values & {option.value for option in doubt.options}:
        return "asked again"
    return "right" if len(doubt.options) > 1 else "asked to confirm the right one"


def _report(context: Context, language: str, cases: list[Case], groups: dict[str, tuple[str, ...]]) -> None:
    (folder := context.scratch / language / "skills").mkdir(parents=True, exist_ok=True)
    for kind, question in _QUESTIONS.items():
        least = "min = -1e30" if kind in ("number", "money") else ""
        slot = f'[slots.value]\ntype = "{kind}"\nask = "{question}"\n{least}'
        (folder / f"{kind}.toml").write_text(f'examples = ["start {kind}"]\n{slot}')
    (folder.parent / "config.toml").write_text(f'[bot]\nlanguages = ["{language}"]\ntimezone = "UTC"')
    settings = load_settings(folder.parent)
    assistant = Assistant(folder.parent, settings, current_build(folder.parent, settings), None)
    for name, kinds in groups.items():
        counts = Counter(asyncio.run(_outcome(assistant, case)) for case in cases if case.kind in kinds)
        shares = ", ".join(f"{count / counts.total():.0%} {outcome}" for outcome, count in counts.most_common())
        print(f"{language}, {counts.total()} {name}: {shares}")


def recognizers(context: Context) -> None:
    """Recognizers-Text's cases that hold one value, each whole."""
    groups: dict[str, tuple[str, ...]] = {"dates and times": ("date", "time"), "numbers and money": ("number", "money")}
    for language, code in LANGUAGES.items():
        _report(context, code, _cases(context, language), groups)


def nlupp(context: Context) -> None:
    """The marked words of its dev folds. Most stand in questions, which a form would take for asides."""
    cases = []
    for item in public_subjects.nlupp(context.sources, range(16, 20)):
        for name, marked in item.get("slots", {}).items():
            if found := _nlupp_value(name, marked.get("value")):
                cases.append(Case(found[0], marked["text"], "2022-03-15T09:00", {found[1]}))
    _report(context, "en", cases, {"dates, times and numbers": tuple(_QUESTIONS)})


def _nlupp_value(slot: str, value: Any) -> tuple[str, Any] | None:
    if slot == "number" and isinstance(value, int | float):
        return "number", value
    if not isinstance(value, dict):
        return None
    if value.keys() == {"year", "month", "day"}:
        return "date", "{year}-{month:02}-{day:02}".format(**value)
    if value.keys() == {"hour", "minute"}:
        return "time", "{hour:02}:{minute:02}".format(**value)
    return ("money", value["amount"]) if "amount" in value else None


PARTS = (recognizers, nlupp)

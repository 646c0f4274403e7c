"""Recognizers-Text's cases that hold one date, time, number or sum, said to a form that asks for it."""

import asyncio
from collections import Counter
from datetime import UTC, datetime
from typing import Any

from benchmarks.harness import Context
from bot.content.settings import load_settings
from bot.runtime.assistant import Assistant
from bot.runtime.conversation import Conversation
from training.build import current_build

LANGUAGES = {"English": "en", "Spanish": "es", "French": "fr", "German": "de"}
_KINDS = {"datetimeV2.date": "date", "datetimeV2.time": "time", "number": "number", "currency": "money"}
_HUNDREDTHS = ("Cent", "Penny", "Pence", "Penique")
_QUESTIONS = {"date": "Which day?", "time": "At what time?", "number": "What is the figure?", "money": "How much?"}


def _cases(context: Context, language: str) -> list[tuple[str, dict[str, Any], set[Any]]]:
    found = []
    for model in ("DateTime", "Number", "Currency"):
        for case in context.sources.json(f"values/recognizers/{language}/{model}Model.json"):
            if len(case["Results"]) == 1 and (kind := _KINDS.get(case["Results"][0]["TypeName"])):
                resolution = case["Results"][0].get("Resolution") or {}
                written = [own["value"] for own in resolution.get("values", [resolution]) if own.get("value")]
                values = {_value(kind, text) for text in written if text != "not resolved"}
                if resolution.get("unit") in _HUNDREDTHS:  # a form holds 50 cents as 0.5
                    values = {round(value / 100, 6) for value in values}
                is_undated = kind == "date" and "ReferenceDateTime" not in case.get("Context", {})
                found += [(kind, case, values)] if values and not is_undated else []
    return found


def _value(kind: str, text: str) -> Any:
    return text if kind == "date" else text[:5] if kind == "time" else round(float(text.replace(",", ".")), 6)


async def _outcome(assistant: Assistant, kind: str, case: dict[str, Any], values: set[Any]) -> str:
    """Offering the right value among two readings, as for "at 8", counts as right."""
    now = datetime.fromisoformat(case.get("Context", {}).get("ReferenceDateTime", "2016-11-07")[:19]).replace(
        tzinfo=UTC
    )
    conversation = Conversation(assistant, lambda: now)
    await conversation.say(f"start {kind}")
    reply = await conversation.say(case["Input"])
    if "value" in reply.slots:
        taken = reply.slots["value"]
        return "right" if (round(taken, 6) if isinstance(taken, float) else taken) in values else "wrong"
    doubt = conversation.state.forms[-1].doubt if conversation.state.forms else None
    if not doubt or not values & {option.value for option in doubt.options}:
        return "asked again"
    return "right" if len(doubt.options) > 1 else "asked to confirm the right one"


def recognizers(context: Context) -> None:
    for language, code in LANGUAGES.items():
        (folder := context.scratch / code / "skills").mkdir(parents=True)
        for kind, question in _QUESTIONS.items():
            least = "min = -1e30" if kind in ("number", "money") else ""
            slot = f'[slots.value]\ntype = "{kind}"\nask = "{question}"\n{least}'
            (folder / f"{kind}.toml").write_text(f'examples = ["start {kind}"]\n{slot}')
        (folder.parent / "config.toml").write_text(f'[bot]\nlanguages = ["{code}"]\ntimezone = "UTC"')
        settings = load_settings(folder.parent)
        assistant = Assistant(folder.parent, settings, current_build(folder.parent, settings), None)
        cases = _cases(context, language)
        for name, kinds in (("dates and times", ("date", "time")), ("numbers and money", ("number", "money"))):
            counts = Counter(asyncio.run(_outcome(assistant, *case)) for case in cases if case[0] in kinds)
            shares = ", ".join(f"{count / counts.total():.0%} {outcome}" for outcome, count in counts.most_common())
            print(f"{language}, {counts.total()} {name}: {shares}")


PARTS = (recognizers,)

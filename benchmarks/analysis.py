"""What each part of the analysis adds to the replies, found by switching it off."""

import asyncio
import tomllib
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import PropertyMock, patch

from benchmarks.harness import Context
from bot.content.settings import load_settings
from bot.dialogue.acts import Acts
from bot.dialogue.state import Reply
from bot.retrieval import candidates
from bot.retrieval.knowledge import Knowledge
from bot.runtime.assistant import Assistant, make_generator
from bot.runtime.conversation import Conversation
from bot.understanding import talk
from nlu.analysis import Analysis
from training.build import current_build

_SET = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_TODAY = datetime(2027, 1, 6, 10, tzinfo=UTC)
_MOST_WORDS = 40  # a whole timetable holds every day's hours


def _holds(reply: Reply, expected: str) -> bool:
    return reply.sure and expected.lower() in reply.text.lower() if expected else not reply.sure


def _holds_briefly(reply: Reply, expected: str) -> bool:
    return _holds(reply, expected) and len(reply.text.split()) <= _MOST_WORDS


def _fits_the_mood(reply: Reply, expected: str) -> bool:
    """As the stock tagger reads the reply."""
    return Analysis(reply.text, _TODAY).sentiment.label == expected


# For each part: when a reply is right, and how the part is switched off.
_PARTS: dict[str, tuple[Callable[[Reply, str], bool], Callable[[], Any]]] = {
    "kind": (
        lambda reply, expected: reply.text.startswith(f"{expected},"),
        lambda: patch.object(Acts, "kind", PropertyMock(return_value="fact")),
    ),
    "entities": (_holds_briefly, lambda: patch.object(candidates, "with_weekdays", lambda question: question.text)),
    "senses": (
        lambda reply, expected: expected.lower() in reply.text.lower(),
        lambda: patch.object(candidates, "_synonyms", return_value=[]),
    ),
    "focus": (_holds, lambda: patch.object(candidates, "focus_of", return_value=set())),
    "language": (
        lambda reply, expected: expected.lower() in reply.text.lower(),
        lambda: patch.object(Knowledge, "passages_not_in", return_value=False),
    ),
    "mood": (_fits_the_mood, lambda: patch.object(talk, "is_english", return_value=False)),
}


def _assistant(folder: Path, languages: list[str], settings_text: str = "") -> Assistant:
    (folder / "docs").mkdir(parents=True)
    for language in languages:
        (folder / f"docs/centre.{language}.md").write_text(_SET["pages"][language], "utf-8")
    (folder / "config.toml").write_text(
        f'[bot]\nlanguages = {languages}\nregion = "GB"\ntimezone = "UTC"\n{settings_text}'
    )
    settings = load_settings(folder)
    assistant = Assistant(folder, settings, current_build(folder, settings), make_generator(folder, settings))
    assistant.load_models()
    return assistant


def _share_right(assistant: Assistant, part: str) -> float:
    is_right = _PARTS[part][0]
    return mean(
        is_right(asyncio.run(Conversation(assistant, lambda: _TODAY).say(text)), expected)
        for text, expected in _SET[part]
    )


def _compared(assistant: Assistant, part: str) -> str:
    with _PARTS[part][1]():
        without = _share_right(assistant, part)
    return f"{_share_right(assistant, part):.0%} of {len(_SET[part])} messages right; {without:.0%} without it"


def switched_off(context: Context) -> None:
    english, bilingual = _assistant(context.scratch / "en", ["en"]), _assistant(context.scratch / "both", ["en", "es"])
    for part in _PARTS:
        print(f"{part}: {_compared(bilingual if part == 'language' else english, part)}")


def mood_without_the_generator(context: Context) -> None:
    assistant = _assistant(context.scratch, ["en"], '[generator]\nbackend = "off"')
    print(f"mood, with the n-gram writer: {_compared(assistant, 'mood')}")


PARTS = (switched_off, mood_without_the_generator)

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
from bot import builtin
from bot.content.settings import load_settings
from bot.dialogue.acts import Acts
from bot.dialogue.state import Reply
from bot.retrieval import candidates
from bot.retrieval.knowledge import Knowledge
from bot.runtime.assistant import Assistant, make_generator
from bot.runtime.conversation import Conversation
from bot.understanding import questions, talk
from training.build import current_build

_SET = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_TODAY = datetime(2027, 1, 6, 10, tzinfo=UTC)
_MOST_WORDS = 40  # a whole timetable holds every day's hours


def _holds(reply: Reply, expected: str) -> bool:
    return reply.sure and expected.lower() in reply.text.lower() if expected else not reply.sure


def _holds_briefly(reply: Reply, expected: str) -> bool:
    return _holds(reply, expected) and len(reply.text.split()) <= _MOST_WORDS


def _has(reply: Reply, expected: str) -> bool:
    return expected.lower() in reply.text.lower()


def _fits_the_mood(reply: Reply, expected: str) -> bool:
    """None of these messages has an answer. Only an unhappy customer should be offered a person at once."""
    return (builtin.wording("en")["person"] in reply.buttons) == (expected == "negative")


# For each part: when a reply is right, and how the part is switched off.
_PARTS: dict[str, tuple[Callable[[Reply, str], bool], Callable[[], Any]]] = {
    "kind": (
        lambda reply, expected: reply.text.startswith(f"{expected},"),
        lambda: patch.object(Acts, "kind", PropertyMock(return_value="fact")),
    ),
    "entities": (_holds_briefly, lambda: patch.object(candidates, "with_weekdays", lambda question: question.text)),
    "senses": (_holds, lambda: patch.object(candidates, "with_owners_words", lambda question, knows: question.text)),
    "focus": (_has, lambda: patch.object(questions, "focus_of", return_value="")),
    "language": (_has, lambda: patch.object(Knowledge, "passages_not_in", return_value=False)),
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


async def _last_reply(assistant: Assistant, messages: list[str]) -> Reply:
    conversation = Conversation(assistant, lambda: _TODAY)
    return [await conversation.say(text) for text in messages][-1]


def _share_right(assistant: Assistant, part: str) -> float:
    is_right = _PARTS[part][0]
    return mean(is_right(asyncio.run(_last_reply(assistant, messages)), expected) for *messages, expected in _SET[part])


def _compared(assistant: Assistant, part: str) -> str:
    with _PARTS[part][1]():
        without = _share_right(assistant, part)
    return f"{_share_right(assistant, part):.0%} of {len(_SET[part])} messages right; {without:.0%} without it"


def switched_off(context: Context) -> None:
    english = _assistant(context.scratch / "en", ["en"], "[handoff]\nenabled = true")
    others = {
        "language": _assistant(context.scratch / "both", ["en", "es"]),
        "focus": _assistant(context.scratch / "busy", ["en"], '[generator]\nbackend = "off"'),  # as under load
    }
    for part in _PARTS:
        print(f"{part}: {_compared(others.get(part, english), part)}", flush=True)


PARTS = (switched_off,)

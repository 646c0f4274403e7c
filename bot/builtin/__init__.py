"""What every bot knows without being told: its sentences, and the things that anyone may say."""

import functools
import tomllib
from pathlib import Path
from typing import Any

from nlu.tokens import plain, sentences

FOLDER = Path(__file__).parent
LANGUAGES = sorted(path.stem for path in (FOLDER / "wording").glob("*.toml"))
SMALL_TALK = tomllib.loads((FOLDER / "small_talk.toml").read_text("utf-8"))


@functools.cache
def wording(language: str) -> dict[str, str]:
    return tomllib.loads((FOLDER / "wording" / f"{language}.toml").read_text("utf-8")) if language in LANGUAGES else {}


@functools.cache
def phrases(language: str) -> dict[str, Any]:
    """Whole messages that need no model to read them, and the names of remembered facts and of positions."""
    return tomllib.loads((FOLDER / "phrases" / f"{language}.toml").read_text("utf-8")) if language in LANGUAGES else {}


def small_talk() -> list[tuple[str, str]]:
    """Messages and replies that need no earlier turn."""
    return [
        (said.format(x=value), reply.format(x=value).replace("[, NAME]", ""))
        for item in SMALL_TALK["exchange"]
        if "after" not in item
        for number, value in enumerate(item.get("with", [""]))
        for index, said in enumerate(item["user"])
        if "with" not in item or (index + number) % 2 == 0
        for reply in [item["reply"][index % len(item["reply"])]]
    ]


@functools.cache
def small_talk_subjects() -> dict[str, str]:
    """The replies that name what the user spoke of, each with that subject."""
    return {
        reply.format(x=value).replace("[, NAME]", ""): value.lower()
        for item in SMALL_TALK["exchange"]
        for reply in item["reply"]
        for value in item.get("with", [])
        if "{x}" in reply
    }


@functools.cache
def stock_sentences() -> set[str]:
    return {plain(sentence.text) for _, reply in small_talk() for sentence in sentences(reply)}


def greetings() -> list[str]:
    """The tagger can take one for a name, as it does "Hiya"."""
    return str(phrases("en")["acts"]["greet"]).split("|")

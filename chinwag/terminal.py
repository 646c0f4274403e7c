"""The commands that read lines from standard input: `chat` and `analyze`."""

import asyncio
import json
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from models.errors import ChinwagError

if TYPE_CHECKING:
    from bot.runtime.assistant import Assistant

MAX_LINE = 20_000


def lines(prompt: str = "") -> Iterator[str]:
    sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)  # type: ignore[union-attr]
    while True:
        print(prompt * sys.stdin.isatty(), end="", flush=True)
        if not (line := sys.stdin.readline(MAX_LINE + 2)):
            return
        if len(line := line.removesuffix("\n")) > MAX_LINE:
            raise ChinwagError(f"A line is longer than {MAX_LINE:,} characters. Split it.")
        yield line


def chat(assistant: "Assistant") -> None:
    from bot.runtime.conversation import Conversation

    try:
        assistant.load_models()
    except ChinwagError as error:
        print(error, file=sys.stderr)
    conversation, limit = Conversation(assistant), assistant.settings.limits.message_characters
    with asyncio.Runner() as runner:
        for line in filter(str.strip, lines("You: ")):
            if len(line) > limit:
                print(f"That is longer than {limit:,} characters.", file=sys.stderr)
                continue
            reply = runner.run(conversation.say(line))
            extras = [*dict.fromkeys(f"source: {own.url or own.file}" for own in reply.citations)] + [
                f"[{button}]" for button in reply.buttons
            ]
            print(f"Bot: {reply.text}", *(["     " + "  ".join(extras)] if extras else []), sep="\n", flush=True)


def analyze(parts: Sequence[str]) -> None:
    from nlu.analysis import PARTS, Analysis

    if unknown := set(parts) - set(PARTS):
        raise ChinwagError(f"--parts: there is no {min(unknown)}. Choose from {', '.join(PARTS)}.")
    for line in lines("> "):
        analysis = Analysis(line, datetime.now().astimezone())
        found = analysis.to_json(parts or PARTS)
        if not sys.stdout.isatty():
            print(json.dumps(found, ensure_ascii=False), flush=True)
            continue
        for part in parts or PARTS:
            if part == "parse" and analysis.tree:
                print(analysis.tree.draw())
            for item in found[part] if isinstance(found[part], list) else [found[part]] * isinstance(found[part], dict):
                quoted = f"{line[item['start'] : item['end']]}: " if "start" in item else ""
                print(
                    f"{part:10}{quoted}"
                    + "  ".join(str(v) for k, v in item.items() if k not in ("start", "end", "text"))
                )

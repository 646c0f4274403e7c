"""Past conversations, in the formats that other tools export."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from models.errors import ChinwagError
from models.text import read_text
from training.readers import tables

Dialogue = list[tuple[str, str]]  # "user" or "bot", and what they said
SUFFIXES = (".jsonl", ".json", ".txt", ".yml", ".yaml", *tables.SUFFIXES)
_ROLES = {
    **dict.fromkeys("user human customer client visitor guest caller you".split(), "user"),
    **dict.fromkeys("assistant bot gpt chatgpt agent operator support staff model ai reply".split(), "bot"),
    **dict.fromkeys("system developer tool function".split(), ""),
}
_COLUMNS = {
    "conversation": ("conversation id", "dialogue", "dialogue id", "session", "id"),
    "speaker": ("role", "from", "sender"),
    "text": ("message", "content", "utterance"),
}
_SPEAKER = re.compile(rf"(?i)\s*({'|'.join(_ROLES)})\s*:\s*(.*)")


def read_dialogues(path: Path) -> list[Dialogue]:
    readers = {
        ".jsonl": _json_lines,
        ".json": _json,
        ".txt": read_transcripts,
        ".yml": _chatterbot,
        ".yaml": _chatterbot,
    }
    dialogues = [
        [turn for turn in dialogue if all(turn)] for dialogue in readers.get(path.suffix.lower(), _table)(path)
    ]
    if not any(role == "bot" for dialogue in dialogues for role, _ in dialogue):
        raise ChinwagError(f"{path} has no replies to learn from. Add a conversation, or remove the file.")
    return dialogues


def _role(name: object, place: str) -> str:
    if (role := _ROLES.get(str(name).strip().lower())) is None:
        raise ChinwagError(f"{place}: who is {name!r}? Call the speakers `user` and `assistant`.")
    return role


def decoded_json(text: str, path: Path, line: int = 0) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ChinwagError(
            f"{path}, line {line or getattr(error, 'lineno', 1)}: not valid JSON ({getattr(error, 'msg', 'nested too deeply, or with a huge number')}). Mend that line."
        ) from error


def _json_lines(path: Path) -> Iterator[Dialogue]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield _conversation(decoded_json(line, path, number), f"{path}, line {number}")


def _json(path: Path) -> Iterator[Dialogue]:
    found = decoded_json(read_text(path), path)
    for number, item in enumerate(found if isinstance(found, list) else [found], 1):
        yield _conversation(item, f"{path}, conversation {number}")


def _conversation(item: Any, place: str) -> Dialogue:
    """OpenAI's messages, ShareGPT's conversations, or chinwag's export."""
    try:
        turns = item["messages" if "messages" in item else "conversations" if "conversations" in item else "events"]
        return [
            (
                _role(turn.get("role") or turn.get("from") or turn["type"], place),
                _text(turn.get("content") or turn.get("value") or turn.get("text")),
            )
            for turn in turns
            if turn.get("source") not in ("unknown", "error") and turn.get("helpful") is not False
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise ChinwagError(f'{place}: expected {{"messages": [{{"role": "user", "content": "…"}}, …]}}.') from error


def _text(content: Any) -> str:
    parts = [part.get("text", "") for part in content] if isinstance(content, list) else [content or ""]
    return " ".join(map(str, parts)).strip().encode(errors="replace").decode()


def is_transcript(text: str) -> bool:
    return bool(_SPEAKER.match(re.sub(r"(?m)^\s*#.*", "", text[:2000]).lstrip()))


def read_transcripts(path: Path) -> Iterator[Dialogue]:
    """`User:` and `Bot:` lines. A line of dashes, a # heading or two blank lines end a conversation."""
    dialogue: Dialogue = []
    blank = 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        blank = 0 if line.strip() else blank + 1
        if blank == 2 or re.match(r"\s*(?:-{3,}|={3,}|#)", line):
            yield dialogue
            dialogue = []
        elif spoken := _SPEAKER.match(line):
            dialogue.append((_role(spoken[1], ""), spoken[2].strip()))
        elif line.strip() and dialogue:
            dialogue[-1] = (dialogue[-1][0], f"{dialogue[-1][1]}\n{line.strip()}".strip())
        elif line.strip():
            raise ChinwagError(
                f"{path}, line {number}: start the line with `User:` or `Bot:`, or with # if it is a title."
            )
    yield dialogue


def read_yaml(path: Path, loader: Any = None) -> Any:
    """By default every scalar stays text, so `yes`, `no` and `007` are what they look like."""
    import yaml

    try:
        return yaml.load(read_text(path), loader or yaml.CBaseLoader)
    except yaml.YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise ChinwagError(
            f"{path}, line {line}: not valid YAML ({getattr(error, 'problem', error)}). Mend that line."
        ) from error


def _chatterbot(path: Path) -> Iterator[Dialogue]:
    found = read_yaml(path)
    if not isinstance(found, dict) or not isinstance(found.get("conversations"), list):
        raise ChinwagError(f"{path}: expected ChatterBot's `conversations:` list.")
    for number, lines in enumerate(found["conversations"], 1):
        if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
            raise ChinwagError(
                f"{path}, conversation {number}: expected a list of lines. Put quotes around a line that has a colon."
            )
        yield [("bot" if index % 2 else "user", line.strip()) for index, line in enumerate(lines)]


def _table(path: Path) -> Iterator[Dialogue]:
    dialogues: dict[str, Dialogue] = {}
    name = ""
    for place, row in tables.read_table(path, _COLUMNS):
        name = row["conversation"] or name
        dialogues.setdefault(name, []).append((_role(row["speaker"], place), row["text"]))
    yield from dialogues.values()

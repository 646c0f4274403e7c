"""Past conversations, in the formats that other tools export."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from models.errors import ChinwagError
from models.text import read_text
from nlu.masking import Dialogue
from nlu.tokens import FUNCTION_WORDS
from training.readers import tables, whatsapp

SUFFIXES = (".jsonl", ".json", ".txt", ".yml", ".yaml", *tables.SUFFIXES)
_ROLES = {
    **dict.fromkeys("user human customer client visitor guest caller you".split(), "user"),
    **dict.fromkeys("assistant bot gpt chatgpt agent operator support staff model ai reply".split(), "bot"),
    **dict.fromkeys(
        "system developer tool function function_call tool_call tool_response observation ipython".split(), ""
    ),
}
_COLUMNS = {
    "conversation": ("conversation id", "dialogue", "dialogue id", "session", "id"),
    "speaker": ("role", "from", "sender"),
    "text": ("message", "content", "utterance"),
}
_NOTE_LABEL = r"[\s\[(*_]*(?:(?:internal|private|agent|staff) (?:note|comment)|note to self)s?\b[^:\n]{0,40}:"
_NOTE = re.compile(rf"(?ims)(?:^|(?<=[.!?] )|(?=[\[(])){_NOTE_LABEL}.*")  # to the end of the turn
_MACHINERY = re.compile(r"(?s)<(tool_call|tool_response|functioncall|think)>.*?(?:</\1>|\Z)")  # within a turn
_SPEAKER = re.compile(rf"(?i)\s*({'|'.join(_ROLES)})\s*:\s*(.*)")


def read_dialogues(path: Path, staff: Sequence[str] = ()) -> list[Dialogue]:
    """`staff` holds the names under which the business speaks."""
    readers: dict[str, Callable[[Path], Iterator[Dialogue]]] = {
        ".jsonl": _json_lines,
        ".json": _json,
        ".txt": lambda path: _text_file(path, staff),
        ".yml": _chatterbot,
        ".yaml": _chatterbot,
    }
    found = readers[path.suffix.lower()](path) if path.suffix.lower() in readers else _table(path, staff)
    dialogues = [
        [(role, said) for role, text in dialogue if role and (said := _NOTE.sub("", text).strip())]
        for dialogue in found
    ]
    if not any(role == "bot" for dialogue in dialogues for role, _ in dialogue):
        raise ChinwagError(f"{path} has no replies to learn from. Add a conversation, or remove the file.")
    return [dialogue for dialogue in dialogues if dialogue]


def _role(name: object, place: str) -> str:
    if re.fullmatch(_NOTE_LABEL, f"{name}:", re.IGNORECASE):
        return ""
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
        dialogue: Dialogue = []
        for turn in turns:
            role = _role(turn.get("role") or turn.get("from") or turn["type"], place)
            if role != "bot" or _is_worth_learning(turn):
                text = _text(turn.get("content") or turn.get("value") or turn.get("text"))
                dialogue.append((role, _MACHINERY.sub("", text)))
                continue
            while dialogue and dialogue[-1][0] == "user":  # or the next reply would seem to answer it
                dialogue.pop()
        return dialogue
    except (KeyError, TypeError, AttributeError) as error:
        raise ChinwagError(f'{place}: expected {{"messages": [{{"role": "user", "content": "…"}}, …]}}.') from error


def _is_worth_learning(turn: dict[str, Any]) -> bool:
    """Not marked as bad, nor one that the bot itself was unsure of."""
    is_marked = turn.get("weight") == 0 or turn.get("helpful") is False or turn.get("sure") is False
    return not is_marked and turn.get("source") not in ("unknown", "error")


def _text(content: Any) -> str:
    parts = [part.get("text", "") for part in content] if isinstance(content, list) else [content or ""]
    return " ".join(map(str, parts)).strip().encode(errors="replace").decode()


def is_transcript(text: str) -> bool:
    return whatsapp.is_export(text) or bool(_SPEAKER.match(re.sub(r"(?m)^\s*#.*", "", text[:2000]).lstrip()))


def _roles(speakers: dict[str, str], staff: Sequence[str]) -> dict[str, str]:
    """Of each speaker, given with a place where they speak. Of two, one that is plain settles the other."""
    named = {name.casefold() for name in staff}
    roles = {name: "bot" if name.casefold() in named else _ROLES.get(name.strip().lower()) for name in speakers}
    roles |= {name: "" for name in speakers if re.fullmatch(_NOTE_LABEL, f"{name}:", re.IGNORECASE)}
    unknown = [name for name, role in roles.items() if role is None]
    known = {role for name, role in roles.items() if role and name.lower() != "you"}
    if any(name.casefold() in named for name in speakers):
        other = "user"
    elif len(unknown) == 1 and len(known) == 1 and unknown[0].strip():
        other = "bot" if "user" in known else "user"
    elif unknown:
        listed = " or ".join(f"{name!r}" for name in unknown[:5])
        raise ChinwagError(
            f"{speakers[unknown[0]]}: which speaker is the business, {listed}? "
            f'Name them in config.toml, as in [content] staff = ["NAME"].'
        )
    return {name: other if role is None else role for name, role in roles.items()}


def _without_names(text: str, customers: Iterable[str]) -> str:
    """A speaker's label may be the only place that shows a word to be the customer's name."""
    parts = {
        part for name in customers if name.strip().lower() not in _ROLES for part in re.findall(r"[^\W\d]{3,}", name)
    }
    names = "|".join(part for part in parts if part.istitle() and part.lower() not in FUNCTION_WORDS)
    return re.sub(rf"\b(?:{names})(?: (?:{names}))*\b", "[name]", text) if names else text


def _text_file(path: Path, staff: Sequence[str]) -> Iterator[Dialogue]:
    """In WhatsApp's export, the customer begins a new conversation by writing on another day."""
    if not whatsapp.is_export(text := read_text(path)):
        yield from read_transcripts(path)
        return
    messages = list(whatsapp.messages(text))
    roles = _roles({own.speaker: f"{path}, line {own.line}" for own in messages}, staff)
    customers = [name for name, role in roles.items() if role == "user"]
    dialogue: Dialogue = []
    for before, message in zip([None, *messages], messages, strict=False):
        if before and before.day != message.day and roles[message.speaker] == "user":
            yield dialogue
            dialogue = []
        dialogue.append((roles[message.speaker], _without_names(message.text, customers)))
    yield dialogue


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
        elif line.strip() and not _NOTE.match(line):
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


def _table(path: Path, staff: Sequence[str]) -> Iterator[Dialogue]:
    rows = list(tables.read_table(path, _COLUMNS))
    roles = _roles({row["speaker"]: place for place, row in reversed(rows)}, staff)
    dialogues: dict[str, Dialogue] = {}
    customers: dict[str, set[str]] = {}
    name = ""
    for _, row in rows:
        name = unicodedata.normalize("NFKC", row["conversation"]) or name
        dialogues.setdefault(name, []).append((roles[row["speaker"]], row["text"]))
        customers.setdefault(name, set()).update([row["speaker"]] if roles[row["speaker"]] == "user" else [])
    for name, dialogue in dialogues.items():
        yield [(role, _without_names(text, customers[name])) for role, text in dialogue]

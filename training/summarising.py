"""Summarises a file: a document, or conversations in any format that `dialogues/` takes."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.answers.summaries import summarise
from bot.content.passages import passages_of
from bot.content.settings import Settings
from bot.dialogue.events import STORED_EVENT
from bot.runtime.assistant import make_generator
from bot.tools import briefing
from models.errors import ChinwagError
from models.text import read_text
from training.readers import dialogues, documents
from training.readers.folder import MAX_FILE_BYTES


async def summaries_of(path: Path, folder: Path, settings: Settings, sentences: int) -> list[dict[str, Any]]:
    suffix = path.suffix.lower()
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ChinwagError(f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Split it.")
    if suffix in dialogues.SUFFIXES and (suffix != ".txt" or dialogues.is_transcript(read_text(path))):
        return [
            {"summary": facts.summary(), "facts": facts.model_dump()}
            for facts in _conversations(path, settings.content.staff)
        ]
    if suffix not in documents.SUFFIXES:
        known = ", ".join(dict.fromkeys([*documents.SUFFIXES, *dialogues.SUFFIXES]))
        raise ChinwagError(f"{path} cannot be summarised. Save it as one of {known}.")
    passages, generator = passages_of(documents.read_document(path, path.name)), make_generator(folder, settings)
    if not passages:
        raise ChinwagError(f"{path} has no text to summarise.")
    if generator:
        generator.load()
    found = await summarise(passages, generator, sentences)
    return [{"summary": "\n".join(found.sentences), "writer": found.writer}]


def _conversations(path: Path, staff: list[str]) -> list[briefing.Facts]:
    export = dialogues.decoded_json(read_text(path), path) if path.suffix.lower() == ".json" else None
    if not isinstance(export, dict) or "events" not in export:
        return [
            briefing.facts_of(briefing.from_transcript(own)) for own in dialogues.read_dialogues(path, staff) if own
        ]
    try:
        events = [STORED_EVENT.validate_python(event) for event in export["events"]]
        return [briefing.facts_of(briefing.from_events(events), export.get("memory"))]
    except (ValidationError, TypeError) as error:
        raise ChinwagError(f"{path} is not a conversation as chinwag exports it. Export it again.") from error

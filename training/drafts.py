"""Drafts a bot's content in another language. The bot never reads a draft: its author moves it into place."""

import csv
from pathlib import Path

from bot import builtin
from bot.content.material import Content
from bot.tools.translation import Translator
from models.errors import ChinwagError
from training.languages import authored_texts, settle
from training.readers.folder import FolderReader
from training.readers.tables import as_cell
from training.readers.translations import COLUMNS


def _untranslated(content: Content, language: str) -> list[str]:
    sentences = (
        () if language in builtin.LANGUAGES else (builtin.wording("en") | content.wording.get("en", {})).values()
    )
    done = content.translations.get(language, {})
    return [text for text in dict.fromkeys([*authored_texts(content), *sentences]) if text not in done]


async def draft(root: Path, translator: Translator, language: str) -> str:
    content = FolderReader(root, lambda *_: []).read()
    settle(content, [])
    path, final = (root / part / f"{language}.csv" for part in ("drafts", "translations"))
    if not (texts := _untranslated(content, language)) or language == content.written_in:
        return "There is nothing left to translate."
    if path.exists():
        raise ChinwagError(f"{path} is still there, and may hold your edits. Move it or delete it first.")
    drafted = await translator.translate(texts, language, content.written_in)
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*COLUMNS, "note"])
        for original, (text, kept) in zip(texts, drafted, strict=True):
            cells = [as_cell(original), as_cell(text)]
            writer.writerow([*cells, "Left in the original: " + " ".join(kept) if kept else "Machine-translated"])
    return (
        f"Drafted {len(texts)} texts in {path}; {sum(bool(own.kept) for own in drafted)} are partly in the original.\n"
        f"Read and correct it, then {'add its rows' if final.exists() else 'move it'} to {final}."
    )

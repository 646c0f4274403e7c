"""Reads a document into the tree. A library turns each format into HTML, and one reader takes it from there."""

import importlib
import re
from pathlib import Path

from bot.content.documents import Page
from models.errors import ChinwagError

# Each module has `to_html(path)`. They are imported when needed, as their libraries are slow to load.
_MODULES = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".rst": "rst",
    ".txt": "text",
    ".pdf": "pdf",
    ".docx": "word",
    ".pptx": "slides",
}
SUFFIXES = tuple(_MODULES)


def read_document(path: Path, file: str, url: str = "") -> Page:
    """`url` is the page's public address, if that is known."""
    from training.readers.documents import html, outline

    kind = _MODULES[path.suffix.lower()]
    module = importlib.import_module(f"{__name__}.{kind}")
    try:
        found = html.read(module.to_html(path), url)
        title, content = outline.outline(found.flow, found.title, kind in ("html", "markdown", "rst"))
    except (RecursionError, html.TooDeep) as error:
        raise ChinwagError(
            f"{path} is nested too deeply to read. Close its open tags, or flatten its lists and quotes."
        ) from error
    name = re.sub(r"(?:\.[A-Za-z-]+)+$", "", path.name)  # "faq.en.md", but "release-2.1.md"
    if name.lower() in ("index", "_index") and file.count("/") > 1:
        name = path.parent.name
    return Page(file, title or re.sub(r"[_-]+", " ", name), found.url, content)

"""Plain text to HTML: paragraphs, lists, and short lines that stand above text as headings."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from models.text import read_text

_ITEM = re.compile(r"[ \t]*(?:[-*•]|(?P<number>\d{1,3})[.)])\s+")
_WRAPPED_FROM = 45  # characters; a shorter line was ended on purpose


def to_html(path: Path) -> str:
    blocks = [block.strip() for block in re.split(r"\n\s*\n", read_text(path)) if block.strip()]
    written = []
    for block, following in zip(blocks, [*blocks[1:], ""], strict=False):
        if underlined := re.match(r"(.+)\n[=-]{3,}[ \t]*(?:\n|$)", block):
            written.append(f"<h2>{escape(underlined[1])}</h2>")
            block = block[underlined.end() :]
        elif _is_heading(block, following):
            written.append(f"<h2>{escape(block.lstrip('# '))}</h2>")
            continue
        written += _paragraphs_and_lists(_unwrapped(block))
    return "".join(written)


def _is_heading(block: str, following: str) -> bool:
    is_short = re.fullmatch(r"#*\s*(?:[\d.]+ )?[^\n:.!]{1,60}", block) and len(block.split()) <= 7
    opens_text = following.endswith((".", ":")) or _ITEM.match(following)
    return bool(is_short and opens_text and not re.search(r" \S*\d", block) and not _ITEM.match(block))


def _unwrapped(block: str) -> list[str]:
    lines: list[list[str]] = []
    for line in map(str.strip, block.split("\n")):
        before = lines[-1][-1] if lines else ""
        stands_apart = _ITEM.match(line) or re.match(r"[QA]: |[¿A-Z][^.?!]*\?$", line) or before.endswith("?")
        if before and not stands_apart and (len(before) >= _WRAPPED_FROM or line[:1].islower()):
            lines[-1].append(line)
        else:
            lines.append([line])
    return [" ".join(pieces) for pieces in lines]


def _paragraphs_and_lists(lines: list[str]) -> Iterator[str]:
    open_tag = ""
    for line in lines:
        item = _ITEM.match(line)
        tag = "p" if not item else "ol" if item["number"] else "ul"
        if tag != open_tag:
            yield f"</{open_tag}>" if open_tag else ""
            yield f'<ol start="{item["number"]}">' if item and item["number"] else f"<{tag}>"
            open_tag = tag
        yield f"<li>{escape(line[item.end() :])}</li>" if item else f"{escape(line)}<br>"
    yield f"</{open_tag}>"

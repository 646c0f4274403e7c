"""Plain text to HTML: paragraphs, lists, and short lines that stand above text as headings."""

import re
import textwrap
from collections.abc import Iterator
from html import escape
from pathlib import Path

from models.text import read_text

_ITEM = re.compile(r"[ \t]*(?:[-*•]|(?P<number>\d{1,3})[.)])\s+")
_WRAPPED_FROM = 45  # characters; a shorter line was ended on purpose
_RULE = re.compile(r"(?m)(?<=\n\n)[ \t]*([-=*_~#])(?: ?\1){2,}[ \t]*$")
_COLUMN_GAP = re.compile(r"[^\s.!?](?: {2,}|\t)\S")


def to_html(path: Path) -> str:
    text = _RULE.sub("", textwrap.dedent(read_text(path)))
    blocks = [block.strip("\n").rstrip() for block in re.split(r"\n\s*\n", text) if block.strip()]
    written = []
    for before, block, following in zip(["", *blocks], blocks, [*blocks[1:], ""], strict=False):
        if underlined := re.match(r"(.+)\n\s*[=-]{3,}[ \t]*(?:\n|$)", block):
            written.append(f"<h2>{escape(underlined[1])}</h2>")
            block = block[underlined.end() :]
        elif before.endswith(":") and _indent(block) > _indent(before) and not _ITEM.match(block):
            written.append(f"<pre>{escape(textwrap.dedent(block))}</pre>")
            continue
        elif _is_heading(block.strip(), following.strip()):
            written.append(f"<h2>{escape(block.lstrip('# '))}</h2>")
            continue
        written += _paragraphs_and_lists(_unwrapped(block))
    return "".join(written)


def _indent(text: str) -> int:
    text = text.expandtabs()
    return len(text) - len(text.lstrip(" "))


def _is_heading(block: str, following: str) -> bool:
    is_short = re.fullmatch(r"#*\s*(?:[\d.]+ )?[^\n:.!]{1,60}", block) and len(block.split()) <= 7
    opens_text = following.endswith((".", ":")) or _ITEM.match(following)
    is_a_name = not (re.search(r" \S*\d", block) or _ITEM.match(block) or block[0].islower())
    return bool(is_short and opens_text and is_a_name)


def _unwrapped(block: str) -> list[str]:
    """A row of columns stays a line, and so does one that returns from a hanging indent."""
    lines: list[list[str]] = []
    indents = [_indent(line) for line in block.split("\n")]
    for at, line in enumerate(map(str.strip, block.split("\n"))):
        before = lines[-1][-1] if lines else ""
        stands_apart = _ITEM.match(line) or re.match(r"[QA]: |[¿A-Z][^.?!]*\?$", line) or before.endswith("?")
        is_new_entry = _COLUMN_GAP.search(line) or (at > 1 and indents[at] < indents[at - 1])
        if before and not (stands_apart or is_new_entry) and (len(before) >= _WRAPPED_FROM or line[:1].islower()):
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

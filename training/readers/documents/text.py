"""Plain text to HTML: paragraphs, lists, and short lines that stand above text as headings."""

import re
import textwrap
from collections.abc import Iterator
from html import escape
from pathlib import Path

from models.text import read_text

_ITEM = re.compile(r"[ \t]*(?:[-*•]|(?P<number>\d{1,3})[.)])\s+")
_USUAL_WIDTHS = (45, 132)  # of wrapped text, in characters
_FULL = 0.8  # of the width; people who wrap by hand break early
_FAR_IN = 10  # characters
_DRAWING = re.compile(r"(?m)^\s*(?:\|.*\||\+[-=+]{3,}\+)\s*$")
_RULE = re.compile(r"(?m)(?<=\n\n)[ \t]*([-=*_~#])(?: ?\1){2,}[ \t]*$")
_COLUMN_GAP = re.compile(r"[^\s.!?](?: {2,}|\t)\S")


def to_html(path: Path) -> str:
    text = _RULE.sub("", textwrap.dedent(read_text(path)))
    blocks = [block.strip("\n").rstrip() for block in re.split(r"\n\s*\n", text) if block.strip()]
    written, width = [], _wrapping_width(blocks)
    for before, block, following in zip(["", *blocks], blocks, [*blocks[1:], ""], strict=False):
        if len(_DRAWING.findall(block)) > 1:
            written.append(_code(block))
            continue
        if underlined := re.match(r"(?:\s*[=*~#-]{3,}\s*\n)?(.+)\n\s*[=*~^-]{3,}[ \t]*(?:\n|$)", block):
            written.append(f"<h2>{escape(underlined[1])}</h2>")
            block = block[underlined.end() :]
        elif before.endswith(":") and _indent(block) > _indent(before) and not _ITEM.match(block):
            written.append(_code(block))
            continue
        elif _is_heading(block.strip(), following.strip()):
            written.append(f"<h2>{escape(block.lstrip('# '))}</h2>")
            continue
        for part, is_code in _parted_at_code(block):
            written += [_code(part)] if is_code else _paragraphs_and_lists(_unwrapped(part, width))
    return "".join(written)


def _code(block: str) -> str:
    return f"<pre>{escape(textwrap.dedent(block))}</pre>"


def _wrapping_width(blocks: list[str]) -> int:
    """Nearly the longest of the lines that another follows."""
    lengths = sorted(len(line.rstrip()) for block in blocks for line in block.expandtabs().split("\n")[:-1])
    return max(lengths[len(lengths) * 4 // 5] if lengths else 0, _USUAL_WIDTHS[0])


def _parted_at_code(block: str) -> Iterator[tuple[str, bool]]:
    """Lines that are indented straight after a colon are code."""
    lines, start, at = block.split("\n"), 0, 1
    while at < len(lines):
        lead_in, end = lines[at - 1], at
        margin = item.end() if (item := _ITEM.match(lead_in)) else _indent(lead_in)
        is_announced = lead_in.rstrip().endswith(":") and " " in lead_in.strip() and not _ITEM.match(lines[at])
        while is_announced and end < len(lines) and _indent(lines[end]) > margin:
            end += 1
        if end > at:
            yield "\n".join(lines[start:at]), False
            yield "\n".join(lines[at:end]), True
            start = end
        at = end + 1
    yield "\n".join(lines[start:]), False


def _indent(text: str) -> int:
    text = text.expandtabs()
    return len(text) - len(text.lstrip(" "))


def _is_heading(block: str, following: str) -> bool:
    is_short = re.fullmatch(r"#*\s*(?:[\d.]+ )?[^\n:.!]{1,60}", block) and len(block.split()) <= 7
    opens_text = following.endswith((".", ":")) or _ITEM.match(following)
    is_a_name = not (re.search(r" \S*\d", block) or _ITEM.match(block) or block[0].islower())
    return bool(is_short and opens_text and is_a_name)


def _was_wrapped(line: str, following: str, width: int) -> bool:
    """Whether the next word would hardly have fitted. If it would, the line was ended on purpose."""
    length = len(line.expandtabs().rstrip())
    is_full = length + 1 + len(following.split()[0]) > _FULL * min(width, _USUAL_WIDTHS[1])
    is_prose = " " in line.strip() or following[0].islower()
    if line.rstrip().endswith("\\") or (following[0] in "$%#>[`" and following[0] in (line.lstrip()[0], "`")):
        return False  # commands, one to a line
    return is_full and is_prose and (length <= _USUAL_WIDTHS[1] or following[0].islower())


def _entries(lines: list[str], indents: list[int]) -> list[bool]:
    """Where explanations hang far in, each line with a term to the left of them opens an entry."""
    column = max(indents, default=0)
    outer = [line.expandtabs() for line, indent in zip(lines, indents, strict=True) if indent < column]
    is_aligned = all(re.match(r" \S", line[column - 1 :]) for line in outer)
    return [is_aligned and column - indent >= _FAR_IN for indent in indents]


def _unwrapped(block: str, width: int) -> list[str]:
    """A row of columns stays a line, and so does one that returns from a hanging indent."""
    lines: list[list[str]] = []
    written = [line for line in block.split("\n") if line.strip()]
    indents = [_indent(line) for line in written]
    opens_entry = _entries(written, indents)
    for at, line in enumerate(map(str.strip, written)):
        before = lines[-1][-1] if lines else ""
        opens_question = before.endswith((".", "!")) and re.match(r"[¿A-Z][^.?!]*\?$", line)
        stands_apart = _ITEM.match(line) or re.match(r"[QA]: ", line) or opens_question or before.endswith("?")
        is_new_entry = _COLUMN_GAP.search(line) or (indents[at] < indents[at - 1] and at > 1) or opens_entry[at]
        follows_a_row = before and _COLUMN_GAP.search(before) and indents[at] <= indents[at - 1]
        if (
            before
            and not (stands_apart or is_new_entry or follows_a_row)
            and _was_wrapped(written[at - 1], line, width)
        ):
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
    yield f"</{open_tag}>" if open_tag else ""

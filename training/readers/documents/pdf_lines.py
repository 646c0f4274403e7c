"""Checks the layout analysis of a PDF against the printed lines, and mends the blocks that it has misread."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from liteparse.types import LayoutBlock, ParsedPage, TextItem

_SHORT = 0.2  # the share of its paragraph's width that a line leaves empty, if it was ended on purpose
_PROSE = 8  # words
_SHORTEST_WORD = 4  # letters, on each side of a hyphen that belongs to the word


class Line(NamedTuple):
    text: str
    left: float
    right: float
    font: str


def escaped(text: str) -> str:
    """A block's text is Markdown."""
    return re.sub(r"([\\*_`<\[~])", r"\\\1", text)


def by_line(items: Sequence[TextItem], chosen: Sequence[int]) -> list[list[int]]:
    """Those of the items, in lines from the top, each from the left."""
    lines: list[list[int]] = []
    for at in sorted((at for at in chosen if items[at].text.strip()), key=lambda at: items[at].y):
        if not lines or items[at].y - items[lines[-1][0]].y > items[at].height / 2:
            lines.append([])
        lines[-1].append(at)
    return [sorted(line, key=lambda at: items[at].x) for line in lines]


def _lines(page: ParsedPage, block: LayoutBlock) -> list[Line]:
    lines = ([page.text_items[at] for at in line] for line in by_line(page.text_items, block.text_item_indices))
    return [
        Line(" ".join(item.text.strip() for item in own), own[0].x, own[-1].x + own[-1].width, own[0].font_name or "")
        for own in lines
    ]


def _paragraphs(lines: list[Line]) -> list[list[Line]]:
    """A short line ends one, unless its sentence goes on in the same type."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    found = [[lines[0]]]
    for before, line in itertools.pairwise(lines):
        first_word = (line.right - line.left) * len(line.text.split()[0]) / len(line.text)
        is_short = before.right + first_word < right - _SHORT * (right - left)
        goes_on = line.text[0].islower() and line.font == before.font
        if is_short and not goes_on:
            found.append([])
        found[-1].append(line)
    return found


def _text(lines: list[Line]) -> str:
    return escaped(re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", "\n".join(line.text for line in lines)).replace("\n", " "))


def _items_under(page: ParsedPage, table: LayoutBlock) -> list[int]:
    """Cells that were cut out of one run of text do not say which."""
    if not (box := table.bbox):
        return []
    middles = ((item.x + item.width / 2, item.y + item.height / 2) for item in page.text_items)
    return [at for at, (x, y) in enumerate(middles) if 0 < x - box.x < box.width and 0 < y - box.y < box.height]


def _is_prose_cut_into_cells(page: ParsedPage, table: LayoutBlock) -> bool:
    """In a third of its rows, one long run of text goes right across."""
    runs = (page.text_items[at] for at in _items_under(page, table))
    across = [own for own in runs if table.bbox and own.width > (1 - _SHORT) * table.bbox.width]
    is_unplaced = not any(cell.text_item_indices for row in table.rows or () for cell in row)
    return is_unplaced and 3 * sum(len(own.text.split()) >= _PROSE for own in across) >= len(table.rows or ()) > 0


def _cut_at(markdown: str, paragraphs: list[list[Line]]) -> list[str]:
    """The block's own text, which has its links and bold words, cut where each paragraph opens. Empty if it cannot be."""
    pieces = [markdown]
    for before, paragraph in itertools.pairwise(paragraphs):
        last = r"\W+".join(re.findall(r"\w+", before[-1].text)[-2:])
        first = r"\W+".join(re.findall(r"\w+", paragraph[0].text)[:2])
        joints = list(re.finditer(rf"{last}\S*( )\W*{first}", pieces[-1])) if last and first else []
        if len(joints) != 1 or any(pieces[-1][: joints[0].start(1)].count(mark) % 2 for mark in ("**", "`")):
            return []
        pieces[-1:] = pieces[-1][: joints[0].start(1)], pieces[-1][joints[0].end(1) :]
    return pieces


def mended(page: ParsedPage, block: LayoutBlock) -> Iterator[LayoutBlock]:
    is_false_table = block.kind == "table" and _is_prose_cut_into_cells(page, block)
    if is_false_table:
        block.text_item_indices = _items_under(page, block)
    if not (lines := _lines(page, block)) or not (is_false_table or block.kind in ("paragraph", "list_item")):
        yield block
        return
    paragraphs = _paragraphs(lines)
    has_false_formula = "$" in (block.text or "") and not any("$" in line.text for line in lines)
    texts = [] if is_false_table or has_false_formula else _cut_at(block.text or "", paragraphs)
    if not texts:
        texts = [_text(own) for own in paragraphs]
        texts[0] = texts[0].removeprefix(escaped(block.marker or "")).strip()
    inside = 0
    if block.kind == "list_item":  # what stands no further in than its bullet is not part of it
        inside = 1 + len(list(itertools.takewhile(lambda own: own[0].left > lines[0].left + 1, paragraphs[1:])))
        yield replace(block, text=" ".join(texts[:inside]))
    for text, own in zip(texts[inside:], paragraphs[inside:], strict=True):
        is_bold = block.bold or (is_false_table and len(own) == 1 and "bold" in own[0].font.lower())
        yield LayoutBlock("paragraph", text, bold=is_bold, bbox=block.bbox)


def restore_hyphens(pages: Sequence[ParsedPage]) -> None:
    """Every hyphen at a line's end has been taken out. One in an address, or between the document's own words, is put back."""
    text = " ".join(item.text for page in pages for item in page.text_items).lower()
    words, uses = set(re.findall(r"\w+(?:-\w+)*", text)), Counter(re.findall(r"\w+", text))
    for page in pages:
        for block in (own for own in page.blocks or () if own.text):
            printed = "\n".join(line.text for line in _lines(page, block))
            for path, first, second in re.findall(r"(\S*/\S*?)?(\w+)-\n(\w+)", printed):
                are_words = all(uses[own.lower()] > 1 and len(own) >= _SHORTEST_WORD for own in (first, second))
                if (
                    path
                    or f"{first}-{second}".lower() in words
                    or (are_words and (first + second).lower() not in words)
                ):
                    block.text = (block.text or "").replace(first + second, f"{first}-{second}")

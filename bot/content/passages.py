"""Passages: runs of a section that are short enough to judge. An answer is put together from their parts."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from bot.content.documents import Block, Code, Listing, Note, Page, Paragraph, Run, Table, stretches
from nlu.tokens import sentences

USUAL_LENGTH, LONGEST = 700, 1000  # characters; a block that fits the second is never divided
PartKind = Literal["prose", "step", "item", "row", "code"]


class Part(NamedTuple):
    """A sentence, a table's row or a piece of code: the least that an answer can show."""

    kind: PartKind  # of its block
    block: int  # the paragraph, list or table that it is in, counted through the page
    text: str
    markdown: str  # with its links, code marks and list marker; empty if that is the same as `text`
    opens_line: bool

    @property
    def shown(self) -> str:
        return self.markdown or self.text


class Passage(BaseModel):
    file: str
    page: str  # its title
    headings: tuple[str, ...] = ()
    url: str = ""
    language: str = ""  # of its page, where the documents are in several
    parts: list[Part]

    @property
    def title(self) -> str:
        """The page, and the innermost headings."""
        return " – ".join(filter(None, dict.fromkeys((self.page, *self.headings[-2:]))))

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else self.page

    @functools.cached_property
    def text(self) -> str:
        return "".join(("\n" if part.opens_line else " ") + part.text for part in self.parts)[1:]

    @property
    def titled_text(self) -> str:
        return f"{self.title}: {self.text}" if self.title else self.text

    def spans(self) -> list[tuple[int, int]]:
        """Where each part lies in `text`."""
        ends = itertools.accumulate(len(part.text) + 1 for part in self.parts)
        return [(end - 1 - len(part.text), end - 1) for part, end in zip(self.parts, ends, strict=True)]

    def shares_section_with(self, other: "Passage") -> bool:
        return (self.file, self.headings) == (other.file, other.headings)


def passages_of(page: Page) -> list[Passage]:
    passages = []
    numbers = itertools.count()
    for headings, anchor, blocks in stretches(page.content):
        url = f"{page.url}#{anchor}" if page.url and anchor else page.url
        by_block = [list(_parts(block, next(numbers))) for block in _without_notes(blocks)]
        for parts in _packed([parts for parts in by_block if parts]):
            passages.append(Passage(file=page.file, page=page.title, headings=headings, url=url, parts=parts))
    return passages


def as_markdown(parts: Sequence[Part]) -> str:
    written = []
    for before, part in zip([None, *parts], parts, strict=False):
        if before and before.block != part.block:
            written.append("\n\n")
        elif before:
            written.append("\n" if part.opens_line else " ")
        written.append(part.shown)
    return "".join(written).strip()


def _without_notes(blocks: Sequence[Block]) -> Iterator[Paragraph | Code | Listing | Table]:
    for block in blocks:
        if isinstance(block, Note):
            yield from _without_notes(block.blocks)
        else:
            yield block


def _length(parts: Sequence[Part]) -> int:
    return sum(len(part.text) + 1 for part in parts)


def _packed(blocks: list[list[Part]]) -> Iterator[list[Part]]:
    """Whole blocks where they fit. A line that introduces the next block stays with it."""
    current: list[Part] = []
    for piece in (piece for block in blocks for piece in _divided(block)):
        if current and _length(current) + _length(piece) > USUAL_LENGTH:
            lead_in = [current.pop()] if current[-1].text.endswith(":") and len(current[-1].text) < 200 else []
            if current:
                yield current
            current = lead_in
        current += piece
    if current:
        yield current


def _divided(block: list[Part]) -> Iterator[list[Part]]:
    """Pieces of about equal length."""
    total = _length(block)
    share = total if total <= LONGEST else total / (total // USUAL_LENGTH + 1)
    piece: list[Part] = []
    length = 0
    for part in block:
        if piece and (length >= share or length + len(part.text) > LONGEST):
            yield piece
            piece, length = [], 0
        piece.append(part)
        length += len(part.text) + 1
    yield piece


class _Piece(NamedTuple):
    text: str
    markdown: str
    opens_line: bool


def _parts(block: Paragraph | Code | Listing | Table, number: int) -> Iterator[Part]:
    kind: PartKind = "prose"
    if isinstance(block, Listing):
        kind = "item" if block.first_number is None else "step"
    elif isinstance(block, Table):
        kind = "row"
    elif isinstance(block, Code):
        kind = "code"
    for text, markdown, opens_line in _pieces(block, "", ""):
        yield Part(kind, number, text, "" if markdown == text else markdown, opens_line)


def _pieces(block: Paragraph | Code | Listing | Table, marker: str, indent: str) -> Iterator[_Piece]:
    """`marker` opens the block's first line, and `indent` the others."""
    if isinstance(block, Paragraph):
        yield from _sentences(block, marker, indent)
    elif isinstance(block, Code):
        for code in _chunks(block.text, "\n"):
            lines = "\n".join(indent + line for line in [*code.split("\n"), "```"])
            yield _Piece(code, f"{marker}```\n{lines}", True)
            marker = indent
    elif isinstance(block, Table):
        for row in block.rows:
            for text in _chunks(row_text(block.header, row), " "):
                yield _Piece(text, marker + text, True)
                marker = indent
    else:
        for place, item in enumerate(block.items):
            bullet = "- " if block.first_number is None else f"{block.first_number + place}. "
            opening, inner = marker + bullet, indent + " " * len(bullet)
            for child in _without_notes(item):
                yield from _pieces(child, opening, inner)
                opening = inner
            marker = indent


def row_text(header: Sequence[str], row: Sequence[str]) -> str:
    """A row that stands alone: each cell with its column's name, or else after the row's first."""
    if header:
        cells = dict.fromkeys(
            f"{name}: {cell}" if name else cell for name, cell in zip(header, row, strict=True) if cell
        )
        text = ", ".join(cells)
    else:
        first, *rest = [cell for cell, _ in itertools.groupby(row) if cell]
        text = f"{first.rstrip(':')}: {', '.join(rest)}" if rest else first
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _chunks(text: str, separator: str) -> Iterator[str]:
    """Text that has no end of sentence in it, in pieces that fit a passage."""
    start = 0
    while len(text) - start > LONGEST:
        cut = text.rfind(separator, start + LONGEST // 2, start + LONGEST) + 1 or start + LONGEST
        yield text[start:cut].rstrip()
        start = cut
    yield text[start:]


def _sentences(paragraph: Paragraph, marker: str, indent: str) -> Iterator[_Piece]:
    text = paragraph.text
    runs = iter(paragraph.runs)
    run, run_start = next(runs), 0
    for number, (start, end, sentence) in enumerate(sentences(text)):
        marked = []
        while run_start < end:
            if own := run.text[max(start - run_start, 0) : end - run_start]:
                marked.append(run._replace(text=own))
            if run_start + len(run.text) >= end:
                break
            run_start += len(run.text)
            run = next(runs)
        opens_line = number == 0 or text[start - 1] == "\n"
        opening = marker if number == 0 else indent
        if len(sentence) <= LONGEST:
            yield _Piece(sentence, (opening if opens_line else "") + _inline_markdown(marked), opens_line)
            continue
        for chunk in _chunks(sentence, " "):
            yield _Piece(chunk, (opening if opens_line else "") + chunk, opens_line)
            opens_line = False


def _inline_markdown(runs: Sequence[Run]) -> str:
    written = []
    for (link, is_code), group in itertools.groupby(runs, lambda run: (run.link, run.is_code)):
        text = "".join(run.text for run in group)
        bare = text.strip()
        if link and bare and bare != link:
            text = text.replace(bare, f"[{bare}]({link})")
        elif is_code and bare and "`" not in bare:
            text = text.replace(bare, f"`{bare}`")
        written.append(text)
    return "".join(written)

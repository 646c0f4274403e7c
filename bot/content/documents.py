"""The document tree. Every reader produces it, and passages are cut from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Run(NamedTuple):
    """A stretch of text in one style."""

    text: str
    link: str = ""
    is_code: bool = False
    is_bold: bool = False


@dataclass
class Paragraph:
    runs: list[Run]  # a line break is a "\n" in a run

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass
class Code:
    text: str


@dataclass
class Listing:
    items: list[list["Block"]]
    first_number: int | None = None  # None for bullets; a numbered list is a procedure


@dataclass
class Table:
    header: list[str]  # one name for each column, or empty if the table has none
    rows: list[list[str]]  # merged cells are repeated


@dataclass
class Note:
    blocks: list["Block"]


Block = Paragraph | Code | Listing | Table | Note


@dataclass
class Section:
    heading: str
    anchor: str = ""
    content: list["Block | Section"] = field(default_factory=list)


@dataclass
class Page:
    file: str
    title: str
    url: str = ""
    content: list[Block | Section] = field(default_factory=list)


class Stretch(NamedTuple):
    """Blocks that stand together under one heading."""

    headings: tuple[str, ...]  # outermost first
    anchor: str
    blocks: list[Block]


def stretches(content: list[Block | Section], headings: tuple[str, ...] = (), anchor: str = "") -> Iterator[Stretch]:
    """In reading order."""
    blocks: list[Block] = []
    for child in content:
        if not isinstance(child, Section):
            blocks.append(child)
            continue
        if blocks:
            yield Stretch(headings, anchor, blocks)
            blocks = []
        yield from stretches(child.content, (*headings, child.heading), child.anchor or anchor)
    if blocks:
        yield Stretch(headings, anchor, blocks)

"""HTML tables: merged cells spread out, and the header found."""

import calendar
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lxml.html import HtmlElement

from bot.content.documents import Table

MOST_COLUMNS = 100
_WEEKDAY = re.compile(
    rf"(?i)(?:{'|'.join([*calendar.day_name, *calendar.day_abbr])}|weekday|weekend|lunes|martes|lundi|mardi|montag|dienstag)s?\b"
)


class Cell(NamedTuple):
    text: str
    is_header: bool = False
    is_bold: bool = False
    origin: int = -1  # the copies of a merged cell share it


Row = list[Cell]


def is_layout(table: HtmlElement) -> bool:
    """It only places its content on the page."""
    holds_a_page = table.xpath("boolean(.//td//table | .//td//h1 | .//td//h2 | .//td//h3)")
    holds_a_page |= table.xpath("boolean(.//td[count(p) > 4 and string-length() > 700])")
    return bool(holds_a_page or table.get("role") == "presentation" or not table.xpath("boolean(.//tr/*[2])"))


def tables(
    table: HtmlElement, read: Callable[[HtmlElement], Cell], is_content: Callable[[HtmlElement], bool]
) -> Iterator[Table]:
    rows = [row for row in _grid(table, read, is_content) if any(cell.text for cell in row)]
    rows = [line for row in rows for line in _line_by_line(row)]
    title = rows.pop(0)[0].text if len(rows) > 1 and _spans_the_table(rows[0]) else ""
    depth = _header_depth(rows)
    columns = zip(*rows[:depth], strict=True)
    header = [" ".join(dict.fromkeys(cell.text for cell in column if cell.text)) for column in columns]
    body, group = [], ""
    for row, following in zip(rows[depth:], [*rows[depth + 1 :], None], strict=False):
        if _spans_the_table(row) and following and not _spans_the_table(following):
            group = row[0].text  # it names the rows below it
        elif _spans_the_table(row):
            body.append([row[0].text, *[""] * len(row)])
        else:
            body.append([", ".join(filter(None, (title, group))), *(cell.text for cell in row)])
    if body and any(row[0] for row in body):
        yield Table(["", *header] if header else [], body)
    elif body:
        yield Table(header, [row[1:] for row in body])


def _span(cell: HtmlElement, name: str, most: int) -> int:
    written = cell.get(name, "1").strip()
    return min(max(int(written), 1), most) if written.isdecimal() and len(written) < 9 else 1


def _grid(
    table: HtmlElement, read: Callable[[HtmlElement], Cell], is_content: Callable[[HtmlElement], bool]
) -> list[Row]:
    written = [row for row in table.xpath("./tr | ./*/tr") if is_content(row) and is_content(row.getparent())]
    grid: list[dict[int, Cell]] = [{} for _ in written]
    origin = 0
    for number, row in enumerate(written):
        column = 0
        for element in filter(is_content, row.xpath("./td | ./th")):
            while column in grid[number]:
                column += 1
            origin += 1
            cell = read(element)._replace(origin=origin)
            if row.getparent().tag == "thead":
                cell = cell._replace(is_header=True)
            width = _span(element, "colspan", MOST_COLUMNS)
            for covered in grid[number : number + _span(element, "rowspan", len(grid))]:
                covered.update(dict.fromkeys(range(column, column + width), cell))
            column += width
    width = max((max(row, default=-1) + 1 for row in grid), default=0)
    return [[row.get(column, Cell("")) for column in range(width)] for row in grid]


def _line_by_line(row: Row) -> list[Row]:
    """Names typed one under another in one cell, with a figure for each in the next, are rows of their own."""
    names, *figures = columns = [cell.text.split("; ") for cell in row]
    are_aligned = len(names) > 1 and all(len(own) == len(names) for own in figures)
    if not figures or not are_aligned or any(_shape(text) == "words" for own in figures for text in own):
        return [row]
    return [
        [cell._replace(text=text) for cell, text in zip(row, line, strict=True)] for line in zip(*columns, strict=True)
    ]


def _spans_the_table(row: Row) -> bool:
    return row[0].origin == row[-1].origin != -1


def _is_marked(row: Row) -> bool:
    return all(cell.is_header or cell.is_bold or not cell.text for cell in row)


def _shape(text: str) -> str:
    if re.search(r"(?i)\d ?[ap]\.?m\b|\d[:.h]\d\d\s*(?:-|–|to)", text):
        return "time"
    if re.search(r"[$£€¥₹]\s?\d|\d\s?[$£€¥₹]", text):
        return "money"
    return "number" if re.fullmatch(r"[\d\s.,%+-]+", text) else "words"


def _looks_like_names(first: Row, body: list[Row]) -> bool:
    """For a first row that nothing marks as a header."""
    if not first[0].text:
        return True
    differs = False
    for column, cell in enumerate(first[1:], 1):
        below = [row[column].text for row in body[:20] if row[column].text]
        usual = Counter(map(_shape, below)).most_common(1)[0][0] if below else "words"
        if cell.text in below or (usual != "words" and usual == _shape(cell.text)):
            return False
        differs |= usual != "words"
    # Read as a row, the header of two columns does no harm: "Item: Cost. Tea: £2."
    if len(first) == 2:
        return differs and first[1].text.istitle() and not re.search(r"(?i)\d|free|closed|none", first[1].text)
    return differs or all(len(cell.text.split()) <= 4 and not re.search(r"\d", cell.text) for cell in first)


def _header_depth(rows: list[Row]) -> int:
    if len(rows) < 2 or all(_WEEKDAY.match(row[0].text) for row in rows[:2]):
        return 0
    stands_out = _is_marked(rows[0]) and not all(map(_is_marked, rows))
    depth = 1 if stands_out or _looks_like_names(rows[0], rows[1:]) else 0
    while 0 < depth < len(rows) - 1 and not _spans_the_table(rows[depth]):
        above, row = rows[depth - 1], rows[depth]
        has_merged_names = len({cell.origin for cell in above}) < len(above)
        continues = not row[0].text or row[0].origin == above[0].origin
        if not (all(cell.is_header for cell in row) or (has_merged_names and (continues or _is_marked(row)))):
            break
        depth += 1
    return depth

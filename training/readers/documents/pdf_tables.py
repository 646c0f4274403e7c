"""Tables with no borders, such as price lists, which the layout analysis reads as prose or column by column."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from liteparse.types import LayoutBlock, LayoutCell, ParsedPage

from training.readers.documents.pdf_lines import by_line

_GAP = 1.5  # between cells, in line heights
_ALIGNED = 4  # points
_LONGEST_NAME = 5  # words in a row's first cell


class _Cell(NamedTuple):
    text: str
    left: float
    right: float
    items: tuple[int, ...]  # of the page's text items

    def lines_up_with(self, other: "_Cell") -> bool:
        edges = (
            self.left - other.left,
            self.right - other.right,
            (self.left + self.right - other.left - other.right) / 2,
        )
        return min(map(abs, edges)) < _ALIGNED


Row = list[_Cell]


def with_borderless_tables(page: ParsedPage) -> list[LayoutBlock]:
    """Blocks give way to a table only if it holds all of their text, so nothing is lost."""
    blocks = [block for block in page.blocks or () if block.kind not in ("figure", "rule")]
    for rows in filter(_is_a_table, _aligned_runs(page)):
        items = {item for row in rows for cell in row for item in cell.items}
        touched = [block for block in blocks if items.intersection(block.text_item_indices)]
        if touched and all(
            own.kind not in ("table", "list_item") and items.issuperset(own.text_item_indices) for own in touched
        ):
            cells = [[LayoutCell(text=cell.text) for cell in row] for row in rows]
            table = LayoutBlock("table", rows=cells, bbox=touched[0].bbox)
            blocks = [table if own is touched[0] else own for own in blocks if own is touched[0] or own not in touched]
    return blocks


def _lines(page: ParsedPage) -> Iterator[Row]:
    items = page.text_items
    for line in by_line(items, range(len(items))):
        row: Row = []
        for at in line:
            item = items[at]
            cell = _Cell(item.text.strip(), item.x, item.x + item.width, (at,))
            if row and item.x - row[-1].right < _GAP * item.height:
                row[-1] = _joined(row[-1], cell)._replace(right=cell.right)
            else:
                row.append(cell)
        yield row


def _joined(first: _Cell, second: _Cell) -> _Cell:
    return first._replace(text=f"{first.text} {second.text}", items=first.items + second.items)


def _aligned_runs(page: ParsedPage) -> Iterator[list[Row]]:
    rows: list[Row] = []
    for line in _lines(page):
        if rows and len(line) == len(rows[-1]) and all(map(_Cell.lines_up_with, line, rows[-1])):
            rows.append(line)
        elif rows and len(line) == 1 and line[0].lines_up_with(rows[-1][-1]):  # the last cell is wrapped
            rows[-1][-1] = _joined(rows[-1][-1], line[0])
        else:
            yield rows
            rows = [line] if len(line) > 1 else []
    yield rows


def _is_a_table(rows: list[Row]) -> bool:
    """And not two columns of prose, whose lines are long and begin in mid-sentence."""
    if len(rows) < 2 or median(len(row[0].text.split()) for row in rows) > _LONGEST_NAME:
        return False
    has_figures = all(
        any(map(str.isdigit, row[-1].text)) and len(row[-1].text.split()) <= _LONGEST_NAME for row in rows
    )
    runs_on = sum(row[-1].text[0].islower() for row in rows) > len(rows) / 4
    return has_figures or (len(rows) > 2 and not runs_on)

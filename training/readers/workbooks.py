"""The cells of a workbook as a reader sees them. Hidden sheets, rows and columns are left out."""

import io
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from models.errors import ChinwagError
from training.readers import office
from training.readers.cell_formats import shown

Cells = dict[tuple[int, int], str]  # by row and column, from 1; only those that hold something
Merge = tuple[int, int, int]  # the first and last row, and the column
_MOST_MERGED = _MOST_REPEATED = 1000
_TABLE, _TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "text"))


def sheets(path: Path) -> list[tuple[str, Cells]]:
    if path.suffix.lower() == ".xls":
        return _xls(path)
    with office.opening(path, "a spreadsheet") as archive:
        return list(_ods(archive.read("content.xml")) if path.suffix.lower() == ".ods" else _xlsx(path))


def _visible(cells: Cells, merges: Iterable[Merge], hidden_rows: set[int], hidden_columns: set[int]) -> Cells:
    """A cell that is merged over several rows stands in each."""
    for first, last, column in merges:
        if (first, column) in cells:
            cells |= {(row, column): cells[first, column] for row in range(first, min(last, first + _MOST_MERGED) + 1)}
    return {
        (row, column): text
        for (row, column), text in cells.items()
        if text.strip() and row not in hidden_rows and column not in hidden_columns
    }


def _xlsx(path: Path) -> Iterator[tuple[str, Cells]]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # of features that it would lose in saving
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=True, rich_text=True)
    for sheet in (own for own in book.worksheets if own.sheet_state == "visible"):
        stored: dict[tuple[int, int], Any] = vars(sheet)["_cells"]  # its iterators fill in every empty cell
        cells = {place: _xlsx_text(cell) for place, cell in stored.items() if cell.value is not None}
        merges = [(own.min_row, own.max_row, own.min_col) for own in sheet.merged_cells.ranges]
        rows = {number for number, row in sheet.row_dimensions.items() if row.hidden}
        spans = (range(own.min or 0, (own.max or 0) + 1) for own in sheet.column_dimensions.values() if own.hidden)
        yield sheet.title, _visible(cells, merges, rows, {column for span in spans for column in span})


def _xlsx_text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(cell.value, list):  # runs in different styles
        text = "".join(str(run) for run in cell.value if isinstance(run, str) or not run.font.strike)
    else:
        text = "" if cell.has_style and cell.font.strike else shown(cell.value, cell.number_format)
    return unescape(text).replace("\r\n", "\n")


def _xls(path: Path) -> list[tuple[str, Cells]]:
    import xlrd

    def text(cell: Any) -> str:
        value, style = cell.value, book.xf_list[cell.xf_index]
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(value, book.datemode)
        return (
            ""
            if book.font_list[style.font_index].struck_out
            else shown(value, book.format_map[style.format_key].format_str)
        )

    try:
        book = xlrd.open_workbook(path, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except Exception as error:  # a damaged file can fail anywhere in the reader
        raise ChinwagError(
            f"{path} cannot be opened as a spreadsheet. Save it as .xlsx, without a password."
        ) from error
    found = []
    for sheet in (own for own in book.sheets() if not own.visibility):
        cells = {(r, c): text(cell) for r, row in enumerate(sheet.get_rows(), 1) for c, cell in enumerate(row, 1)}
        merges = [(first + 1, end, column + 1) for first, end, column, _ in sheet.merged_cells]
        rows, columns = (
            {at + 1 for at, own in kind.items() if own.hidden} for kind in (sheet.rowinfo_map, sheet.colinfo_map)
        )
        found.append((sheet.name, _visible(cells, merges, rows, columns)))
    return found


def _ods(content: bytes) -> Iterator[tuple[str, Cells]]:
    """The file holds each cell's text as it is shown."""
    from lxml import etree

    def placed(elements: Iterable[Any], repeats: str) -> Iterator[tuple[int, Any]]:
        position = 1
        for element in elements:
            count = int(element.get(_TABLE + repeats, 1))
            if len(element) or element.get(_TABLE + "visibility"):
                yield from ((at, element) for at in range(position, position + min(count, _MOST_REPEATED)))
            position += count

    root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    for space in root.iter(_TEXT + "s", _TEXT + "line-break"):
        space.text = " " if space.tag.endswith("}s") else "\n"
    hidden = root.xpath("//*[*/@*[local-name()='display']='false']/@*[local-name()='name']")
    for table in (own for own in root.iter(_TABLE + "table") if own.get(_TABLE + "style-name") not in hidden):
        cells: Cells = {}
        merges, hidden_rows = [], set()
        for row, row_element in placed(table.iter(_TABLE + "table-row"), "number-rows-repeated"):
            if row_element.get(_TABLE + "visibility", "visible") != "visible":
                hidden_rows.add(row)
            for column, cell in placed(row_element, "number-columns-repeated"):
                cells[row, column] = "\n".join("".join(line.itertext()) for line in cell.findall(_TEXT + "p"))
                merges.append((row, row + int(cell.get(_TABLE + "number-rows-spanned", 1)) - 1, column))
        columns = placed(table.iter(_TABLE + "table-column"), "number-columns-repeated")
        hidden_columns = {at for at, own in columns if own.get(_TABLE + "visibility", "visible") != "visible"}
        yield table.get(_TABLE + "name"), _visible(cells, merges, hidden_rows, hidden_columns)

"""Rows from CSV, TSV and Excel files, found under their header wherever it is."""

import csv
import io
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from models.errors import ChinwagError
from models.text import read_text

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
Columns = Mapping[str, Sequence[str]]  # each column that is needed -> the other names that it goes by
Row = tuple[str, dict[str, str]]  # its place, and its cells
Sheet = tuple[str, list[tuple[int, list[str]]]]  # its place, and its numbered rows
_HEADER_WITHIN, _MOST_COLUMNS = 30, 200
csv.field_size_limit(10_000_000)
# A column and its value, as help desks mark an article that customers cannot see.
_UNPUBLISHED = {
    *(("draft", mark) for mark in ("true", "yes", "y", "1", "x")),
    *(("published", mark) for mark in ("false", "no", "n", "0")),
    *((column, mark) for column in ("status", "state") for mark in ("draft", "archived", "unpublished")),
}


def read_table(path: Path, columns: Columns, also: re.Pattern[str] | None = None) -> Iterator[Row]:
    """Further columns whose names match `also` are given too, under their positions. Drafts are left out."""
    is_book = path.suffix.lower() not in (".csv", ".tsv")
    for place, rows in _wanted(_sheets(path), columns) if is_book else [(f"{path}, line", delimited(path, columns)[0])]:
        rows = [(line, cells) for line, cells in rows if any(cell.strip() for cell in cells)]
        at = next(
            (
                at
                for at, (_, cells) in enumerate(rows[:_HEADER_WITHIN])
                if len(positions(cells, columns)) == len(columns)
            ),
            None,
        )
        if at is None:
            nearest = max(rows[:_HEADER_WITHIN], key=lambda row: len(positions(row[1], columns)), default=(1, []))
            missing = " and ".join(f"`{name}`" for name in columns if name not in positions(nearest[1], columns))
            found = f"The row has: {', '.join(nearest[1])[:100]}." if nearest[1] else "It is empty."
            raise ChinwagError(
                f"{place} {nearest[0]}: no {missing} column. {found} Add a header row with {' and '.join(columns)}."
            )
        header = rows[at][1]
        found_at, longest = positions(header, columns), 2 * max(map(len, header))
        column_names = list(names(header))
        further = [at for at, name in enumerate(column_names) if also and also.fullmatch(name)]
        wanted = found_at | {str(at): at for at in further if at not in found_at.values()}
        for line, cells in rows[at + 1 :]:
            if not _UNPUBLISHED.isdisjoint(zip(column_names, (cell.strip().lower() for cell in cells), strict=False)):
                continue
            if any(cell.strip() for cell in cells[len(header) :]):
                raise ChinwagError(
                    f"{place} {line}: more cells than the header has. Put double quotes around text that has a comma in it."
                )
            # A header is repeated where two files were joined.
            if max(map(len, cells)) > longest or positions(cells, columns) != found_at:
                yield (
                    f"{place} {line}",
                    {
                        name: cells[index].replace("\xa0", " ").strip() if index < len(cells) else ""
                        for name, index in wanted.items()
                    },
                )


def _wanted(sheets: list[Sheet], columns: Columns) -> list[Sheet]:
    """Beside the table, a workbook often has a sheet of notes. One with none of the columns is passed over aloud."""
    wanted = [sheet for sheet in sheets if any(positions(cells, columns) for _, cells in sheet[1][:_HEADER_WITHIN])]
    for place, rows in sheets:
        if wanted and (place, rows) not in wanted and any(any(cells) for _, cells in rows):
            print(
                f"{place.removesuffix(', row')} has no {' or '.join(columns)} column, and was left out.",
                file=sys.stderr,
            )
    return wanted or sheets[:1]


def names(header: Sequence[str]) -> list[str]:
    return [re.sub(r"[\W_]+", " ", cell).strip().casefold() for cell in header]


def positions(header: Sequence[str], columns: Columns) -> dict[str, int]:
    named = names(header)
    return {
        column: named.index(found[0])
        for column, aliases in columns.items()
        if (found := [name for name in (column, *aliases) if name in named])
    }


def delimited(path: Path, columns: Columns) -> tuple[list[tuple[int, list[str]]], str]:
    """The numbered rows, and the delimiter, which is the one that makes the header appear."""
    text = read_text(path)
    top = text.split("\n", _HEADER_WITHIN)[:-1] or [text]

    def fit(delimiter: str) -> int:
        return max(len(positions(line.split(delimiter), columns)) for line in top)

    delimiter = max("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|", key=fit)
    rows, line = [], 1
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("a stray quote has swallowed rows")
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if delimiter == "\t":  # most programs write tab-separated text without quoting
            return [(number, row.split("\t")) for number, row in enumerate(text.split("\n"), 1)], delimiter
        raise ChinwagError(
            f'{path}, line {line}: a quoted cell is not closed properly. Write a quote inside a cell as "".'
        ) from error
    return rows, delimiter


def _sheets(path: Path) -> list[Sheet]:
    """Only the columns that hold something in a sheet's first rows are kept, so a stray cell costs nothing."""
    from training.readers import workbooks

    found = []
    for name, cells in workbooks.sheets(path):
        numbers = sorted({row for row, _ in cells})
        top = set(numbers[:_HEADER_WITHIN])
        columns = sorted({column for row, column in cells if row in top})[:_MOST_COLUMNS]
        rows = [(row, [cells.get((row, column), "") for column in columns]) for row in numbers]
        found.append((f"{path}, sheet {name}, row", rows))
    return found


def as_cell(text: str) -> str:
    """For a table that we write: what a spreadsheet would run as a formula stays text."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text

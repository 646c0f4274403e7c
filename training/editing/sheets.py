"""A table that is edited in place. Whatever is not touched, other columns and notes included, stays as it was."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from models.errors import ChinwagError
from models.text import read_text
from training.readers import tables


class Sheet:
    """Rows under a header. Change `rows`, by setting cells, emptying a row or adding one, and then ask for `content`."""

    def __init__(self, path: Path, columns: tables.Columns, holding: str = "") -> None:
        """Of a workbook, the sheet that is `holding` that text in a cell."""
        self._path, self._delimiter = path, ","
        self._book: Any = None
        if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
            raise ChinwagError(f"{path.name} cannot be edited here. Save it as .xlsx or .csv, and upload that.")
        if not path.exists():
            numbered = [(0, list(columns))]
        elif path.suffix.lower() == ".xlsx":
            numbered = self._from_book(holding)
        else:
            numbered, self._delimiter = tables.delimited(path, columns)
        self._read = [(number, list(cells)) for number, cells in numbered]
        header_at = next(
            at for at, (_, cells) in enumerate(numbered) if len(tables.positions(cells, columns)) == len(columns)
        )
        self._all = [cells for _, cells in numbered]
        self.header, self.rows = self._all[header_at], self._all[header_at + 1 :]
        self._above = self._all[: header_at + 1]
        self.at = tables.positions(self.header, columns)

    def _from_book(self, holding: str) -> list[tuple[int, list[str]]]:
        import openpyxl

        self._book = openpyxl.load_workbook(self._path)
        for self._sheet in self._book.worksheets:  # noqa: B020
            if self._sheet.max_row > 100_000 or self._sheet.merged_cells.ranges:
                continue
            rows = [
                ["" if cell is None else str(cell) for cell in row] for row in self._sheet.iter_rows(values_only=True)
            ]
            if any(" ".join(cell.split()) == holding for row in rows for cell in row):
                return list(enumerate(rows, 1))
        raise ChinwagError(
            f"That entry cannot be edited here, as its sheet has merged cells or formulas. Edit {self._path.name} itself."
        )

    def columns_like(self, pattern: re.Pattern[str]) -> list[int]:
        return [at for at, name in enumerate(tables.names(self.header)) if pattern.fullmatch(name)]

    def add(self, values: dict[str, str], like: Sequence[str] = ()) -> list[str]:
        row = [*like, *[""] * (len(self.header) - len(like))]
        for name, value in values.items():
            row[self.at[name]] = value
        self.rows.append(row)
        return row

    def content(self) -> bytes:
        rows = [*self._above, *self.rows]
        return self._as_book(rows) if self._book else self._as_text(rows)

    def _as_text(self, rows: list[list[str]]) -> bytes:
        lines = read_text(self._path).split("\n") if self._path.exists() else []
        ends = [*(number for number, _ in self._read[1:]), len(lines) + 1]
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self._delimiter, lineterminator="\n")
        for at, row in enumerate(rows):
            if lines and at < len(self._read) and row == self._read[at][1]:
                text.write("\n".join(lines[self._read[at][0] - 1 : ends[at] - 1]).rstrip("\n") + "\n")
            elif row:
                writer.writerow(row)
        return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8

    def _as_book(self, rows: list[list[str]]) -> bytes:
        for number, row in reversed(list(enumerate(rows, 1))):
            before = self._read[number - 1][1] if number <= len(self._read) else [""] * len(row)
            if not row:
                self._sheet.delete_rows(number)
            for column, (new, old) in enumerate(zip(row, before, strict=False), 1):
                if new != old:
                    cell = self._sheet.cell(number, column)
                    cell.value, cell.data_type = new, "s"  # never a formula
        saved = io.BytesIO()
        self._book.save(saved)
        return saved.getvalue()

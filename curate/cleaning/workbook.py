"""Changing a few cells of the user's workbook, and keeping the rest."""

import datetime
import io
import re
import zipfile
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl import load_workbook
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import TableColumn

from curate.core.files import written_aside
from curate.formats.number_formats import shown
from curate.formats.table_writer import sheet_cell


class Workbook:
    """Rows count from 1, as a table's do, and columns from 0."""

    def __init__(self, path: Path, sheet: str = "") -> None:
        self._book = load_workbook(path, rich_text=True)
        self.sheet = self._book[sheet] if sheet else self._book.active
        formulas = [cell for own in self._book.worksheets for cell in own._cells.values() if cell.data_type == "f"]
        values = load_workbook(path, data_only=True) if formulas else {}
        self._results = {cell: values[cell.parent.title][cell.coordinate] for cell in formulas}
        self._merged = {place: merged for merged in self.sheet.merged_cells.ranges for place in merged.cells}

    def width(self, from_row: int) -> int:
        """As far as anything is written, be it a formula that gives nothing."""
        cells = self.sheet._cells.values()
        return max((cell.column for cell in cells if cell.row >= from_row and cell.value is not None), default=0)

    def delete_column(self, column: int, from_row: int) -> None:
        """A title above it stays. Formulas that move become their results, since what they refer to may move too."""
        for cell, result in self._results.items():
            moves = cell.parent is self.sheet and cell.row >= from_row and cell.column > column + 1
            if moves and cell.data_type == "f" and result.value is not None:
                self.put(cell.row, cell.column - 1, result.value)
        rest = CellRange(None, column + 2, from_row, max(column + 2, self.sheet.max_column), self.sheet.max_row)
        self.sheet.move_range(rest, cols=-1)

    def put(self, row: int, column: int, value: Any) -> Any:
        """Set a cell so that text stays text."""
        cell = self.sheet.cell(row, column + 1)
        if isinstance(value, str):
            safe = sheet_cell(self.sheet, value)
            cell.value, cell.number_format = safe.value, safe.number_format
            cell.data_type = safe.data_type
        else:
            cell.value = value
        return cell

    def mend(self, row: int, column: int, value: str) -> None:
        """Change one row's value. A number stays a number, and cells that were merged with it keep theirs."""
        if merged := self._merged.get((row, column + 1)):
            for place in merged.cells:
                self._merged.pop(place, None)
            shared = self.sheet.cell(merged.min_row, merged.min_col).value
            self.sheet.unmerge_cells(merged.coord)
            for below in range(merged.min_row + 1, merged.max_row + 1):
                self.put(below, merged.min_col - 1, shared)
        cell = self.sheet.cell(row, column + 1)
        is_number = type(cell.value) is int and bool(re.fullmatch(r"[0-9]{1,15}", value))
        is_number = is_number and shown(int(value), cell.number_format) == value
        self.put(row, column, int(value) if is_number else value)

    def filter_to(self, header_row: int, last_row: int, width: int) -> None:
        """Let the filter span so many columns, so that sorting keeps each row whole."""
        # A range that is formatted as a table has its own filter, and Excel refuses another over it.
        table = next((own for own in self.sheet.tables.values() if CellRange(own.ref).min_row == header_row), None)
        if table:
            span = CellRange(table.ref)
            span.max_col = width
            table.ref, table.tableColumns = span.coord, table.tableColumns[: span.size["columns"]]
            for column in range(span.min_col + len(table.tableColumns), width + 1):
                name = str(self.sheet.cell(header_row, column).value or f"column {column}")
                self.put(header_row, column - 1, name)
                table.tableColumns.append(TableColumn(1 + max(own.id for own in table.tableColumns), name=name))
        if (chooser := table.autoFilter if table else self.sheet.auto_filter) is None:
            return
        span = CellRange(chooser.ref) if chooser.ref else CellRange(None, 1, header_row, width, last_row)
        span.max_col = width
        chooser.ref, chooser.sortState = span.coord, None
        # A choice in a column that is gone must not go on hiding rows.
        if any(own.colId >= span.size["columns"] for own in chooser.filterColumn):
            chooser.filterColumn = []
            for row in range(header_row + 1, last_row + 1):
                self.sheet.row_dimensions[row].hidden = False

    def forget_columns_from(self, column: int) -> None:
        """Their widths and styles. One setting may span many columns, and Excel refuses settings that overlap."""
        for letter, setting in list(self.sheet.column_dimensions.items()):
            setting.reindex()
            setting.max = min(setting.max, column)
            if setting.min > column:
                del self.sheet.column_dimensions[letter]

    def save(self, out: Path) -> None:
        """openpyxl keeps formulas but not their results, which are all that most programs read. They are put back."""
        self._book.save(saved := io.BytesIO())
        results: dict[str, dict[str, Any]] = {}
        for cell, result in self._results.items():
            if cell.data_type == "f" and result.value is not None:
                results.setdefault(cell.parent.path.lstrip("/"), {})[cell.coordinate] = result
        with written_aside(out) as draft, zipfile.ZipFile(saved) as parts, zipfile.ZipFile(draft, "w") as whole:
            for part in parts.infolist():
                data = parts.read(part)
                whole.writestr(part, _with_results(data, results[part.filename]) if part.filename in results else data)


def _with_results(sheet_xml: bytes, results: dict[str, Any]) -> bytes:
    root = etree.fromstring(sheet_xml)
    for slot in root.iterfind(".//{*}c[{*}f]/{*}v"):
        cell = slot.getparent()
        if result := results.get(cell.get("r")):
            value = result.value
            if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
                value = to_excel(value, result.parent.parent.epoch)
            cell.set("t", {"s": "str", "d": "n"}.get(result.data_type, result.data_type))
            slot.text = str(int(value) if isinstance(value, bool) else value)
    return etree.tostring(root)

"""Writing a table in the form that its extension names, so that no spreadsheet runs a cell."""

import codecs
import csv
import errno
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

from curate.core.errors import CurateError
from curate.core.files import written_aside
from curate.core.temporary import temporary_files_in
from curate.formats.cells import guarded

SHEET_ROWS = 1_048_576
SHEET_CELL_CHARACTERS = 32_767
# XML cannot hold these, and workbooks spell them _xHHHH_.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_table(
    path: str | Path,
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    titles: Sequence[Sequence[str]] = (),
    separator: str = "",
    encoding: str | None = "utf-8",
    dialect: Mapping[str, Any] | None = None,
    guard: Callable[[str], str] = guarded,
) -> int:
    """Write CSV, TSV, xlsx, JSON Lines or a JSON list, whole or not at all, and return the number of rows.

    Cells are text, numbers, booleans or None; NaN is empty. `titles` are rows above the header. `guard` is
    what keeps a text cell of CSV or TSV from being a formula. An `encoding` of None is for a table that people
    edit: UTF-8, with a byte-order mark unless all is ASCII, since Excel garbles accents without one.
    """
    suffix, count = Path(path).suffix.lower(), 0
    if suffix in (".xls", ".xlsm", ".ods", ".parquet"):
        raise CurateError(f"{path}: curate writes tables as .csv, .tsv, .xlsx or .jsonl.")

    def plain() -> Iterable[list[Any]]:
        nonlocal count
        for row in rows:
            count += 1
            yield [cell if type(cell) is str else _plain(cell) for cell in row]

    if suffix in (".jsonl", ".ndjson", ".json"):
        write_objects(path, (dict(zip(header, row, strict=True)) for row in plain()))
        return count
    if suffix == ".xlsx":
        write_workbook(path, chain(titles, [header] if header else [], plain()))
        return count
    with written_aside(path) as draft:
        with draft.open("w", encoding=encoding or "utf-8", newline="") as file:
            delimiter = separator or ("\t" if suffix in (".tsv", ".tab") else ",")
            writer = csv.writer(file, delimiter=delimiter, **dialect or {})
            every = chain(titles, [header] if header else [], plain())
            writer.writerows(_delimited_row(row, guard) for row in every)
        if not encoding and not (data := draft.read_bytes()).isascii():
            draft.write_bytes(codecs.BOM_UTF8 + data)
    return count


def write_objects(path: str | Path, objects: Iterable[Mapping[str, Any]]) -> None:
    """As JSON Lines, or as a list if the name ends in .json."""
    lines = (json.dumps(row, ensure_ascii=False) for row in objects)
    with written_aside(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        if Path(path).suffix.lower() == ".json":
            file.write("[\n" + ",\n".join(lines) + "\n]\n")
        else:
            file.writelines(line + "\n" for line in lines)


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    if isinstance(cell, float):
        return cell if cell - cell == 0 else None
    if cell is None or isinstance(cell, int):
        return cell
    return None if type(cell).__name__ in ("NAType", "NaTType") else str(cell)


def _delimited_row(row: Sequence[Any], guard: Callable[[str], str]) -> list[Any]:
    return [guard(cell) if type(cell) is str else str(cell).lower() if type(cell) is bool else cell for cell in row]


def sheet_cell(sheet: Any, value: Any) -> Any:
    """An openpyxl cell in which text stays text, even when someone edits it."""
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str):
        return value
    text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if len(text) > SHEET_CELL_CHARACTERS:
        raise CurateError(f"A text of {len(value):,} characters does not fit a workbook's cell. Write CSV instead.")
    cell = WriteOnlyCell(sheet, text or None)
    cell.data_type, cell.number_format = "s", "@"
    return cell


def write_workbook(path: str | Path, rows: Iterable[Sequence[Any]], lay_out: Callable[[Any], object] = id) -> None:
    """`lay_out` is given the openpyxl sheet before any row is written, to add sizes and images."""
    with written_aside(path) as draft:
        _write_workbook(draft, rows, lay_out)


def _write_workbook(path: Path, rows: Iterable[Sequence[Any]], lay_out: Callable[[Any], object]) -> None:
    from lxml.etree import SerialisationError
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    lay_out(sheet)
    try:
        try:
            for number, row in enumerate(rows, 1):
                if number > SHEET_ROWS:
                    raise CurateError(f"A workbook holds {SHEET_ROWS:,} rows at most. Write CSV instead.")
                # The first row starts openpyxl's temporary copy of the cells, which must not outlive the draft.
                with temporary_files_in(path.parent) if number == 1 else nullcontext():
                    sheet.append([sheet_cell(sheet, cell) for cell in row])
        finally:
            book.save(path)
    except SerialisationError as error:
        raise OSError(errno.ENOSPC, f"its disk may be full ({error})") from error

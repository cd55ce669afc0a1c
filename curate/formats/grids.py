"""Rows of text from delimited files, workbooks and JSON, before any row is taken for the header."""

import csv
import datetime
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curate.core.errors import Problem
from curate.formats import inputs
from curate.formats.inputs import Malformed

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

MAX_CELL_CHARACTERS = 10_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_COLUMNS = 2_000

_NUMBERS_AS_WRITTEN = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "", strict=False)
csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


def delimited(path: Path, encoding: str, dialect: dict[str, Any], problems: list[Problem]) -> Iterator[Row]:
    with inputs.opened(path, encoding, newline="") as file:
        reader, number = csv.reader(file, strict=True, **dialect), 0
        while True:
            try:
                for cells in reader:
                    number += 1
                    yield number, cells
                return
            except csv.Error as error:
                number += 1
                cause = f"a quote mark opens a cell but does not end it ({error})"
                problems.append(Problem(f"{path}, row {number}", cause))


def sheets(path: Path) -> dict[str, list[Row]]:
    """A workbook's visible sheets. A cell merged down several rows counts in each."""
    import python_calamine as calamine

    inputs.check_size(path)
    found, merges = {}, path.suffix.lower() != ".ods"
    try:
        if zipfile.is_zipfile(path):
            _check_unpacked_size(path)
        with path.open("rb") as file:
            book = calamine.load_workbook(file)
        for about in book.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible and about.typ == calamine.SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                grid = [list(map(_sheet_text, row)) for row in sheet.to_python(skip_empty_area=False)]
                for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
                    for row in grid[top + 1 : bottom + 1]:
                        row[left : left + 1] = grid[top][left : left + 1]
                found[about.name] = list(enumerate(grid, 1))
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Malformed(f"not a workbook that can be read ({error})") from error
    return found


def objects(path: Path, encoding: str, problems: list[Problem]) -> Iterator[tuple[int, dict[str, str]]]:
    """The objects of a JSON Lines file or a JSON list, with every value as text."""
    if inputs.head(path).lstrip().startswith("["):
        listed = inputs.parse_json(inputs.read_text(path, encoding))
        texts: Iterator[tuple[int, str]] = enumerate(map(json.dumps, listed), 1)
    else:
        texts = inputs.lines(path, encoding)
    for number, text in texts:
        try:
            row = inputs.parse_json(text, _NUMBERS_AS_WRITTEN)
            if type(row) is not dict:
                raise Malformed("not a JSON object")
            for name, value in row.items():
                if type(value) is not str:
                    row[name] = "" if value is None else json.dumps(inputs.parse_json(text)[name], ensure_ascii=False)
        except Malformed as error:
            problems.append(Problem(f"{path}, row {number}", str(error)))
        else:
            yield number, row


def _sheet_text(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return value.isoformat(" ") if isinstance(value, datetime.datetime) else str(value)


def _check_unpacked_size(path: Path) -> None:
    """The workbook library fills in every cell up to the farthest, and aborts the process if they do not fit."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > inputs.MAX_TABLE_BYTES:
            raise Malformed(f"larger, unpacked, than the limit of {inputs.MAX_TABLE_BYTES // 10**6:,} MB")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                width = height = 1
                with archive.open(name) as sheet:
                    while chunk := sheet.read(1 << 24):
                        # A cell that closes at once holds only formatting.
                        used = re.findall(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', chunk) or [(b"A", b"1")]
                        widest = max({letters.rjust(3, b"@") for letters, _ in used})
                        width = max(width, sum((letter - 64) * 26**i for i, letter in enumerate(widest[::-1])))
                        height = max(height, int(used[-1][1]))
                if width * height > MAX_SHEET_CELLS:
                    raise Malformed(
                        f"a sheet spans {height:,} rows and {width:,} columns, over the limit of "
                        f"{MAX_SHEET_CELLS:,} cells. Delete its stray cells, or save it as CSV"
                    )

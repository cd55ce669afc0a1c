"""A workbook's sheets as rows of text, each cell as it is shown.

calamine reads the values. It gives no number formats, so those come from the file's own parts.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curate.core import zips
from curate.formats import inputs, markup
from curate.formats.grids import Row
from curate.formats.inputs import Malformed
from curate.formats.number_formats import general, shown

MAX_SHEET_CELLS = 50_000_000
ERRORS = "cells with an error such as #N/A, read as empty"
UNSAVED = "formulas with no saved result, read as empty (open and save the workbook to compute them)"

Place = tuple[int, int]
Look = tuple[Place, Callable[[Any], str] | str]
"""A cell, and how its value is shown; or ERRORS or UNSAVED."""


@dataclass
class Worksheet:
    rows: list[Row]
    all_text: bool
    """Whether no cell is a number or a date, so that nothing typed into it was converted."""
    unread: dict[str, list[Place]] = field(default_factory=dict)
    """The cells that have no value to read, by the cause."""


def sheets(path: Path) -> dict[str, Worksheet]:
    """The visible sheets. A cell merged down several rows counts in each."""
    import python_calamine as calamine

    inputs.check_size(path)
    data, found, merges = zips.read_file(path), {}, path.suffix.lower() != ".ods"
    try:
        if zipped := zipfile.is_zipfile(io.BytesIO(data)):
            _check_unpacked_size(data)
        book = calamine.load_workbook(io.BytesIO(data))
        looks = _ods_looks if not merges else _xlsx_looks if zipped else _xls_looks
        for about in book.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible and about.typ == calamine.SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                found[about.name] = own = _as_shown(
                    sheet.to_python(False, preserve_errors=True), looks(data, about.name)
                )
                for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
                    for _, row in own.rows[top + 1 : bottom + 1]:
                        row[left : left + 1] = own.rows[top][1][left : left + 1]
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        *inputs.WRONG_SHAPE,
    ) as error:
        raise Malformed(f"not a workbook that can be read ({error})") from error
    return found


def cell_name(place: Place) -> str:
    letters, column = "", place[1] + 1
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(65 + letter) + letters
    return f"{letters}{place[0] + 1}"


def _as_shown(grid: list[list[Any]], looks: Iterator[Look]) -> Worksheet:
    from python_calamine import CellError

    typed = {(r, c): value for r, row in enumerate(grid) for c, value in enumerate(row) if type(value) is not str}
    sheet = Worksheet(list(enumerate(grid, 1)), not typed)
    for (row, column), value in typed.items():
        grid[row][column] = "" if isinstance(value, CellError) else general(value)
        if isinstance(value, CellError):
            sheet.unread.setdefault(ERRORS, []).append((row, column))
    for place, look in looks:
        if isinstance(look, str):
            sheet.unread.setdefault(look, []).append(place)
        row, column = place
        if row < len(grid) and column < len(grid[row]) and grid[row][column]:
            grid[row][column] = "" if isinstance(look, str) else look(typed.get(place, grid[row][column]))
    return sheet


def _xlsx_looks(data: bytes, name: str) -> Iterator[Look]:
    from lxml import etree

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        book, links = (markup.parse(archive.read(f"xl/{part}")) for part in ("workbook.xml", "_rels/workbook.xml.rels"))
        sheet = next(sheet for sheet in book.iterfind("{*}sheets/{*}sheet") if sheet.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        part = posixpath.join("/xl", next(own.get("Target") for own in links if own.get("Id") == link))[1:]
        formats = _xlsx_formats(archive)
        with archive.open(part) as file:
            # Most sheets have neither a format nor a formula, and need no second reading.
            marks = re.compile(
                "|".join([r"<(?:\w+:)?f[ >/]", *(f""" s=["']{style}["']""" for style in formats)]).encode()
            )
            if not any(map(marks.search, _chunks(file))):
                return
            file.seek(0)
            number = 0
            for _, row in etree.iterparse(file, tag="{*}row", resolve_entities=False, no_network=True):
                number, column = int(row.get("r", number + 1)), 0
                for cell in row.iterchildren("{*}c"):
                    column = _column(cell.get("r", "").encode().rstrip(b"0123456789")) or column + 1
                    if markup.child(cell, "f") is not None and _is_unsaved(cell):
                        yield (number - 1, column - 1), UNSAVED
                    elif look := formats.get(cell.get("s", "0")):
                        yield (number - 1, column - 1), look
                row.clear()


def _is_unsaved(cell: Any) -> bool:
    """A formula may also have been computed, and give an empty text."""
    result = cell.findtext("{*}v")
    return not result and (result is None or cell.get("t") != "str") and markup.child(cell, "is") is None


def _xlsx_formats(archive: zipfile.ZipFile) -> dict[str, Callable[[Any], str]]:
    """By the number of each style that has a format."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = markup.parse(archive.read("xl/styles.xml"))
    codes = {int(own.get("numFmtId")): own.get("formatCode") for own in styles.iterfind("{*}numFmts/{*}numFmt")}
    ids = [int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf")]
    if set(ids) - codes.keys() - {0, 49}:
        from openpyxl.styles.numbers import BUILTIN_FORMATS

        codes = BUILTIN_FORMATS | codes
    return {str(n): _in(codes[id]) for n, id in enumerate(ids) if codes.get(id, "@").lower() not in ("@", "general")}


def _in(format: str) -> Callable[[Any], str]:
    return lambda value: shown(value, format)


def _as(text: str) -> Callable[[Any], str]:
    return lambda _: text


def _xls_looks(data: bytes, name: str) -> Iterator[Look]:
    import xlrd

    try:
        with xlrd.open_workbook(
            file_contents=data, logfile=io.StringIO(), formatting_info=True, on_demand=True
        ) as book:
            sheet = book.sheet_by_name(name)
            looks = [_in(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError(error) from error
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                yield (row, column), looks[cell.xf_index]


def _ods_looks(data: bytes, name: str) -> Iterator[Look]:
    """OpenDocument saves what each cell shows beside its value."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        root = markup.parse(archive.read("content.xml"))
    table = next(table for table in root.iter("{*}table") if _attributes(table).get("name") == name)
    number = 0
    for row in table.iter("{*}table-row"):
        rows, column = range(number, number := number + int(_attributes(row).get("number-rows-repeated", 1))), 0
        for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
            about, text = _attributes(cell), "\n".join("".join(line.itertext()) for line in cell.iterchildren("{*}p"))
            columns = range(column, column := column + int(about.get("number-columns-repeated", 1)))
            look: Callable[[Any], str] | str = ""
            if "error" in cell.values() and "formula" in about:
                look = ERRORS
            elif "formula" in about and "value-type" not in about and markup.child(cell, "p") is None:
                look = UNSAVED
            elif about.get("value-type", "string") != "string" and text.strip("# ") and "E+" not in text:
                look = _as(text.strip())
            yield from (((r, c), look) for r in rows for c in columns) if look else ()


def _attributes(element: Any) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _chunks(file: Any) -> Iterator[bytes]:
    """They overlap, so that no tag is only seen cut in two."""
    tail = b""
    while chunk := file.read(1 << 24):
        yield tail + chunk
        tail = chunk[-100:]


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _check_unpacked_size(data: bytes) -> None:
    """The workbook library fills in every cell up to the farthest, and aborts the process if they do not fit."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > inputs.MAX_TABLE_BYTES:
            raise Malformed(f"larger, unpacked, than the limit of {inputs.MAX_TABLE_BYTES // 10**6:,} MB")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                width = height = 1
                with archive.open(name) as sheet:
                    for chunk in _chunks(sheet):
                        # A cell that closes at once holds only formatting.
                        used = re.findall(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', chunk) or [(b"A", b"1")]
                        widest = max({letters.rjust(3, b"@") for letters, _ in used})
                        width = max(width, _column(widest))
                        height = max(height, int(used[-1][1]))
                if width * height > MAX_SHEET_CELLS:
                    raise Malformed(
                        f"a sheet spans {height:,} rows and {width:,} columns, over the limit of "
                        f"{MAX_SHEET_CELLS:,} cells. Delete its stray cells, or save it as CSV"
                    )

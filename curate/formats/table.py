"""Any table, as people save it: CSV, TSV, a workbook or JSON Lines. Every cell is text."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from curate.core import zips
from curate.core.errors import BadRows, CurateError, Problem
from curate.formats import columns as meanings
from curate.formats import grids, inputs, workbooks
from curate.formats.cells import unguarded
from curate.formats.grids import Row
from curate.formats.inputs import Malformed
from curate.formats.locate import counted, is_image_name, is_raster_name
from curate.formats.table_writer import write_table

__all__ = ["Table", "read_table", "write_table"]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_TABLES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOKS, *JSON_TABLES)
SEPARATORS = (",", ";", "\t", "|")
HEADER_WITHIN = 50
_OUR_HEADINGS = (
    {meanings.STAMP},
    {"field", "kind", "suggested"},
    {"confidence", "rejected", "problem"},
    {"doubt", "suggestion", "accept"},
    {"curate_doubt", "curate_suggestion", "curate_accept"},
)
"""What tells an export, findings, readings and a table of doubts from a table that someone else wrote."""


@dataclass
class Table:
    """Iterate it, as often as you like, for each row's number and trimmed cells: one cell a heading."""

    path: Path
    original_header: list[str]
    """As it stands in the file. Empty if the file has none."""
    header: list[str]
    """Trimmed, with `column N` for a blank heading."""
    _grid: Callable[[list[Problem]], Iterable[Row]]
    header_row: int = 0
    titles: list[list[str]] = field(default_factory=list)
    """The rows above the header."""
    separator: str = ""
    encoding: str = ""
    """As it would be written back: `utf-8-sig` only if it has a byte-order mark."""
    sheet: str = ""
    mapped: Mapping[str, str] = field(default_factory=dict)
    all_text: bool = False
    """Whether its cells have types, and all are text. Then no spreadsheet has converted what was typed."""
    notes: dict[str, str] = field(default_factory=dict)
    """The cells that could not be read, by the cause."""
    dialect: Mapping[str, Any] = field(default_factory=dict)
    guarded: bool = False
    """Whether curate wrote it, and so put an apostrophe before what a spreadsheet would run."""

    def __iter__(self) -> Iterator[Row]:
        return self.rows()

    def rows(self, problems: list[Problem] | None = None, *, exact: bool = False) -> Iterator[Row]:
        """The rows that are not empty. `exact` keeps the space around cells.

        Rows that cannot be read go to `problems`, or are raised together after the last row.
        """
        bad: list[Problem] = [] if problems is None else problems
        width, start, repeated = len(self.header), self.header_row, self.original_header if self.header_row else None
        with inputs.blaming(self.path):
            for number, cells in self._grid(bad):
                joined = "".join(cells)
                if number <= start or not joined.strip() or cells == repeated:
                    continue
                if len(cells) != width:
                    if joined.strip() == "```":
                        continue
                    if "".join(cells[width:]).strip():
                        cause = f"{len(cells)} cells under {width} headings"
                        advice = f". A cell that holds {self.separator!r} needs quotes" if self.separator else ""
                        bad.append(Problem(self.where(number), cause + advice))
                        continue
                    cells = cells[:width] + [""] * (width - len(cells))
                if self.guarded and "'" in joined:
                    cells = list(map(unguarded, cells))
                yield number, cells if exact else list(map(str.strip, cells))
        if bad and problems is None:
            raise BadRows(bad)

    def verbatim(self) -> dict[int, list[str]]:
        """Of delimited text, each row below the header as it is written, empty ones too."""
        dialect, width, rows = {**self.dialect, "skipinitialspace": False}, len(self.header), {}
        read = dict(self._grid([]))
        for number, cells in grids.delimited(self.path, self.encoding, dialect, []):
            # After a space, a quote mark would be text.
            same = list(map(str.strip, cells)) == list(map(str.strip, read.get(number, ())))
            read[number] = cells if same else read.get(number, [])
        for number, cells in read.items():
            cells = (cells + [""] * width)[:width] if cells else []
            if number > self.header_row:
                rows[number] = list(map(unguarded, cells)) if self.guarded else cells
        return rows

    def where(self, number: int) -> str:
        return f"{self.path}, row {number}"

    def roles(self) -> dict[str, int]:
        """Each column's position by its meaning: `id`, `file`, a field, `writer`, ..., `group:KIND` or `extra:NAME`."""
        return meanings.assign(self.header, self.mapped, str(self.path))

    def column(self, *names: str) -> int | None:
        """The position of the column that has one of these headings, in any case, or a usual name for one."""
        for key in (meanings.simplified, meanings.role_of):
            headings = list(map(key, self.header))
            for name in names:
                if key(name) and key(name) in headings:
                    return headings.index(key(name))
        return None


def read_table(
    path: str | Path,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    expect: Iterable[str] = (),
) -> Table:
    """Find a table's separator and header. `expect` names headings to look for beside the usual ones."""
    path, mapped = Path(path), {name: str(heading) for name, heading in (columns or {}).items()}
    wanted = {meanings.simplified(name) for name in (*expect, *mapped, *mapped.values(), "part") if not name.isdigit()}
    numbered = bool(mapped) and all(heading.isdecimal() for heading in mapped.values())
    with inputs.blaming(path):
        if path.suffix.lower() in WORKBOOKS:
            table = _workbook(path, sheet, wanted, numbered)
        elif path.suffix.lower() in JSON_TABLES:
            table = _json(path, inputs.encoding_of(encoding))
        else:
            table = _delimited(path, inputs.encoding_of(encoding), wanted, numbered)
        if not table.header:
            raise Malformed("the table is empty")
        if len(table.header) > grids.MAX_COLUMNS:
            raise Malformed(f"{len(table.header):,} columns, over the limit of {grids.MAX_COLUMNS:,}")
        if table.encoding == "utf-8-sig":
            with zips.open_file(path) as file:
                table.encoding = "utf-8-sig" if file.read(3) == codecs.BOM_UTF8 else "utf-8"
    table.mapped = mapped
    return table


def is_ours(header: Iterable[str]) -> bool:
    found = {heading.strip().lower() for heading in header}
    return any(headings <= found for headings in _OUR_HEADINGS)


def _find_header(top: Sequence[Row], wanted: set[str]) -> tuple[tuple[int, int], int]:
    """How good the likeliest header is (known names, cells), and its index. Data with image names ends the search."""
    scores = []
    for _, cells in top:
        # A title may name the PDF that the scans came from.
        if any(map(is_raster_name, cells)):
            break
        filled = [cell for cell in cells if cell.strip()]
        known = {name for name in map(meanings.simplified, filled) if name in wanted or meanings.role_of(name)}
        scores.append((len(known), len(filled)))
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    usual = max(sorted(set(widths) - {0}, reverse=True), key=widths.count, default=0)
    # One known word below a full row is a transcription such as "text", and not a heading.
    full = next((index for index, (_, filled) in enumerate(scores) if filled >= max(usual, 1)), None)
    scores = [
        (0, 0) if full is not None and index > full and known < 2 else (known, filled)
        for index, (known, filled) in enumerate(scores)
    ]
    best = max(scores, default=(0, 0))
    if best[0] < 2 and full is not None and any(map(is_image_name, top[full][1])):
        full, best = None, max(scores[:full], default=(0, 0))
    if best[0]:
        return best, scores.index(best)
    return (0, usual), -1 if full is None else full


def _headed(
    path: Path, top: Sequence[Row], grid: Callable[[list[Problem]], Iterable[Row]], wanted: set[str], numbered: bool
) -> Table:
    (known, _), index = _find_header(top, wanted)
    used = [i + 1 for _, cells in top[max(index, 0) :] for i, cell in enumerate(cells) if cell.strip()]
    if index < 0 or (numbered and not known):
        return Table(path, [], [f"column {i + 1}" for i in range(max(used, default=0))], grid)
    number, original = top[index]
    if max(used) < len(original):
        # A note beside one row, far down, makes a spreadsheet save every row that wide.
        start = max(used)
        used += [i for _, cells in grid([]) for i, cell in enumerate(cells[start:], start + 1) if cell.strip()]
    width = max(min(max(used), len(original)), 1)
    header = [cell.strip() or f"column {i + 1}" for i, cell in enumerate(original[:width])]
    return Table(path, original, header, grid, number, [cells for _, cells in top[:index]])


def _delimited(path: Path, encoding: str, wanted: set[str], numbered: bool) -> Table:
    def top(dialect: dict[str, Any]) -> list[Row]:
        with inputs.opened(path, encoding, newline="") as file:
            sample = re.split(r"(?<=\n)|(?<=\r)(?!\n)", file.read(1 << 17))
        return list(enumerate(islice(csv.reader(sample, **dialect), HEADER_WITHIN), 1))

    told = re.match(r'"?sep=(.)"?\s', inputs.head(path), re.IGNORECASE)
    usual = ("\t", *SEPARATORS) if path.suffix.lower() in (".tsv", ".tab") else SEPARATORS
    separator = max(
        [told[1]] if told and told[1] not in '" \r' else usual,
        key=lambda mark: _find_header(top({"delimiter": mark, "skipinitialspace": True}), wanted)[0],
    )
    dialect: dict[str, Any] = {"delimiter": separator}
    if not any(meanings.STAMP in cells for _, cells in top(dialect)):
        dialect["skipinitialspace"] = True
        if separator == "\t" and not _is_quoted(path, encoding, dialect):
            dialect["quoting"] = csv.QUOTE_NONE
    table = _headed(path, top(dialect), lambda bad: grids.delimited(path, encoding, dialect, bad), wanted, numbered)
    table.separator, table.encoding, table.dialect = separator, encoding, dialect
    table.guarded = is_ours(table.header)
    table.header = list(map(unguarded, table.header)) if table.guarded else table.header
    return table


def _is_quoted(path: Path, encoding: str, dialect: dict[str, Any]) -> bool:
    """Spreadsheets quote cells in TSV; scripts do not, and their quote marks are text."""
    problems: list[Problem] = []
    for _, cells in grids.delimited(path, encoding, dialect, problems):
        joined = "".join(cells)
        if problems or ("\t" in joined and any(re.search(r"[\r\n].*\t", cell) for cell in cells)):
            return False
    return not problems


def _workbook(path: Path, sheet: str | None, wanted: set[str], numbered: bool) -> Table:
    sheets = workbooks.sheets(path)
    if sheet is None:
        scores = {name: _find_header(own.rows[:HEADER_WITHIN], wanted)[0] for name, own in sheets.items() if own.rows}
        known = [name for name, (names, _) in scores.items() if names >= min(2, max(scores.values())[0])]
        if len(known) > 1:
            raise Malformed(f"the sheets {', '.join(map(repr, known))} each hold a table. Choose one with `sheet=`")
        if not known:
            raise Malformed("the table is empty")
        sheet = known[0]
    if sheet not in sheets:
        raise CurateError(f"{path}: no sheet is called {sheet!r}. The sheets are: {', '.join(sheets)}.")
    rows = sheets[sheet].rows
    table = _headed(path, rows[:HEADER_WITHIN], lambda _: rows, wanted, numbered)
    table.sheet, table.all_text = sheet, sheets[sheet].all_text
    for cause, places in sheets[sheet].unread.items():
        table.notes[cause] = counted(len(places), map(workbooks.cell_name, places))
    return table


def _json(path: Path, encoding: str) -> Table:
    keys: dict[str, str] = {}
    problems: list[Problem] = []
    for _, row in grids.objects(path, encoding, problems):
        keys.update(row)
    if problems and not keys:
        raise BadRows(problems[:20])
    names = list(keys)

    def grid(bad: list[Problem]) -> Iterator[Row]:
        return ((number, [row.get(name, "") for name in names]) for number, row in grids.objects(path, encoding, bad))

    header = [name.strip() or f"column {i + 1}" for i, name in enumerate(names)]
    all_text = not re.search(r'(?<!\\)"\s*:\s*[-\dtf]', inputs.head(path, 1 << 20))
    return Table(path, names, header, grid, encoding=encoding, all_text=all_text)

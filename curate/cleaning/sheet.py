"""The user's table, held so that it can be given back with its rows and columns in their order."""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from curate.core import zips
from curate.core.errors import CurateError
from curate.core.files import written_aside
from curate.formats import grids, inputs, read_truth, whitespace
from curate.formats.cells import guarded, unguarded
from curate.formats.table import JSON_TABLES, WORKBOOKS, Table, is_ours, read_table
from curate.formats.table_writer import write_objects, write_table

ADDED = ("doubt", "suggestion", "score", "reason", "accept")
PICTURE = "picture"
AS_WRITTEN = "curate_as_written"
"""In CSV and TSV, the row's cells that a spreadsheet would convert, as JSON, so that they can be put back."""
PREFIX = "curate_"
"""Goes before the added headings where the table has one of them already."""
_WHITESPACE = ["id", "country", "vector"]


@dataclass
class Sheet:
    table: Table
    rows: dict[int, list[str]]
    """Each row's cells, untrimmed, by its number in the file."""

    @classmethod
    def read(cls, path: str | Path, **reading: Any) -> "Sheet":
        path = Path(path)
        if not path.exists():
            raise CurateError(f"{path}: no such file.")
        name = "table" if reading.get("columns") else read_truth(path).format
        if name == "whitespace":
            with inputs.blaming(path):
                lines = whitespace.rows(path, reading.get("encoding"))
                rows = {number: [item, country, " ".join(vector)] for number, (item, country, vector) in lines}
            return cls(Table(path, list(_WHITESPACE), list(_WHITESPACE), lambda _: rows.items()), rows)
        if name != "table" or zips.is_folder(path):
            raise CurateError(f"{path} is not a table. Use `curate import`, `audit` and `export` for other formats.")
        table = read_table(path, **reading)
        return cls(table, dict(table.rows(exact=True)))

    def all_rows(self) -> dict[int, list[str]]:
        """With the empty rows and repeated headers between the others, and the spaces that start a cell."""
        if not self.table.separator:
            return self.rows if self.table.path.suffix.lower() not in WORKBOOKS else self._with_gaps(self.rows)
        return self._with_gaps(self.rows | self.table.verbatim())

    def _with_gaps(self, rows: dict[int, list[str]]) -> dict[int, list[str]]:
        return {number: rows.get(number, []) for number in range(self.table.header_row + 1, max(rows, default=0) + 1)}

    @property
    def header(self) -> list[str]:
        return self.table.original_header[: len(self.table.header)] or self.table.header

    def require_writable(self, out: Path) -> None:
        """Said before the audit, and not after it."""
        if out.suffix.lower() in set(WORKBOOKS) - {".xlsx"} or out.is_dir():
            raise CurateError(f"{out}: name a .xlsx, .csv, .tsv or .jsonl file to write.")
        if out.exists() and out.samefile(self.table.path):
            raise CurateError(f"{out} is the table itself, which curate never writes over. Choose another name.")

    def is_workbook_like(self, out: Path) -> bool:
        """Whether `out` can be the user's own workbook, changed only where need be."""
        return out.suffix.lower() == self.table.path.suffix.lower() == ".xlsx" and bool(self.table.header_row)

    def write(self, out: Path, header: list[str], rows: Mapping[int, list[Any]], *, own: bool = False) -> None:
        """As a table; or as lines of an id, a country and features, if it is just that and `out` is a .txt file.

        With `own` it goes back to the user's programs, so every cell is written as it is.
        """
        if header == _WHITESPACE and out.suffix.lower() == ".txt":
            with written_aside(out) as draft:
                draft.write_text("".join(" ".join(filter(None, row)) + "\n" for row in rows.values()), "utf-8")
            return
        if out.suffix.lower() in JSON_TABLES:
            listed = [self._typed(number, header, row) for number, row in rows.items() if any(row)]
            write_objects(out, listed)
            return
        separator = self.table.separator if out.suffix.lower() == self.table.path.suffix.lower() else ""
        # A title's empty cells reach as far as the widest row did, which may have had the added columns.
        titles = [title if any(title[len(header) :]) else title[: len(header)] for title in self.table.titles]
        if self.table.guarded:
            titles, header = [list(map(unguarded, title)) for title in titles], list(map(unguarded, header))
        if own and header == [f"column {number}" for number in range(1, len(header) + 1)]:
            header = []
        encoding = "utf-8-sig" if self.table.encoding not in ("", "utf-8") else "utf-8" if own and separator else None
        dialect = self._dialect(chain(titles, [header], rows.values()), own) if separator else {}
        guard = str if own and not is_ours(header) else guarded
        write_table(
            out,
            header,
            rows.values(),
            titles=titles,
            separator=separator,
            encoding=encoding,
            dialect=dialect,
            guard=guard,
        )

    def _dialect(self, rows: Iterable[list[Any]], own: bool) -> dict[str, Any]:
        """The file's own line ends; and no quotes in TSV that needs none, since scripts take them for text."""
        text = "\0".join(["", *(str(cell) for row in rows for cell in row)])
        unix = "\r" not in inputs.head(self.table.path, 1 << 16) + text
        bare = own and self.table.separator == "\t" and not re.search(r'[\t\r\n]|\0 *"(?:[^"\0]|"")*"(\0|$)', text)
        return {"lineterminator": "\n" if unix else "\r\n"} | (
            {"quoting": csv.QUOTE_NONE, "quotechar": None} if bare else {}
        )

    def _typed(self, number: int, header: list[str], row: list[Any]) -> dict[str, Any]:
        """A row as an object. From JSON, what was not changed keeps its type, and what was absent stays so."""
        cells = dict(zip(header, row, strict=False))
        if self.table.path.suffix.lower() not in JSON_TABLES:
            return cells
        was, texts = self._objects[number], dict(zip(self.header, self.rows[number], strict=True))
        kept = {name: was[name] if cell == texts[name] else cell for name, cell in cells.items() if name in was}
        return kept | {name: cell for name, cell in cells.items() if name not in was and cell != texts.get(name)}

    @cached_property
    def _objects(self) -> dict[int, Any]:
        texts = grids.object_texts(self.table.path, self.table.encoding)
        return {number: inputs.parse_json(text) for number, text in texts}

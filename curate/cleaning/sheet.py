"""The user's table, held so that it can be given back with its rows and columns in their order."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curate.core.errors import CurateError
from curate.core.files import written_aside
from curate.formats import inputs, read_truth, whitespace
from curate.formats.cells import guarded
from curate.formats.table import WORKBOOKS, Table, read_table, write_table

ADDED = ("doubt", "suggestion", "score", "reason", "accept")
PICTURE = "picture"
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
        if name != "table" or path.is_dir():
            raise CurateError(f"{path} is not a table. Use `curate import`, `audit` and `export` for other formats.")
        table = read_table(path, **reading)
        return cls(table, dict(table.rows(exact=True)))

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

    def write(self, out: Path, header: list[str], rows: list[list[Any]], guard: Callable[[str], str] = guarded) -> None:
        """As a table; or as lines of an id, a country and features, if it is just that and `out` is a .txt file."""
        if header == _WHITESPACE and out.suffix.lower() == ".txt":
            with written_aside(out) as draft:
                draft.write_text("".join(" ".join(filter(None, row)) + "\n" for row in rows), "utf-8")
            return
        separator = self.table.separator if out.suffix.lower() == self.table.path.suffix.lower() else ""
        # A title's empty cells reach as far as the widest row did, which may have had the added columns.
        titles = [title if any(title[len(header) :]) else title[: len(header)] for title in self.table.titles]
        # Excel takes a CSV file for Unicode only if a byte-order mark says so.
        encoding = "utf-8" if self.table.encoding in ("", "utf-8") else "utf-8-sig"
        write_table(out, header, rows, titles=titles, separator=separator, encoding=encoding, guard=guard)

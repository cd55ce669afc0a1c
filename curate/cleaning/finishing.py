"""The mended table: marked suggestions taken, and the added columns gone."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curate.cleaning.sheet import ADDED, AS_WRITTEN, PICTURE, PREFIX, Sheet
from curate.core.errors import BadRows, CurateError, Problem
from curate.core.files import as_private_as
from curate.formats.cells import guarded
from curate.formats.conversions import is_converted
from curate.formats.rows import roles_of
from curate.formats.table import JSON_TABLES, WORKBOOKS

YES = {"x", "y", "yes", "1", "true", "ok", "accept", "accepted", "✓", "✔", "✔️", "ja", "oui", "si", "sí", "wahr", "vrai"}
NO = {"", "n", "no", "0", "false", "-", "keep", "reject", "rejected", "nein", "non", "falsch", "faux"}
# With no bracket after a name, nor any of these marks, a formula calls nothing and reaches no other file.
_HARMLESS = re.compile(r"[+-](?!.*\w\s*\()[^|!\[\\]*|[+-][\d\s().+/-]*", re.DOTALL)


@dataclass(frozen=True)
class Finished:
    out: Path
    taken: int
    left: int
    """Doubts that were not marked."""


def finish(edited: str | Path, out: str | Path | None = None, **reading: Any) -> Finished:
    """Write the table from `harness.clean` with the suggestions that are marked under `accept` applied.

    `out` defaults to the same name with `.mended` before the extension. `reading` is as for `read_table`.
    """
    sheet = Sheet.read(edited, expect=[*ADDED, PREFIX + ADDED[0]], **reading)
    path = sheet.table.path
    out = (
        Path(out)
        if out
        else path.with_suffix(".mended" + (".xlsx" if path.suffix.lower() in WORKBOOKS else path.suffix))
    )
    sheet.require_writable(out)
    added = _added_columns(sheet)
    restored = _unconverted(sheet, added)
    for (number, column), value in restored.items():
        sheet.rows[number][column] = value
    mends, left = _mends(sheet, added)
    with as_private_as(path):
        if sheet.is_workbook_like(out):
            _write_workbook(sheet, restored | mends, added, out)
        else:
            rows = {number: list(cells) for number, cells in sheet.all_rows().items()}
            for (number, column), value in restored.items():
                rows[number][column] = value
            runs_formulas = out.suffix.lower() not in (".xlsx", *JSON_TABLES)
            for (number, column), value in mends.items():
                rows[number][column] = guarded(value) if runs_formulas and not _HARMLESS.fullmatch(value) else value

            def own(cells: list[str]) -> list[str]:
                return [cell for column, cell in enumerate(cells) if column not in added.values()]

            sheet.write(out, own(sheet.header), {number: own(cells) for number, cells in rows.items()}, own=True)
    return Finished(out, len(mends), left)


def _added_columns(sheet: Sheet) -> dict[str, int]:
    at = {heading.casefold(): column for column, heading in enumerate(sheet.table.header)}
    prefix = PREFIX if f"{PREFIX}accept" in at else ""
    if lacking := [name for name in ("doubt", "suggestion", "accept") if prefix + name not in at]:
        raise CurateError(
            f"{sheet.table.path} has no `{lacking[0]}` column. Only a table that `clean` wrote can be finished."
        )
    headings = {name: prefix + name for name in (*ADDED, PICTURE)} | {AS_WRITTEN: AS_WRITTEN}
    return {name: at[heading] for name, heading in headings.items() if heading in at}


def _unconverted(sheet: Sheet, added: dict[str, int]) -> dict[tuple[int, int], str]:
    """The cells that a spreadsheet took for numbers or dates, as they were written."""
    at, restored = {heading: column for column, heading in enumerate(sheet.table.header)}, {}
    for number, cells in sheet.rows.items() if AS_WRITTEN in added else ():
        try:
            for heading, written in json.loads(cells[added[AS_WRITTEN]] or "{}").items():
                if heading in at and is_converted(written, cells[at[heading]]):
                    restored[number, at[heading]] = written
        except (ValueError, AttributeError, TypeError, RecursionError):
            raise CurateError(f"{sheet.table.where(number)}: its {AS_WRITTEN} cell was edited. Empty it.") from None
    return restored


def _mends(sheet: Sheet, added: dict[str, int]) -> tuple[dict[tuple[int, int], str], int]:
    for name, column in added.items():
        sheet.table.header[column] = PREFIX + name  # So that `picture` is not taken for the image files.
    roles = roles_of(sheet.table)
    fields = [name for name in ("country", "label", "text") if name in roles]
    spell = _speller(cells[roles["country"]] for cells in sheet.rows.values()) if "country" in roles else str
    mends, left, problems = {}, 0, []
    for number, cells in sheet.rows.items():
        doubt, suggestion, mark = (cells[added[name]].strip() for name in ("doubt", "suggestion", "accept"))
        field = next((name for name in fields if doubt.casefold().endswith(name) or len(fields) == 1), None)
        if mark.casefold() in NO:
            left += bool(doubt)
        elif mark.casefold() not in YES:
            problems.append(Problem(sheet.table.where(number), f"`accept` is {mark!r}. Put x, or leave it empty"))
        elif not suggestion or field is None:
            cause = "it has no suggestion. Type one" if not suggestion else "its `doubt` names no field"
            problems.append(Problem(sheet.table.where(number), f"the row is accepted, but {cause}"))
        else:
            mends[number, roles[field]] = spell(suggestion) if field == "country" else suggestion
    if problems:
        raise BadRows(problems, "Nothing was written.")
    return mends, left


def _speller(typed: Iterable[str]) -> Callable[[str], str]:
    """Writes a country's code as the table mostly spells that country, or else others."""
    from curate.countries import codes, name_of, resolve

    counts = Counter(filter(None, map(str.strip, typed)))
    usual = {resolve(spelling).code: spelling for spelling, _ in reversed(counts.most_common())}
    commonest = next((spelling for spelling, _ in counts.most_common() if resolve(spelling).code), "XX")

    def spell(suggestion: str) -> str:
        if suggestion not in codes():
            return suggestion
        name = name_of(suggestion).upper() if commonest.isupper() else name_of(suggestion)
        return usual.get(suggestion, suggestion if len(commonest) == 2 else name)

    return spell


def _write_workbook(sheet: Sheet, mends: dict[tuple[int, int], str], added: dict[str, int], out: Path) -> None:
    from curate.cleaning.workbook import Workbook

    book = Workbook(sheet.table.path, sheet.table.sheet)
    worksheet, header_row = book.sheet, sheet.table.header_row
    for (number, column), value in mends.items():
        book.mend(number, column, value)
    thumbnails = [image for image in worksheet._images if _column_of(image) == added.get(PICTURE, -1)]
    for image in thumbnails:
        worksheet.row_dimensions[image.anchor._from.row + 1].height = None
        worksheet._images.remove(image)
    for column in sorted(added.values(), reverse=True):
        book.delete_column(column, header_row)
    book.forget_columns_from(width := book.width(header_row))
    book.filter_to(header_row, max(sheet.rows, default=header_row), width)
    book.save(out)


def _column_of(image: Any) -> int | None:
    """None for a picture that is placed on the sheet, and not on a cell."""
    return image.anchor._from.col if hasattr(image.anchor, "_from") else None

"""The user's table with a suggestion, score and reason beside each doubt; in a workbook, a thumbnail too."""

import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from curate.cleaning.sheet import ADDED, AS_WRITTEN, PICTURE, PREFIX, Sheet
from curate.core.progress import track
from curate.core.temporary import temporary_folder
from curate.formats.columns import IMAGE_PAGE
from curate.formats.conversions import may_be_converted
from curate.formats.locate import composed
from curate.formats.rows import roles_of
from curate.formats.table import JSON_TABLES
from curate.imaging.decode import UnreadableImage, decode, encode
from curate.store import Store
from curate.store.findings import Finding
from curate.truth.item_names import ItemNames

THUMBNAIL = (320, 150)
MAX_THUMBNAILS = 5000
POINTS_PER_PIXEL = 0.75
WIDTHS = (18, 24, 8, 56, 9, 46)
DOUBT_COLOUR = "FFF4CC"


def write_doubts(sheet: Sheet, store: Store, findings: Iterable[Finding], out: Path) -> int:
    """`store` holds the sheet's import. Returns the number of rows in doubt."""
    by_item: dict[str, list[Finding]] = {}
    for finding in findings:
        by_item.setdefault(finding.id, []).append(finding)
    items = _items(sheet, store)
    doubts = {}
    for number, own in items.items():
        if found := [finding for item in own for finding in by_item.get(item, ())]:
            doubts[number] = found[0].id, _cells(found)
    taken = {heading.casefold() for heading in sheet.table.header} & {*ADDED, PICTURE}
    headings = [PREFIX * bool(taken) + name for name in (*ADDED, PICTURE)]
    if out.suffix.lower() == ".xlsx":
        _write_workbook(sheet, store, doubts, headings, out)
    else:
        added = {number: cells for number, (_, cells) in doubts.items()}
        rows = {n: cells and cells + added.get(n, [""] * len(ADDED)) for n, cells in sheet.all_rows().items()}
        header = sheet.header + headings[:-1]
        if out.suffix.lower() not in JSON_TABLES:
            written = {number: _convertible(sheet.table.header + headings, cells) for number, cells in rows.items()}
            if any(written.values()):
                header, rows = [*header, AS_WRITTEN], {n: cells and [*cells, written[n]] for n, cells in rows.items()}
        sheet.write(out, header, rows)
    return len(doubts)


def _convertible(header: list[str], cells: list[Any]) -> str:
    found = {
        name: cell for name, cell in zip(header, cells, strict=False) if type(cell) is str and may_be_converted(cell)
    }
    return json.dumps(found) if found else ""


def _items(sheet: Sheet, store: Store) -> dict[int, list[str]]:
    """Each row's items: one, or the pages of its file."""
    roles = roles_of(sheet.table)
    names = ItemNames.of(store)
    found = {}
    for number, cells in sheet.rows.items():
        item, file, page = (cells[roles[name]].strip() if name in roles else "" for name in ("id", "file", IMAGE_PAGE))
        pages = names.with_file(file or item, int(page) - 1 if page.isdecimal() else None)
        found[number] = [composed(item)] if composed(item) in names.files else pages
    return found


def _cells(findings: list[Finding]) -> list[Any]:
    first, *others = sorted(findings, key=lambda f: (not (f.suggested and f.field), not f.field, -f.score))
    reasons = "; ".join(dict.fromkeys(finding.reason for finding in (first, *others)))
    return [f"{first.kind} {first.field}".strip(), first.suggested, round(first.score, 3), reasons, ""]


def _write_workbook(
    sheet: Sheet, store: Store, doubts: dict[int, tuple[str, list[Any]]], headings: list[str], out: Path
) -> None:
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter

    from curate.cleaning.workbook import Workbook

    if sheet.is_workbook_like(out):
        book = Workbook(sheet.table.path, sheet.table.sheet)
        header_row, row_of = sheet.table.header_row, {number: number for number in sheet.rows}
    else:
        with temporary_folder() as folder:
            sheet.write(plain := Path(folder, out.name), sheet.header, rows := sheet.all_rows())
            book = Workbook(plain)
        header_row = len(sheet.table.titles) + 1
        row_of = {number: header_row + position for position, number in enumerate(rows, 1)}
        for column, values in enumerate(zip(sheet.header, *list(sheet.rows.values())[:200], strict=False), 1):
            book.sheet.column_dimensions[get_column_letter(column)].width = min(40, max(map(len, values)) + 3)

    worksheet, start = book.sheet, book.width(header_row)
    book.forget_columns_from(start)
    for column, (heading, width) in enumerate(zip(headings, WIDTHS, strict=True), start):
        book.put(header_row, column, heading).font = Font(bold=True)
        worksheet.column_dimensions[get_column_letter(column + 1)].width = width
    book.filter_to(header_row, max(row_of.values(), default=header_row), start + len(headings))
    worksheet.freeze_panes = worksheet.freeze_panes or f"A{header_row + 1}"

    images = dict(store.rows(["id", "image"], ids={item for item, _ in doubts.values()}))
    likeliest = sorted(doubts, key=lambda number: -doubts[number][1][2])
    for rank, number in enumerate(track(likeliest, "Writing the workbook")):
        item, cells = doubts[number]
        for column, value in enumerate(cells, start):
            cell = book.put(row_of[number], column, value)
            cell.fill = PatternFill("solid", fgColor=DOUBT_COLOUR)
            cell.alignment = Alignment(vertical="bottom", wrap_text=True)
        if images[item] and rank < MAX_THUMBNAILS:
            _add_thumbnail(worksheet, store, images[item], row_of[number], start + len(ADDED))
    book.save(out)


def _add_thumbnail(worksheet: Any, store: Store, image: str, row: int, column: int) -> None:
    from openpyxl.drawing.image import Image
    from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
    from openpyxl.utils.units import pixels_to_EMU

    try:
        picture = store.picture(image)
        pixels = decode(picture.data, picture.page, gray=True)
    except UnreadableImage:
        return
    pixels.thumbnail((2 * THUMBNAIL[0], 2 * THUMBNAIL[1]))
    scale = min(THUMBNAIL[0] / pixels.width, THUMBNAIL[1] / pixels.height, 2)
    width, height = round(pixels.width * scale), round(pixels.height * scale)
    drawing = Image(io.BytesIO(encode(pixels)))
    # Anchored at both corners, a picture hides with its row when the sheet is filtered.
    corner = AnchorMarker(col=column, colOff=pixels_to_EMU(width), row=row - 1, rowOff=pixels_to_EMU(height))
    drawing.anchor = TwoCellAnchor("twoCell", AnchorMarker(col=column, row=row - 1), corner)
    worksheet.add_image(drawing)
    worksheet.row_dimensions[row].height = max(height + 4, 40) * POINTS_PER_PIXEL

"""A table for people to fill in, and `apply` to take back. As a workbook, it has the images in it."""

import io
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from curate.core.errors import CurateError
from curate.core.progress import track
from curate.formats.table_writer import write_table, write_workbook
from curate.store import Store

MOST_IMAGES = 20_000
# Pixels. A line is shown at the least height, and a taller image at the greatest.
WIDTH, LEAST_HEIGHT, GREATEST_HEIGHT, TALL = 720, 64, 400, 200
POINTS_PER_PIXEL, PIXELS_PER_CHARACTER, MARGIN = 0.75, 7, 6


class Task(NamedTuple):
    id: str
    region: str = ""
    guess: str = ""
    confidence: float | None = None
    batch: str = ""


def write_worksheet(store: Store, path: str | Path, field: str, tasks: Sequence[Task]) -> None:
    files = dict(store.rows(["id", "file"], ids={task.id for task in tasks}))
    names = [f"{own.id}#{own.region}" if own.region else own.id for own in tasks]
    rows = [
        (name, own.guess, own.confidence and round(own.confidence, 3), files[own.id])
        for name, own in zip(names, tasks, strict=True)
    ]
    if Path(path).suffix.lower() != ".xlsx":
        write_table(path, ["id", field, "confidence", "file"], rows, encoding=None)
        return
    if len(tasks) > MOST_IMAGES:
        raise CurateError(f"A workbook with images has at most {MOST_IMAGES:,} rows. Write CSV, or a smaller batch.")

    def lay_out(sheet: Any) -> None:
        from openpyxl.drawing.image import Image

        widest = LEAST_HEIGHT
        for number, shown in enumerate(track(_images(store, tasks), "Drawing the workbook", len(tasks)), 2):
            if shown:
                sheet.add_image(image := Image(io.BytesIO(shown)), f"A{number}")
                sheet.row_dimensions[number].height = (image.height + MARGIN) * POINTS_PER_PIXEL
                widest = max(widest, image.width)
        widths = (widest + MARGIN) / PIXELS_PER_CHARACTER, 45 if field == "text" else 14, 12, 16, 30
        for letter, width in zip("ABCDE", widths, strict=True):
            sheet.column_dimensions[letter].width = width
        sheet.freeze_panes = "A2"

    # The value stands beside its image, so that the eye need not travel.
    cells = [(None, guess, confidence, name, file) for name, guess, confidence, file in rows]
    write_workbook(path, [("scan", field, "confidence", "id", "file"), *cells], lay_out)


def _images(store: Store, tasks: Sequence[Task]) -> Iterator[bytes | None]:
    from curate.imaging.crops import cut_out
    from curate.imaging.decode import UnreadableImage, encode
    from curate.imaging.raster import resized

    for item, own in groupby(tasks, lambda task: task.id):
        record = store.record(item)
        outlines = {region.id: region.outline for region in record.regions or () if region.polygon}
        try:
            whole = next(store.pictures([record.image], strict=False)).gray() if record.image else None
        except UnreadableImage:
            whole = None
        for task in own:
            if whole is None:
                yield None
                continue
            pixels = cut_out(whole, *outlines[task.region]) if task.region in outlines else whole
            height, width = pixels.shape
            is_line = height < TALL or width > 5 * height
            scale = min(WIDTH / width, (LEAST_HEIGHT if is_line else min(height, GREATEST_HEIGHT)) / height)
            yield encode(resized(pixels, width * scale, height * scale))

"""A contact sheet: a row for each original, then its views."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from curate.core.errors import CurateError
from curate.core.files import written_aside
from curate.core.records import Record
from curate.imaging.decode import SUFFIXES
from curate.imaging.distortions.recipe import as_recipe
from curate.imaging.picture import Picture

CELL = 300
GAP = 10
CAPTION = 28
BACKDROP, OUTLINE = "#dde3ea", "#e4572e"


def contact_sheet(rows: Sequence[Sequence[tuple[Record, Picture]]]) -> Image.Image:
    """Each row is drawn to one scale, with the outermost regions outlined and each view's operations beneath it."""
    if not rows:
        raise CurateError("No training item has an image, so there is nothing to draw.")
    font = ImageFont.load_default(11)
    drawn = []
    for row in rows:
        images = [Image.fromarray(picture.gray()) for _, picture in row]
        scale = min(4, CELL / max(max(image.size) for image in images))
        drawn.append([_cell(image, record, scale) for image, (record, _) in zip(images, row, strict=True)])
    pitch = max(150, *(cell.width for cells in drawn for cell in cells)) + GAP
    heights = [max(cell.height for cell in cells) + CAPTION + GAP for cells in drawn]
    sheet = Image.new("RGB", (GAP + pitch * max(map(len, rows)), GAP + sum(heights)), BACKDROP)
    pen, top = ImageDraw.Draw(sheet), GAP
    for row, cells, height in zip(rows, drawn, heights, strict=True):
        for column, ((record, picture), cell) in enumerate(zip(row, cells, strict=True)):
            left = GAP + column * pitch
            sheet.paste(cell, (left, top))
            pen.text((left, top + cell.height + 2), _caption(record, picture, pitch // 6), "black", font, spacing=1)
        top += height
    return sheet


def write_sheet(rows: Sequence[Sequence[tuple[Record, Picture]]], path: str | Path) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise CurateError(f"{path}: a contact sheet is an image. End its name with .png.")
    with written_aside(path) as draft:
        contact_sheet(rows).save(draft)


def _cell(image: Image.Image, record: Record, scale: float) -> Image.Image:
    cell = image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale)))).convert("RGB")
    regions = record.regions or []
    for region in [region for region in regions if region.kind == "line"] or regions:
        if len(region.polygon) > 2:
            ImageDraw.Draw(cell).polygon([(x * scale, y * scale) for x, y in region.polygon], outline=OUTLINE)
    return cell


def _caption(record: Record, picture: Picture, width: int) -> str:
    from textwrap import fill

    words = " ".join(name for name, _ in as_recipe(picture.recipe).steps) if picture.recipe else record.id
    return fill(words, width, max_lines=2, placeholder=" ...")

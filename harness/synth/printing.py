"""Lines of type, with their regions."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from curate.core.geometry import box_polygon
from curate.core.records import Region
from harness.synth.writing import Written

TYPEFACES = (
    "DejaVuSans", "DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSansMono", "DejaVuSansMono-Bold",
    "DejaVuSerif", "DejaVuSerif-Bold", "STIXGeneral", "STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic",
)  # fmt: skip


def print_lines(lines: Sequence[str], typeface: str, size: float, leading: float = 1.2, align: float = 0.0) -> Written:
    """`size` is the em in pixels, and `leading` is in ems. `align` is 0 for flush left, 0.5 centred, 1 flush right."""
    font = font_of(typeface, max(6, round(size)))
    boxes = [font.getbbox(line) for line in lines]
    width = int(max(box[2] for box in boxes)) + 4
    sheet = Image.new("L", (width, int(font.size * (leading * (len(lines) - 1) + 1.4))), 255)
    regions = []
    for row, (line, (left, top, right, bottom)) in enumerate(zip(lines, boxes, strict=True)):
        x, y = round(2 + align * (width - 4 - right)), round(row * leading * font.size)
        ImageDraw.Draw(sheet).text((x, y), line, 0, font)
        regions.append(Region(f"l{row}", "line", box_polygon(x + left, y + top, x + right, y + bottom), line))
    return np.array(sheet), regions


@lru_cache(256)
def font_of(typeface: str, size: int, shaped: bool = False) -> ImageFont.FreeTypeFont:
    """One of the fonts in fonts/print/. Pillow's own has no accents.

    Only `shaped` text is laid out by the system's libraries, with which it differs from one machine to another.
    """
    path = Path(__file__).with_name("fonts") / "print" / f"{typeface}.ttf"
    return ImageFont.truetype(path, size, layout_engine=None if shaped else ImageFont.Layout.BASIC)

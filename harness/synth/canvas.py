"""A whole piece while it is drawn: coloured paper, and a block region for everything that is put on it."""

import random
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from curate.core.geometry import bounds, box_polygon
from curate.core.records import DESTINATION, Box, Region
from curate.imaging.raster import scaled
from harness.synth.printing import TYPEFACES, print_lines
from harness.synth.writers import Writer, make_writer, writable
from harness.synth.writing import Written, around, moved, write_lines

Colour = tuple[int, int, int]
BLACK: Colour = (25, 25, 28)
PENS: tuple[Colour, ...] = (BLACK, BLACK, (25, 45, 140), (30, 80, 170), (175, 35, 45), (105, 105, 110), (80, 55, 35))
PAPERS: tuple[Colour, ...] = ((246, 246, 244), (236, 236, 238), (238, 228, 200), (222, 205, 168), (190, 155, 112))


class Canvas:
    """Places are shares of the width and the height. Sizes of writing are shares of `unit`."""

    def __init__(self, width: int, height: int, seed: int, origin: str, real_lines: Sequence[np.ndarray] = ()) -> None:
        self.rng, self.noise = random.Random(seed), np.random.default_rng(seed)
        self.width, self.height, self.unit = width, height, (width * height) ** 0.5
        self.origin = origin
        """The country whose places the stamps, postmarks and captions name."""
        self.real_lines = real_lines
        """Images of real handwriting, which stand in for a part of the fonts' messages."""
        self.parts: list[list[Region]] = []
        """Each is a block, with its `type` and its `style` (script, print or mark), and then the regions in it."""
        paper = np.array(self.rng.choices(PAPERS, [5, 4, 3, 2, 1])[0], np.float32)
        stains = self.noise.normal(0, self.rng.uniform(0, 4), (6, 8, 1)).astype(np.float32)
        self.pixels = cv2.resize((paper + stains).clip(0, 255).astype(np.uint8), (width, height))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, least: float, most: float) -> float:
        return self.rng.uniform(least, most)

    def written(
        self, lines: Sequence[str], size: float, writer: Writer | None = None, leading: float | None = None
    ) -> Written:
        """In handwriting whose capitals are of this size."""
        writer = writer or make_writer(self.rng.randrange(200))
        writer = replace(writer, leading=leading or writer.leading)
        pixels, regions = write_lines(lines, writer, self.rng.getrandbits(31), margin=0.1)
        return resized((pixels, regions), size * self.unit / writer.size)

    def printed(self, lines: Sequence[str], size: float, leading: float | None = None, align: float = 0.0) -> Written:
        lines = [writable(line.upper()) for line in lines] if self.chance(0.3) else lines
        leading = leading or self.between(1.1, 1.4)
        return print_lines(lines, self.rng.choice(TYPEFACES), 1.4 * size * self.unit, leading, align)

    def copied(self, count: int, size: float, width: float, leading: float, indent: float = 0.0) -> Written:
        """So many of the real lines, each cut to at most this share of the piece's width."""
        high, first = max(8, round(2 * size * self.unit)), self.rng.randrange(len(self.real_lines))
        step, wide = round(leading * size * self.unit), max(3 * high, round(width * self.width))
        sheet = np.full((step * (count - 1) + high, wide), 255, np.uint8)
        regions = []
        for row in range(count):
            line = self.real_lines[(first + row) % len(self.real_lines)]
            left = min(round(row * indent * high), wide - 2 * high)
            line = scaled(line, high / len(line))[:high, : round((wide - left) * self.between(0.55, 1))]
            under = sheet[row * step :, left:][: len(line), : line.shape[1]]
            np.minimum(under, line, out=under)
            box = left, row * step + 0.15 * high, left + line.shape[1], row * step + 0.85 * high
            regions.append(Region(f"l{row}", "line", box_polygon(*box)))
        return sheet, regions

    def put(
        self,
        written: Written,
        role: str,
        style: str,
        within: Box,
        at: tuple[float, float] | None = None,
        *,
        ink: Colour = BLACK,
        angle: float = 0.0,
        over: bool = False,
    ) -> Box | None:
        """Put writing in an area, shrunk if need be, and give its box. `at` divides the room that is left.

        Unless it may go `over` other things, it is left out where it would touch one.
        """
        left, top, right, bottom = np.clip(within, 0, 1) * ([self.width, self.height] * 2)
        pixels, regions = _turned(written, angle)
        shrink = min(1.0, (right - left) / pixels.shape[1], (bottom - top) / len(pixels))
        if shrink < 0.3 and role != DESTINATION:
            return None
        pixels, regions = resized((pixels, regions), shrink)
        across, down = at or (self.rng.random(), self.rng.random())
        x, y = int(left + across * (right - left - pixels.shape[1])), int(top + down * (bottom - top - len(pixels)))
        x, y = max(0, x), max(0, y)
        box = x, y, x + pixels.shape[1], y + len(pixels)
        if not over and self.touches(box):
            return None
        self.tint(pixels, x, y, ink)
        self.note(role, style, box, moved(regions, np.array([[1, 0, x], [0, 1, y]])))
        return box[0] / self.width, box[1] / self.height, box[2] / self.width, box[3] / self.height

    def tint(self, pixels: np.ndarray, x: int, y: int, ink: Colour) -> None:
        """Lay grey pixels on the paper as ink of a colour."""
        under = self.pixels[y : y + len(pixels), x : x + pixels.shape[1]]
        if under.size:
            shades = np.linspace(ink, (255, 255, 255), 256).astype(np.uint8)
            under[:] = cv2.multiply(under, shades[pixels[: len(under), : under.shape[1]]], scale=1 / 255)

    def rule(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        first, last = ((round(x * self.width), round(y * self.height)) for x, y in (start, end))
        cv2.line(self.pixels, first, last, (90, 90, 90), 1, cv2.LINE_AA)

    def note(self, role: str, style: str, box: Box, regions: Sequence[Region] = ()) -> None:
        name = f"b{len(self.parts)}"
        outline = around(regions) if regions else box_polygon(*box)
        block = Region(name, "block", outline, attributes={"type": role, "style": style})
        self.parts.append([block, *(replace(region, parent=region.parent or name) for region in regions)])

    def touches(self, box: Box, role: str | None = None) -> bool:
        """Whether a box, in pixels, overlaps anything that is there, or anything of one type."""
        others = (bounds(block.polygon) for block, *_ in self.parts if role in (None, block.attributes["type"]))
        return any(
            box[0] < right and left < box[2] and box[1] < low and top < box[3] for left, top, right, low in others
        )


def resized(written: Written, scale: float) -> Written:
    return scaled(written[0], scale), moved(written[1], np.array([[scale, 0, 0], [0, scale, 0]]))


def _turned(written: Written, degrees: float) -> Written:
    pixels, regions = written
    if not degrees:
        return written
    height, width = pixels.shape
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    corners = np.array(box_polygon(0, 0, width, height)) @ turn[:, :2].T
    turn[:, 2] = -corners.min(0)
    size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
    return cv2.warpAffine(pixels, turn, size, borderValue=255), moved(regions, turn)

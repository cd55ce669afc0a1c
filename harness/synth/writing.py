"""A writer puts lines of text on paper, and every line, word and letter gets its region."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from curate.core.errors import CurateError
from curate.core.geometry import as_polygon, bounds, box_polygon
from curate.core.records import Polygon, Region
from harness.synth.writers import CAPITAL, Writer, letter_of, make_writer, stroke_width, writable

Written = tuple[np.ndarray, list[Region]]
"""Pixels, 0 for black, and their regions."""

THINNEST = 2.2  # pixels


def write_lines(lines: Sequence[str] | str, writer: Writer | int = 0, seed: int = 0, *, margin: float = 0.8) -> Written:
    """The lines in a writer's hand (or that of the writer with this number), with a margin in capital heights."""
    hand = make_writer(writer) if isinstance(writer, int) else writer
    texts = [text for line in (lines.splitlines() if isinstance(lines, str) else lines) if (text := writable(line))]
    if not texts:
        raise CurateError("There is nothing to write: the fonts hold ASCII and the Latin-1 letters.")
    rng = np.random.default_rng([hand.seed, seed])
    size = hand.size * rng.uniform(0.93, 1.07)
    slope, indent = rng.normal(0, 0.015), rng.choice([0, rng.uniform(0, 0.7)])
    strokes: list[tuple[np.ndarray, int, int]] = []
    regions: list[Region] = []
    for row, text in enumerate(texts):
        x, baseline = size * (row * indent + rng.normal(0, 0.15)), size * (row * hand.leading + rng.normal(0, 0.05))
        rise = slope + rng.normal(0, 0.004)
        words: list[Region] = []
        for column, word in enumerate(text.split()):
            word_id, glyphs = f"w{row}_{column}", []
            for place, character in enumerate(word):
                ink, left, top, advance = _stroke(hand, character, size, (x, baseline + rise * x), rng)
                strokes.append((ink, left, top))
                polygon = box_polygon(left, top, left + ink.shape[1], top + ink.shape[0])
                glyphs.append(Region(f"g{row}_{column}_{place}", "glyph", polygon, character, word_id))
                x += advance
            x += size * hand.word_gap * rng.uniform(0.85, 1.25)
            words += [Region(word_id, "word", around(glyphs), word, f"l{row}"), *glyphs]
        regions += [Region(f"l{row}", "line", around(words), text), *words]

    first_x, first_y, last_x, last_y = map(int, bounds(around(regions)))
    before_x, before_y, after_x, after_y = (int(size * margin * share) for share in rng.uniform(0.7, 1.3, 4))
    dx, dy = before_x - first_x, before_y - first_y
    sheet = np.zeros((last_y + dy + after_y, last_x + dx + after_x), np.uint8)
    for ink, left, top in strokes:
        under = sheet[top + dy : top + dy + ink.shape[0], left + dx : left + dx + ink.shape[1]]
        np.maximum(under, ink, out=under)
    return 255 - sheet, moved(regions, np.array([[1, 0, dx], [0, 1, dy]]))


def around(regions: Sequence[Region]) -> Polygon:
    return box_polygon(*bounds(tuple(point for region in regions for point in region.polygon)))


def moved(regions: Sequence[Region], matrix: np.ndarray) -> list[Region]:
    """Quadrilateral regions under a 2 × 3 affine map or a 3 × 3 perspective one, on whole pixels."""
    points = np.reshape([region.polygon for region in regions], (-1, 4, 2)) @ matrix[:, :2].T + matrix[:, 2]
    corners = np.rint(points[..., :2] / points[..., 2:] if len(matrix) == 3 else points).tolist()
    return [replace(region, polygon=as_polygon(quad)) for region, quad in zip(regions, corners, strict=True)]


def _stroke(
    hand: Writer, character: str, size: float, start: tuple[float, float], rng: np.random.Generator
) -> tuple[np.ndarray, int, int, float]:
    """One letter's ink, cut tight; its left and top on the sheet; and how far the pen moves on."""
    letter = letter_of(hand.font, hand.seed, character)
    wider, taller, lean, tilt, lift, gap = rng.normal(0, hand.tremor, 6)
    scale = size / CAPITAL
    shape = scale * np.array([[hand.width * (1 + wider), lean - hand.slant], [tilt, 1 + 1.5 * taller]])
    offset = np.array([start[0], start[1] + lift * size]) - shape @ letter.origin
    height, width = letter.depth.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ shape.T + offset
    low = np.floor(corners.min(axis=0))
    extent = (corners.max(axis=0) - low).astype(int).tolist()
    depth = cv2.warpAffine(letter.depth, np.column_stack([shape, offset - low]), extent, borderValue=-CAPITAL)
    # Thinning a font much would break its hairlines.
    swell = max((max(hand.pen * CAPITAL, THINNEST / scale) - stroke_width(hand.font)) / 2, -0.4)
    depth = (depth + swell) * scale
    ink = (np.clip(depth + 0.5 + max(0.0, 0.3 - depth.max()), 0, 1) * 255).astype(np.uint8)
    left, top, width, height = cv2.boundingRect((ink > 127).view(np.uint8))
    advance = letter.advance * shape[0, 0] + size * (hand.spacing + gap)
    return ink[top : top + height, left : left + width], int(low[0]) + left, int(low[1]) + top, advance

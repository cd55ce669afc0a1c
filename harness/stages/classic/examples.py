"""From a picture and its truth to what the classifiers learn from: windows, and lines with their characters' places."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from curate.cache import Arrays
from curate.core.bidi import mostly_right_to_left, to_visual
from curate.core.geometry import as_polygon
from curate.core.records import Polygon, Record, Region, lines_of, text_of
from curate.core.text import Normalization
from curate.imaging.picture import Picture
from harness.learning.folds import Unit, Units, unit_of
from harness.stages.classic.detector import Search
from harness.stages.classic.line_normalization import Strip, clean_crops, straighten
from harness.stages.classic.patches import sample_windows
from harness.stages.crops import frame_of, frames_of, whole
from harness.stages.order import LineOrder
from harness.stages.protocols import Detector


class Origin(NamedTuple):
    item: str
    unit: Unit
    is_view: bool


@dataclass(frozen=True)
class Line:
    strip: Strip
    text: str
    spans: np.ndarray | None
    """The strip's columns for each character but the spaces, if they are known."""
    origin: Origin


@dataclass(frozen=True)
class TrueLine:
    polygon: Polygon
    """Empty if the truth does not say where the line is."""
    text: str
    """In visual order, as are the glyphs."""
    glyphs: tuple[Polygon, ...] = ()
    baseline: Polygon = ()


@dataclass(frozen=True)
class Sheet:
    """A picture, and what training needs of its truth."""

    picture: Picture
    origin: Origin
    lines: tuple[TrueLine, ...]
    boxed_text: tuple[Polygon, ...]
    objects: tuple[Polygon, ...]
    ignored: tuple[Polygon, ...]

    def key(self) -> tuple[str, str]:
        return self.picture.image, repr((self.picture.recipe, self.lines))


def sheet_of(record: Record, picture: Picture, normalization: Normalization, units: Units | None = None) -> Sheet:
    regions = [region for region in record.regions or () if len(region.polygon) > 2]
    inside: dict[str | None, list[Region]] = {}
    for region in regions:
        inside.setdefault(region.parent, []).append(region)

    def leaves(region: Region) -> list[Region]:
        return [leaf for child in inside.get(region.id, ()) for leaf in leaves(child)] or [region]

    def outline(region: Region) -> Polygon:
        """An upright box swells around a leaning line. The boxes of its words or characters do not."""
        parts = leaves(region)
        points = [point for part in parts for point in part.polygon]
        return as_polygon(frame_of(as_polygon(points), region.baseline)) if len(parts) > 1 else region.polygon

    def true_line(region: Region, text: str) -> TrueLine:
        plain, parts = "" if normalization.has_markup(text) else normalization(text), leaves(region)
        # A text that was corrected may no longer be what its glyphs spell.
        spelt = [part.text for part in parts] == list(plain.replace(" ", ""))
        visual = to_visual(plain)
        boxes = dict(zip((at for at, one in enumerate(plain) if one != " "), parts, strict=False)) if spelt else {}
        glyphs = tuple(boxes[at].polygon for at in visual.sources if at in boxes)
        return TrueLine(outline(region), visual.text, glyphs, region.baseline)

    transcribed = [(region, text) for region, text in lines_of(record.regions or ()) if len(region.polygon) > 2]
    lines = [true_line(region, text) for region, text in transcribed if "\n" not in text.strip()]
    if not transcribed:
        texts = filter(str.strip, (text_of(record) or "").splitlines())
        lines = [true_line(Region("", "line", ()), text) for text in texts]
    cared_for = [region for region in regions if not region.attributes.get("ignore")]
    writing = [r for r in cared_for if r.kind in ("line", "word") or (r.kind == "object" and r.text is not None)]
    names = {region.id for region in writing}
    return Sheet(
        picture,
        Origin(record.id, unit_of(record, picture, units), bool(record.parent)),
        tuple(lines),
        tuple(outline(region) for region in writing if region.parent not in names),
        tuple(region.polygon for region in cared_for if region.kind == "object" and region.text is None),
        tuple(region.polygon for region in regions if region.attributes.get("ignore")),
    )


def window_examples(search: Search, count: int, seed: int, sheet: Sheet) -> tuple[np.ndarray, np.ndarray] | None:
    view, scale = search.view(sheet.picture.gray())
    targets = frames_of(sheet.objects if search.objects else sheet.boxed_text) * scale
    rng = np.random.default_rng([seed, int(sheet.picture.image[:8], 16)])
    levels = list(search.levels(view))
    return sample_windows(levels, targets, frames_of(sheet.ignored) * scale, count, rng) if levels else None


def strip_arrays(detector: Detector, sheet: Sheet) -> Arrays:
    """Each line's strip, and its characters' columns where the truth has glyphs, under the line's number."""
    image = sheet.picture.gray()
    regions = [Region("", "line", line.polygon, baseline=line.baseline) for line in sheet.lines]
    if not regions[0].polygon:
        # The detector says where the lines are, and is believed if it finds as many as the truth has.
        found = [whole(image)] if len(regions) == 1 else detector.detect(image)
        if len(found) != len(regions):
            return {}
        right_to_left = mostly_right_to_left(" ".join(line.text for line in sheet.lines))
        regions = [found[at] for row in LineOrder(right_to_left).order(found) for at in row]
    arrays = {}
    for number, (line, pixels) in enumerate(zip(sheet.lines, clean_crops(image, regions), strict=True)):
        strip = straighten(pixels)
        arrays[f"ink{number}"] = strip.ink
        if line.glyphs:
            origin, end = frame_of(line.polygon, line.baseline)[:2]
            along = (end - origin) / max(1e-6, (end - origin) @ (end - origin))
            shares = [(np.array(glyph) - origin) @ along for glyph in line.glyphs]
            arrays[f"spans{number}"] = (np.array([(s.min(), s.max()) for s in shares]) - strip.start) / strip.pitch
    return arrays


def lines_from(sheet: Sheet, arrays: Arrays) -> list[Line]:
    return [
        Line(Strip(arrays[f"ink{number}"]), line.text, arrays.get(f"spans{number}"), sheet.origin)
        for number, line in enumerate(sheet.lines)
        if line.text and f"ink{number}" in arrays and arrays[f"ink{number}"].any()
    ]

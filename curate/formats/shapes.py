"""Coordinates at a format's border, and the regions of formats that have no hierarchy."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from curate.core.geometry import bounds, box_polygon
from curate.core.records import Point, Polygon, Record, Region, lines_of
from curate.formats.inputs import Malformed

MAX_COORDINATE = 1e7
DONT_CARE = "###"


def numbers(values: Iterable[Any]) -> list[float]:
    try:
        found = list(map(float, values))
    except ValueError as error:
        raise Malformed(f"a coordinate is not a number ({error})") from error
    if not sum(map(abs, found)) <= MAX_COORDINATE * len(found):
        raise Malformed(f"a coordinate is not a number below {MAX_COORDINATE:,.0f}")
    return found


def points(values: Iterable[Any] | str) -> Polygon:
    """From x and y in turn, or from text such as `1,2 3,4`."""
    flat = numbers(values.replace(",", " ").split() if isinstance(values, str) else values)
    if len(flat) % 2:
        raise Malformed("a list of points has an x with no y")
    return tuple(zip(flat[::2], flat[1::2], strict=True))


def pairs(listed: Iterable[Sequence[Any]]) -> Polygon:
    return points([value for x, y in listed for value in (x, y)])


def sized_box(values: Iterable[Any]) -> Polygon:
    left, top, width, height = numbers(values)
    return box_polygon(left, top, left + width, top + height)


def rotated(polygon: Polygon, degrees: Any, about: Point | None = None) -> Polygon:
    """Turned clockwise on the screen about a point; by default, its centre."""
    (angle,) = map(math.radians, numbers([degrees or 0]))
    if not angle:
        return polygon
    left, top, right, bottom = bounds(polygon)
    (u, v), cos, sin = about or ((left + right) / 2, (top + bottom) / 2), math.cos(angle), math.sin(angle)
    turned = ((u + (x - u) * cos - (y - v) * sin, v + (x - u) * sin + (y - v) * cos) for x, y in polygon)
    return tuple((round(x, 3), round(y, 3)) for x, y in turned)


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    wide, high = map(round, numbers([width or 0, height or 0]))
    return (wide, high) if wide > 0 and high > 0 else None


def confidence(value: Any, scale: float = 1) -> float | None:
    share = None if value in (None, "") else float(value) / scale
    return share if share is not None and 0 <= share <= 1 else None


def plain(value: float) -> int | float:
    """A coordinate as it reads best: 12, not 12.0."""
    value = round(float(value), 4)
    return int(value) if value.is_integer() else value


def xywh(polygon: Polygon) -> list[int | float]:
    left, top, right, bottom = bounds(polygon)
    return [plain(value) for value in (left, top, right - left, bottom - top)]


def signed_area(polygon: Polygon) -> float:
    """Positive where the points run clockwise on the screen."""
    return sum(x * v - u * y for (x, y), (u, v) in zip(polygon, polygon[1:] + polygon[:1], strict=True)) / 2


def clockwise(polygon: Polygon) -> Polygon:
    """The same outline, clockwise on the screen.

    The first corner of a clockwise quadrilateral says which way its text runs. That of a reversed one says nothing.
    """
    if signed_area(polygon) >= 0:
        return polygon
    turned = polygon[:1] + polygon[:0:-1]
    return _from_top_left(turned) if len(turned) == 4 else turned


def quadrilateral(polygon: Polygon) -> Polygon:
    """Four corners, clockwise: the polygon's own, or those of the smallest rectangle around it."""
    if len(polygon) == 4:
        return clockwise(polygon)
    import shapely

    rectangle = shapely.oriented_envelope(shapely.MultiPoint(polygon))
    if rectangle.geom_type != "Polygon":
        return box_polygon(*bounds(polygon))
    return _from_top_left(clockwise(tuple(rectangle.exterior.coords[:4])))


def _from_top_left(corners: Polygon) -> Polygon:
    # The top edge is the one that runs most nearly to the right.
    first = min(
        range(4), key=lambda i: abs(math.atan2(corners[i - 3][1] - corners[i][1], corners[i - 3][0] - corners[i][0]))
    )
    return corners[first:] + corners[:first]


def around(regions: Iterable[Region]) -> Polygon:
    corners = tuple(point for region in regions for point in region.polygon)
    return box_polygon(*bounds(corners)) if corners else ()


def size_of(record: Record) -> tuple[int, int]:
    """The image's size; with no image, the smallest that holds the regions."""
    if record.size:
        return record.size
    *_, right, bottom = bounds(around(record.regions or ()) or ((1, 1),))
    return max(1, math.ceil(right)), max(1, math.ceil(bottom))


def listed_region(number: int, polygon: Polygon, text: str | None, **flags: Any) -> Region:
    """The nth box of a list. `###` marks one that scoring ignores."""
    attributes = {flag: value for flag, value in flags.items() if value}
    text = text and text.strip()
    if text == DONT_CARE:
        attributes["ignore"], text = True, None
    return Region(f"r{number}", "word", polygon, text or None, attributes=attributes)


def with_granularity(regions: list[Region]) -> list[Region]:
    """Lists do not say whether their boxes are words or lines. They are lines if many of them hold a space."""
    texts = [region.text for region in regions if region.text]
    spaced = sum(len(text.split()) > 1 for text in texts)
    if spaced * 2 >= len(texts) > 0 or (spaced > 1 and spaced * 4 >= len(texts)):
        for region in regions:
            region.kind = "line" if region.kind == "word" else region.kind
    return regions


def regions_or_whole(record: Record) -> list[Region]:
    """The record's regions; for a crop with a text, one line that covers the image."""
    if record.regions is None and record.fields.get("text") and record.size:
        return [Region("r1", "line", box_polygon(0, 0, *record.size), record.fields["text"])]
    return record.regions or []


def flattened(regions: Sequence[Region]) -> list[Region]:
    """One level for a format with no hierarchy: the transcribed lines, and the outermost boxes of what is not."""
    texts = {region.id: text for region, text in lines_of(regions)}
    parents = {region.id: region.parent for region in regions}
    containers = set(parents.values())
    holds_text: set[str | None] = set()
    for id in texts:
        ancestor = parents[id]
        while ancestor in parents and ancestor not in holds_text:
            holds_text.add(ancestor)
            ancestor = parents[ancestor]
    covered: set[str] = set()
    flat = []
    for region in regions:
        if region.parent in covered:
            covered.add(region.id)
        elif region.id in texts or not (
            region.id in holds_text or (region.kind == "block" and region.id in containers)
        ):
            covered.add(region.id)
            flat.append(replace(region, text=texts.get(region.id, region.text), parent=None))
    # A block with nothing in it is layout, and would hide the lines that it overlaps.
    written = [region for region in flat if region.kind != "block" or region.text or region.attributes.get("ignore")]
    return written or flat

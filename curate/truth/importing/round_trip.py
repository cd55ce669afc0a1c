"""An export that comes back from a format which could not hold everything. Only its edits are news."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from curate.core.geometry import bounds, box_iou, box_polygon
from curate.core.records import Point, Polygon, Record, Region, lines_of, text_of
from curate.formats import shapes
from curate.parallel import batched
from curate.store import Store

SAME_PLACE = 1.0
"""In pixels: formats round to whole ones."""
MIN_OVERLAP = 0.5
"""For a box to be one that was moved, and not a new one."""


def round_trip_edits(store: Store, records: Iterable[Record]) -> Iterator[Record]:
    """The records, with those that were exported from this store rebased on what they were then."""
    version_of = store.stamp_reader()
    for batch in batched(records, 100):
        # An item whose import was undone has lost what the export was based on.
        ids = [id for (id,) in store.rows(["id"], ids=[record.id for record in batch if record.stamp], excluded=True)]
        bases = {
            (stamp, base.id): base
            for stamp in {record.stamp for record in batch}
            if (version := version_of(stamp)) is not None
            for base in store.records(ids=ids, at=version, excluded=True)
        }
        for record in batch:
            base = bases.get((record.stamp, record.id))
            yield _rebased(record, base) if base else record


def _rebased(record: Record, base: Record) -> Record:
    """The record as it would be had its format held all of `base`, which is the item as it was exported."""
    if record.unedited:
        return replace(record, regions=None, annotation=None)
    fields, regions = dict(record.fields), record.regions
    if "label" not in base.fields and fields.get("label", "") == base.fields.get("country"):
        del fields["label"]
    if "text" in fields and fields["text"] == (text_of(base) or "").strip():
        del fields["text"]
    if base.regions is None:
        if "text" in base.fields and base.size and (text := _text_of_crop(regions or [], base.size)) is not None:
            return replace(record, fields=fields | {"text": text}, regions=None, annotation=None)
        regions = regions or None
    elif regions is None:
        lines = lines_of(base.regions)
        if "text" in fields and "text" not in base.fields and len(lines) == 1:
            text = fields.pop("text")
            regions = [replace(region, text=text) if region is lines[0][0] else region for region in base.regions]
    elif not record.annotation:
        regions = _with_edits(base.regions, regions)
    return replace(record, fields=fields, regions=regions)


def _text_of_crop(regions: list[Region], size: tuple[int, int]) -> str | None:
    """The text of the one box that a crop was exported as, if that is still all there is."""
    lines = lines_of(regions)
    if len(regions) == 1 and regions[0].attributes.get("ignore"):
        lines = [(regions[0], shapes.DONT_CARE)]
    return lines[0][1] if len(lines) == 1 and _same(lines[0][0].polygon, box_polygon(0, 0, *size)) else None


def _with_edits(base: list[Region], boxes: list[Region]) -> list[Region]:
    """The exported regions, less the boxes that were deleted, with their new texts and places, and the new boxes."""
    exported = {region.id: region for region in shapes.flattened(base) if region.polygon}
    outlines = {id: _outlines(region.polygon) for id, region in exported.items()}
    matches: dict[str, Region] = {}
    added = []
    # Most boxes are untouched, and are found by their first corner with no search.
    by_corner: dict[tuple[int, int], list[str]] = {}
    for id, own in outlines.items():
        for corner in {_cell(outline[0]) for outline in own}:
            by_corner.setdefault(corner, []).append(id)
    changed = []
    for box in boxes:
        x, y = _cell(box.polygon[0] if box.polygon else (0, 0))
        near = (id for u in (x, x - 1, x + 1) for v in (y, y - 1, y + 1) for id in by_corner.get((u, v), ()))
        same = (id for id in near if id not in matches and any(_same(box.polygon, own) for own in outlines[id]))
        if (untouched := next(same, None)) is None:
            changed.append(box)
        else:
            matches[untouched] = box
    free = {id: bounds(own[0]) for id, own in outlines.items() if id not in matches}
    for box in changed:
        place = bounds(box.polygon or ((0, 0),))
        best = max(free, key=lambda id: box_iou(place, free[id]), default="")
        if best and box_iou(place, free[best]) >= MIN_OVERLAP:
            matches[best] = box
            del free[best]
        else:
            added.append(box)
    deleted = exported.keys() - matches.keys()
    regions = []
    for region in base:
        if region.id in deleted or region.parent in deleted:
            deleted.add(region.id)
            continue
        if back := matches.get(region.id):
            if back.text and back.text.split() != (exported[region.id].text or "").split():
                region = replace(region, text=back.text, attributes=_without_ignore(region))
            elif back.attributes.get("ignore") and exported[region.id].text not in (None, "", shapes.DONT_CARE):
                region = replace(region, attributes=region.attributes | {"ignore": True})
            if not any(_same(back.polygon, outline) for outline in outlines[region.id]):
                region = replace(region, polygon=back.polygon)
        regions.append(region)
    taken = {region.id for region in base}
    for box in added:
        id = box.id
        while id in taken:
            id += "_new"
        taken.add(id)
        regions.append(replace(box, id=id))
    return regions


def _cell(point: Point) -> tuple[int, int]:
    return math.floor(point[0] / SAME_PLACE), math.floor(point[1] / SAME_PLACE)


def _outlines(polygon: Polygon) -> list[Polygon]:
    """Each way in which a format may have written it."""
    return [shapes.clockwise(polygon), shapes.quadrilateral(polygon), box_polygon(*bounds(polygon))]


def _same(a: Polygon, b: Polygon) -> bool:
    pairs = zip(shapes.clockwise(a), b, strict=False)
    return len(a) == len(b) and all(max(abs(x - u), abs(y - v)) <= SAME_PLACE for (x, y), (u, v) in pairs)


def _without_ignore(region: Region) -> dict[str, object]:
    return {name: value for name, value in region.attributes.items() if name != "ignore"}

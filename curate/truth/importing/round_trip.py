"""An export that comes back from a format which could not hold everything. Only its edits are news."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from curate.core.geometry import bounds, box_iou, box_polygon
from curate.core.records import Polygon, Record, Region, lines_of, text_of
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
    turns = list(exported)
    for index, box in enumerate(boxes):
        if (id := _match(box, outlines, matches, turns[index : index + 1])) is None:
            added.append(box)
        else:
            matches[id] = box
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


def _match(box: Region, outlines: dict[str, list[Polygon]], used: dict[str, Region], in_turn: list[str]) -> str | None:
    """Most boxes are untouched and still in their turn, which spares the search."""
    for id in in_turn:
        if id not in used and any(_same(box.polygon, outline) for outline in outlines[id]):
            return id
    place = bounds(box.polygon or ((0, 0),))
    overlaps = {id: box_iou(place, bounds(own[0])) for id, own in outlines.items() if id not in used}
    best = max(overlaps, key=overlaps.__getitem__, default=None)
    return best if best is not None and overlaps[best] >= MIN_OVERLAP else None


def _outlines(polygon: Polygon) -> list[Polygon]:
    """Each way in which a format may have written it."""
    return [shapes.clockwise(polygon), shapes.quadrilateral(polygon), box_polygon(*bounds(polygon))]


def _same(a: Polygon, b: Polygon) -> bool:
    pairs = zip(shapes.clockwise(a), b, strict=False)
    return len(a) == len(b) and all(max(abs(x - u), abs(y - v)) <= SAME_PLACE for (x, y), (u, v) in pairs)


def _without_ignore(region: Region) -> dict[str, object]:
    return {name: value for name, value in region.attributes.items() if name != "ignore"}

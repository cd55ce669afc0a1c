"""Regions that lie outside the image, have no area, cross themselves, or are drawn twice."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding, NotApplicable
from curate.core.geometry import bounds
from curate.core.records import Record, Region

DOUBLED_IOU = 0.8
OUTSIDE_PIXELS = 2
OUTSIDE_SHARE = 0.1
# Tools that trace outlines leave tiny loops, which harm nothing.
CROSSED_SHARE = 0.05


def find(context: AuditContext) -> Iterator[Finding]:
    if not context.has_regions:
        raise NotApplicable("no item has regions")
    for record in context.records(regions=True):
        if regions := [region for region in record.regions or () if region.polygon]:
            for region, kind, score, reason, listed in _faults(record, regions):
                evidence = {"polygon": region.polygon}
                yield Finding(record.id, kind, score, reason, region=region.id, evidence=evidence, listed=listed)


def _faults(record: Record, regions: list[Region]) -> Iterator[tuple[Region, str, float, str, bool]]:
    import numpy as np
    import shapely

    rings = [region.polygon * 3 if len(region.polygon) < 3 else region.polygon for region in regions]
    owners = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
    drawn = shapely.polygons(shapely.linearrings([point for ring in rings for point in ring], indices=owners))
    shapes = shapely.make_valid(drawn)
    areas, signed_areas = shapely.area(shapes), shapely.area(drawn)

    for region, shape, area, signed_area in zip(regions, shapes, areas, signed_areas, strict=True):
        left, top, right, bottom = bounds(region.polygon)
        if area == 0:
            yield region, "empty_region", 0.95, f"this {region.kind} has no area", True
        elif abs(area - signed_area) > CROSSED_SHARE * area:
            yield region, "crossed", 0.95, f"the outline of this {region.kind} crosses itself", True
        elif record.size and max(-left, -top, right - record.size[0], bottom - record.size[1]) > OUTSIDE_PIXELS:
            share = 1 - shapely.clip_by_rect(shape, 0, 0, *record.size).area / area
            reason = f"{share:.0%} of this {region.kind} lies outside the image"
            yield region, "outside", min(1.0, 0.5 + share), reason, share > OUTSIDE_SHARE
        elif len(region.polygon) == 4 and _starts_oddly(region):
            yield region, "odd_corners", 0.3, "its corners do not run clockwise from the top left", False

    first, second = shapely.STRtree(shapes).query(shapes)
    # Neighbouring letters of a slanted hand can share most of a box.
    kinds = np.array([region.kind for region in regions])
    alike = (first < second) & (kinds[first] == kinds[second]) & (kinds[first] != "glyph")
    for a, b in zip(first[alike], second[alike], strict=True):
        shared = shapely.intersection(shapes[a], shapes[b]).area
        if shared > DOUBLED_IOU * (areas[a] + areas[b] - shared) and regions[b].parent != regions[a].id:
            yield regions[b], "doubled", 0.9, f"it covers the same place as {regions[a].id}", True


def _starts_oddly(region: Region) -> bool:
    (x0, y0), (x1, y1), _, (_, y3) = region.polygon
    return not (x1 - x0 > abs(y1 - y0) and y3 > y0)

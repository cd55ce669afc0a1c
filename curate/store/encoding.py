"""Records and regions as cells, and back."""

import json
from collections.abc import Mapping, Sequence

from curate.core.records import Record, Region
from curate.store.cells import EXCLUDED, Cell, Fact

compact = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, sort_keys=True).encode


def shape_of(region: Region) -> str:
    """Everything about a region but its text and its place in the order. Equal regions give equal strings."""
    optional = {
        "parent": region.parent,
        "baseline": [[float(x), float(y)] for x, y in region.baseline] or None,
        "confidence": region.confidence,
        "attributes": region.attributes or None,
    }
    polygon = [[float(x), float(y)] for x, y in region.polygon]
    return compact({"kind": region.kind, "polygon": polygon} | {k: v for k, v in optional.items() if v is not None})


def region_from(region_id: str, shape: str, text: str | None) -> Region:
    parts = json.loads(shape)
    return Region(
        region_id,
        parts["kind"],
        tuple(map(tuple, parts["polygon"])),
        text,
        parts.get("parent"),
        tuple(map(tuple, parts.get("baseline", ()))),
        parts.get("confidence"),
        parts.get("attributes", {}),
    )


def region_cells(regions: Sequence[Region]) -> dict[Cell, str]:
    cells = {("", "order"): compact([region.id for region in regions])}
    for region in regions:
        cells[region.id, "shape"] = shape_of(region)
        if region.text is not None:
            cells[region.id, "text"] = region.text
    return cells


def regions_from(cells: Mapping[Cell, Fact]) -> list[Region] | None:
    order = cells.get(("", "order"))
    shapes = {region: fact.value for (region, field), fact in cells.items() if field == "shape" and fact.value}
    if not shapes and not (order and order.value):
        return None
    # A merge can leave a region out of the order. It comes last.
    names = dict.fromkeys([*json.loads(order.value if order and order.value else "[]"), *shapes])
    return [
        region_from(name, shapes[name], cells[name, "text"].value if (name, "text") in cells else None)
        for name in names
        if name in shapes
    ]


def record_from(item_id: str, cells: Mapping[Cell, Fact], kinds: Mapping[str, str], regions: bool) -> Record:
    record = Record(item_id, regions=regions_from(cells) if regions else None)
    by_kind = {"truth": record.fields, "group": record.groups, "extra": record.extra}
    for field, kind in kinds.items():
        if (fact := cells.get(("", field))) is None:
            continue
        if field == "country":
            record.typed_country = fact.typed or ""
        if fact.value is None:
            continue
        if kind in by_kind:
            by_kind[kind][field] = fact.value
        elif field == "file":
            record.file = fact.value
        elif field == "image":
            record.image = fact.value
        elif field == "vector":
            record.vector = tuple(json.loads(fact.value))
        elif field == "state" and fact.value == EXCLUDED:
            record.excluded = fact.typed or ""
    return record

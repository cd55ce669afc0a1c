"""A sheet of items or crops to look through."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from curate.core.records import Polygon, Record, Region, lines_of, text_of
from curate.store import Store, filters
from curate.store.findings import Finding, open_findings

TILES = 60
EVIDENCE = "evidence"
"""Stands for a kind of region: the place that an item's likeliest finding speaks of."""


@dataclass
class Tile:
    record: Record
    value: str | None
    region: str = ""
    polygon: Polygon = ()
    """What to cut out. Empty for the whole image."""
    finding: Finding | None = None
    """The likeliest open one about this value."""
    in_regions: bool = False
    """Whether the value is the regions' texts put together, and so is edited there."""


@dataclass(frozen=True)
class Sheet:
    tiles: list[Tile]
    version: int
    step: int
    """How many items a sheet takes."""
    more: bool


def sheet(
    store: Store,
    field: str,
    where: str = "",
    *,
    ids: Sequence[str] | None = None,
    crops: str = "",
    offset: int = 0,
    step: int = TILES,
) -> Sheet:
    """The tiles of `step` items with their value of a field, from the item at `offset` on.

    `crops` is a kind of region, whose texts are then the values, or EVIDENCE. The filter's terms on `text` pick
    among an item's regions too, and the sheet takes as many items as give about `TILES` tiles.
    """
    version = store.version()
    by_region = crops not in ("", EVIDENCE)

    wanted = item_filter(where, crops)

    def records(limit: int, start: int) -> list[Record]:
        page = [item for (item,) in store.rows(["id"], wanted, ids, version, limit=limit, offset=start)]
        return list(store.records(ids=page, at=version, excluded=True, regions=by_region or field == "text"))

    if by_region and (sample := records(3, 0)):
        crops_each = sum(1 for record in sample for _ in _crops(record, crops, where)) / len(sample)
        step = max(1, round(TILES / max(1, crops_each)))
    found = records(step + 1, offset)
    if by_region:
        tiles = [tile for record in found[:step] for tile in _crops(record, crops, where)]
    else:
        tiles = [_whole(record, field) for record in found[:step]]
    _add_findings(store, tiles, "text" if by_region else field, crops == EVIDENCE)
    return Sheet(tiles, version, step, len(found) > step)


def item_filter(where: str, crops: str) -> str:
    """The part of a filter that picks the items to cut crops from. A page with some text may still lack some."""
    if crops in ("", EVIDENCE):
        return where
    return shlex.join(
        f"{name}{'!' * negated}{operator}{value}"
        for name, negated, operator, value in filters.parse(where)
        if name.lower() != "text" or (value and not negated)
    )


def _whole(record: Record, field: str) -> Tile:
    if field != "text":
        return Tile(record, (record.extra | record.groups | record.fields).get(field))
    return Tile(
        record, text_of(record), in_regions=bool(lines_of(record.regions or ())) and "text" not in record.fields
    )


def _crops(record: Record, kind: str, where: str) -> Iterator[Tile]:
    terms = [term[1:] for term in filters.parse(where) if term[0].lower() == "text" and term[2] in "=~"]
    composed = {region.id: text for region, text in lines_of(record.regions or ())}
    for region in record.regions or ():
        text = composed.get(region.id, region.text)
        if _is_crop(region, kind) and all(_holds(text or "", *term) for term in terms):
            yield Tile(record, text, region.id, region.polygon)


def _is_crop(region: Region, kind: str) -> bool:
    return region.kind == kind and bool(region.polygon) and not region.attributes.get("ignore")


def _holds(text: str, negated: bool, operator: str, value: str) -> bool:
    return negated != (value.casefold() in text.casefold() if operator == "~" else text == value)


def _add_findings(store: Store, tiles: list[Tile], field: str, cut_evidence: bool) -> None:
    with store.read() as connection:
        found = sorted(open_findings(connection, {tile.record.id for tile in tiles}), key=lambda finding: finding.score)
    doubts = {(f.id, f.region): f for f in found if f.listed and f.field == field and f.kind != "duplicate"}
    places: dict[str, Any] = {f.id: f.evidence["polygon"] for f in found if f.evidence.get("polygon")}
    for tile in tiles:
        tile.finding = doubts.get((tile.record.id, tile.region))
        if cut_evidence:
            tile.polygon = tuple(map(tuple, places.get(tile.record.id, ())))

"""Looking through a store: a sheet of items or crops, an item's neighbours and predictions, and the sizes of parts."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select

from curate.core.errors import CurateError
from curate.core.records import TRUTH_FIELDS, Polygon, Record, Region, lines_of, text_of
from curate.store import Store, filters
from curate.store.cells import latest, listed
from curate.store.findings import Finding, finding_query
from curate.store.schema import facts, findings, images, items, placements, predictions, runs, splits
from curate.store.store import chosen

TILES = 60
EVIDENCE = "evidence"
"""Stands for a kind of region: the place that an item's likeliest finding speaks of."""

# Built once, since a sheet asks for every tile.
_PICTURE = select(images).join_from(items, images, images.c.key == latest("image")).where(items.c.id == bindparam("id"))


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


@dataclass(frozen=True)
class Prediction:
    run: str
    values: dict[str, str]
    confidence: float | None
    rejected: bool


class Write(NamedTuple):
    id: str
    field: str
    value: str | None


def sheet(
    store: Store, field: str, where: str = "", *, ids: Sequence[str] | None = None, crops: str = "", offset: int = 0
) -> Sheet:
    """About `TILES` tiles with their value of a field, from the item at `offset` on.

    `crops` is a kind of region, whose texts are then the values, or EVIDENCE. The filter's terms on `text` pick
    among an item's regions too.
    """
    version, step = store.version(), TILES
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


def neighbours(store: Store, item_id: str, where: str = "") -> tuple[str | None, str | None]:
    """The items before and after this one, among those that pass a filter."""
    key = select(items.c.key).where(items.c.id == item_id).correlate(None).scalar_subquery()
    with store.read() as connection:
        query = chosen(connection, [items.c.id], where, None, False).limit(1)
        return (
            connection.scalar(query.where(items.c.key < key).order_by(items.c.key.desc())),
            connection.scalar(query.where(items.c.key > key).order_by(items.c.key)),
        )


def predictions_of(store: Store, item_id: str) -> list[Prediction]:
    """What each run made of an item, the latest run first."""
    said = [predictions.c[name] for name in ("country", "label", "text")]
    query = select(runs.c.name, predictions.c.confidence, predictions.c.rejected, *said)
    query = query.select_from(predictions.join(runs).join(items))
    query = query.where(items.c.id == item_id, predictions.c.oracle == "").order_by(runs.c.id.desc())
    with store.read() as connection:
        rows = connection.execute(query).all()
    return [
        Prediction(run, {c.name: v for c, v in zip(said, values, strict=True) if v is not None}, confidence, rejected)
        for run, confidence, rejected, *values in rows
    ]


def predicted_by(store: Store, run: str, field: str, ids: Iterable[str]) -> dict[str, str | None]:
    """One run's value of a field for each of these items that it read."""
    if field not in TRUTH_FIELDS:
        return {}
    query = select(items.c.id, predictions.c[field]).select_from(predictions.join(runs).join(items))
    query = query.where(runs.c.name == run, predictions.c.oracle == "", items.c.id.in_(select(listed(ids).c.value)))
    with store.read() as connection:
        return {item: value for item, value in connection.execute(query).all()}  # noqa: C416


def picture_of(store: Store, item_id: str) -> tuple[str, int, int]:
    """The key, width and height of an item's picture."""
    with store.read() as connection:
        row = connection.execute(_PICTURE, {"id": item_id}).first()
    if row is None:
        raise CurateError(f"There is no image of {item_id!r} in the store.")
    return row.key, row.width, row.height


def first_writes(store: Store, numbers: Iterable[int]) -> dict[int, Write]:
    """One of the values that each of these change sets wrote, to know it by."""
    query = select(items.c.id, facts.c.field, func.coalesce(facts.c.value, facts.c.typed)).join_from(facts, items)
    with store.read() as connection:
        rows = {
            number: connection.execute(query.where(facts.c.change == number).limit(1)).first() for number in numbers
        }
    return {number: Write(*row) for number, row in rows.items() if row}


def part_sizes(store: Store) -> dict[str, dict[str, int]]:
    """How many items each split has placed in each part, the largest part first. Excluded ones are counted."""
    sizes = select(placements.c.part, func.count()).group_by(placements.c.part).order_by(func.count().desc())
    with store.read() as connection:
        return {
            name: {part: count for part, count in connection.execute(sizes.where(placements.c.split == key)).all()}  # noqa: C416
            for key, name in connection.execute(select(splits.c.id, splits.c.name).order_by(splits.c.id)).all()
        }


def _whole(record: Record, field: str) -> Tile:
    if field != "text":
        return Tile(record, (record.extra | record.groups | record.fields).get(field))
    return Tile(record, text_of(record), in_regions=bool(record.regions) and "text" not in record.fields)


def _crops(record: Record, kind: str, where: str) -> Iterator[Tile]:
    terms = [term[1:] for term in filters.parse(where) if term[0].lower() == "text"]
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
    on_sheet = items.c.id.in_(select(listed({tile.record.id for tile in tiles}).c.value))
    # Concatenating keeps SQLite on the index of items.
    query = finding_query().where(on_sheet, findings.c.state + "" == "open").order_by(findings.c.score)
    with store.read() as connection:
        found = [Finding(*row) for row in connection.execute(query)]
    doubts = {(f.id, f.region): f for f in found if f.listed and f.field == field and f.kind != "duplicate"}
    places: dict[str, Any] = {f.id: f.evidence["polygon"] for f in found if f.evidence.get("polygon")}
    for tile in tiles:
        tile.finding = doubts.get((tile.record.id, tile.region))
        if cut_evidence:
            tile.polygon = tuple(map(tuple, places.get(tile.record.id, ())))

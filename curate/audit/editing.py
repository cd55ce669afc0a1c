"""Edits by someone who is looking at the items. One that rests on an outdated view is refused."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from curate.core.errors import CurateError
from curate.core.records import Region, RegionKind
from curate.store import Store
from curate.store.changes import MAX_CHARACTERS
from curate.store.decisions import mark_mended
from curate.store.findings import open_findings
from curate.truth.corrections import Corrected, loaded

MAX_COORDINATE = 1e6


class Edit(NamedTuple):
    id: str
    field: str
    value: str | None
    seen: int
    """The version in which the editor last saw this value."""
    region: str = ""


def set_values(store: Store, edits: Sequence[Edit], *, why: str = "", who: str | None = None) -> Corrected:
    """One change set. Giving the value that a cell has confirms it. Raises Conflict, and then nothing is written."""
    by_item: dict[str, list[Edit]] = {}
    for edit in edits:
        by_item.setdefault(edit.id, []).append(edit)
    names = ", ".join(dict.fromkeys(edit.field for edit in edits))
    with store.change(why or f"review: set {names}", who=who) as change:
        for item_id in loaded(change, by_item):
            for edit in by_item[item_id]:
                change.set(item_id, edit.field, edit.value, edit.region, seen=edit.seen, confirm=True)
    return Corrected(change.id, change.cells)


def set_excluded(store: Store, seen: Mapping[str, int], excluded: bool, *, who: str | None = None) -> Corrected:
    """Exclude or restore items, each given with the version in which the editor last saw it."""
    with store.change(f"review: {'exclude' if excluded else 'restore'}", who=who) as change:
        for item_id in loaded(change, seen):
            if excluded:
                change.exclude(item_id, "in review", seen=seen[item_id])
            else:
                change.restore(item_id, seen=seen[item_id])
    return Corrected(change.id, change.cells)


def redraw(store: Store, item_id: str, regions: Sequence[Region], seen: int, *, who: str | None = None) -> Corrected:
    """Make these an item's regions, in this order, as edited from the version `seen`.

    A region that existed keeps its confidence and every attribute but `ignore`. A corrected line's text reaches
    its words, and a word's its line. Findings on a deleted region, or on an outline that is redrawn, are mended.
    """
    from curate.formats.levels import agreeing

    before = {region.id: region for region in store.record(item_id, at=seen).regions or ()}
    earlier: set[str | None] = {None}
    wanted = []
    for region in regions:
        old = before.get(region.id)
        _check(region, old, earlier)
        earlier.add(region.id)
        if old:
            attributes = old.attributes
            if bool(attributes.get("ignore")) != bool(region.attributes.get("ignore")):
                attributes = {name: value for name, value in attributes.items() if name != "ignore"} | region.attributes
            region = replace(region, confidence=old.confidence, attributes=attributes)
        wanted.append(region)
    with store.change("review: regions", who=who) as change:
        change.set_regions(item_id, agreeing(before, wanted), seen=seen)
        outlines = {region.id: region.polygon for region in wanted}
        redrawn = {name for name, old in before.items() if outlines.get(name) != old.polygon}
        if redrawn and change.has_writes:
            doubts = (f for f in open_findings(change.connection, [item_id]) if f.region in redrawn)
            mark_mended(change, (f.number for f in doubts if not f.field or f.region not in outlines))
    return Corrected(change.id, change.cells)


def _check(region: Region, old: Region | None, earlier: set[str | None]) -> None:
    """What a file once brought in is let through, so that one odd region does not lock its page."""
    if region.kind not in get_args(RegionKind):
        raise CurateError(f"A region is a {', '.join(get_args(RegionKind))}; not a {region.kind!r}.")
    if region.parent not in earlier and not (old and old.parent == region.parent):
        raise CurateError(f"The region {region.id} must come after its parent, {region.parent}.")
    if len(region.polygon) < 3 and not (old and len(old.polygon) == len(region.polygon)):
        raise CurateError(f"The region {region.id} needs at least three corners.")
    if not all(math.isfinite(v) and abs(v) < MAX_COORDINATE for p in (*region.polygon, *region.baseline) for v in p):
        raise CurateError(f"The region {region.id} lies far outside any image.")
    if len(region.text or "") > MAX_CHARACTERS:
        raise CurateError(f"A value may have at most {MAX_CHARACTERS:,} characters.")

"""Edits by someone who is looking at the items. Each names the value that it replaces, which must still be there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from curate.audit import region_edits
from curate.core.records import Region
from curate.store import ChangeSet, Store
from curate.store.cells import EXCLUDED
from curate.store.decisions import mark_mended
from curate.store.findings import open_findings
from curate.store.requests import note_request
from curate.truth.corrections import loaded

LAYOUT = ("shape", "order")


class Edit(NamedTuple):
    """A value is a text or None, except for these fields.

    `state` is `excluded` or None. A region's `shape` is an `Outline`, or None where there is no such region.
    An item's `order` is its regions' ids.
    """

    id: str
    field: str
    old: Any
    value: Any
    region: str = ""


@dataclass(frozen=True)
class Edited:
    change: int | None
    conflicts: list[int]
    """The places of the edits that were refused."""


def apply_edits(store: Store, edits: Sequence[Edit], *, who: str | None = None, request: str = "") -> Edited:
    """Write, as one change set, the edits whose values nobody else has changed. Giving the same value confirms it.

    Where an item's boxes or their order are edited, all of that item's edits stand or fall together.
    """
    by_item: dict[str, dict[int, Edit]] = {}
    for place, edit in enumerate(edits):
        by_item.setdefault(edit.id, {})[place] = edit
    conflicts: list[int] = []
    with store.change(_why(edits), who=who) as change:
        for item_id in loaded(change, by_item):
            own = by_item[item_id]
            regions = change.regions(item_id) if any(e.region or e.field in LAYOUT for e in own.values()) else []
            outdated = [place for place, edit in own.items() if not _still_holds(change, regions, edit)]
            if outdated and any(edit.field in LAYOUT for edit in own.values()):
                outdated = list(own)
            conflicts += outdated
            _write(change, item_id, regions, [edit for place, edit in own.items() if place not in outdated])
        note_request(change, request, conflicts)
    return Edited(change.id, conflicts)


def _why(edits: Sequence[Edit]) -> str:
    fields = list(dict.fromkeys(edit.field for edit in edits))
    if any(field in LAYOUT for field in fields):
        return "review: regions"
    if fields == ["state"]:
        return "review: exclude" if edits[0].value else "review: restore"
    return f"review: {'confirm' if all(edit.old == edit.value for edit in edits) else 'set'} {', '.join(fields)}"


def _still_holds(change: ChangeSet, regions: list[Region], edit: Edit) -> bool:
    """Whether the store has the value that was shown, or already has the new one."""
    if edit.field == "order":
        return region_edits.merged_order(edit.old, edit.value, [region.id for region in regions]) is not None
    if edit.region:
        region = next((region for region in regions if region.id == edit.region), None)
        if edit.field == "shape":
            return (region and region_edits.outline_of(region)) in (edit.old, edit.value)
        if region is None:
            return edit.old is None
        return not {region.text, region_edits.text_within(regions, region)}.isdisjoint([edit.old, edit.value])
    stored = change.current(edit.id, edit.field).value
    return stored in (edit.old, edit.value) or stored in (as_stored(change.aliases, edit.field, v) for v in edit[2:4])


def as_stored(aliases: dict[str, str], field: str, value: Any) -> Any:
    """A country's code for its spelling. Any other value as it is."""
    if field != "country" or value is None:
        return value
    from curate.countries import resolve

    found = resolve(value, aliases)
    return found.code or (None if found.status == "missing" else value)


def _write(change: ChangeSet, item_id: str, before: list[Region], edits: list[Edit]) -> None:
    redrawn = any(edit.field in LAYOUT for edit in edits)
    if redrawn or any(edit.region for edit in edits):
        after = region_edits.edited(before, [(e.region, e.field, e.old, e.value) for e in edits])
        if redrawn:
            change.set_regions(item_id, after)
            _mend_findings(change, item_id, before, after)
        if (text := change.current(item_id, "text").value) is not None:
            change.set(item_id, "text", region_edits.with_lines(text, before, after))
    for edit in edits:
        if edit.field == "state" and edit.value == EXCLUDED:
            change.exclude(item_id, "in review")
        elif edit.field == "state":
            change.restore(item_id)
        elif not (redrawn and (edit.region or edit.field == "order")):
            change.set(item_id, edit.field, edit.value, edit.region, confirm=True)


def _mend_findings(change: ChangeSet, item_id: str, before: list[Region], after: list[Region]) -> None:
    """Those on a deleted region, and those on an outline that was redrawn."""
    outlines = {region.id: region.polygon for region in after}
    redrawn = {region.id for region in before if outlines.get(region.id) != region.polygon}
    if redrawn and change.has_writes:
        doubts = (found for found in open_findings(change.connection, [item_id]) if found.region in redrawn)
        mark_mended(change, (found.number for found in doubts if not found.field or found.region not in outlines))

"""The history as the page shows it: each difference in a value, and what happened to each box."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from flask import Blueprint

from curate.core.geometry import bounds
from curate.core.records import Region
from curate.review.api.parameters import Parameters
from curate.review.api.shapes import Json
from curate.review.api.state import app_state
from curate.store import Store, history
from curate.store.encoding import region_from
from curate.store.history import Change, Event

routes = Blueprint("history", __name__)

CHANGES = 30
FEW_CELLS = 400
"""A larger change set, such as an import, is not described by its first item."""
MANY_BOXES = 2
NOUNS = {"glyph": "character"}
_UNSHOWN = ("file", "image", "vector", "annotation")


@routes.get("/history")
def log() -> Json:
    store, before = app_state().store, Parameters.now().optional_number("before")
    known = {change.number: change for change in history.log(store)}
    changes = [change for change in known.values() if before is None or change.number < before]
    shown = changes[:CHANGES]
    touched = history.items_written(
        store, [change.number for change in shown if change.cells + change.answers <= FEW_CELLS]
    )
    histories = {item: history_of(store, item) for item in {own[0] for own in touched.values()}}

    def entry(change: Change) -> Json:
        # An undo of an undo does the change again.
        origin, undos = change, 0
        while origin.undoes:
            origin, undos = known[origin.undoes], undos + 1
        item, *others = touched.get(change.number, [""])
        events: list[Json] = next(
            (own["events"] for own in histories.get(item, ()) if own["number"] == change.number), []
        )
        about = {"origin": origin.number, "why": origin.why, "takes_back": undos % 2 == 1}
        return _change(change) | about | {"id": item, "other_items": len(others), "events": events}

    return {"changes": list(map(entry, shown)), "more": len(changes) > CHANGES}


def history_of(store: Store, item_id: str, region: str = "") -> list[Json]:
    """The change sets that touched an item, or one region of it, newest first."""
    events = history.item_log(store, item_id)
    regions: dict[str, Region] = {}
    for event in events:
        if event.field == "shape" and event.new and event.region not in regions:
            regions[event.region] = region_from(event.region, event.new, None)
    names = region_names(store.record(item_id).regions or ()) if regions else {}
    wanted = (event for event in events if not region or event.region == region or not event.region)
    return [
        _change(change) | {"events": list(_described(list(own), regions, names))}
        for change, own in groupby(wanted, key=lambda event: event.change)
    ]


def region_names(regions: Sequence[Region]) -> dict[str, str]:
    """As the page numbers them: `line 3`."""
    counts: Counter[str] = Counter()
    names = {}
    for region in regions:
        counts[region.kind] += 1
        names[region.id] = f"{NOUNS.get(region.kind, region.kind)} {counts[region.kind]}"
    return names


def _change(change: Change) -> Json:
    return {name: getattr(change, name) for name in Change.__slots__}


def _described(events: list[Event], regions: dict[str, Region], names: dict[str, str]) -> Iterator[Json]:
    """One change set's events: the item's own first, and many boxes of one kind as one."""
    for event in events:
        if event.annotator:
            name = f"{event.annotator}'s {'blind ' * (event.source == 'blind')}answer"
            name += f" for {names.get(event.region, 'a region')}" if event.region else ""
            yield {"name": name, "field": event.field, "old": event.old, "new": event.new}
    events = [event for event in events if not event.annotator]
    cells = {(event.region, event.field) for event in events}
    retyped = {regions[name].parent for name, field in cells if field == "text" and name in regions}

    def follows(event: Event) -> bool:
        """Whether it came of another, as a line's words move with it, and a block's text changes with its lines'."""
        region = regions[event.region]
        if region.kind == "block":
            return event.field == "text" and region.id in retyped
        return region.kind != "line" and (region.parent, event.field) in cells

    of_regions = [event for event in events if event.region in regions and not follows(event)]
    boxes = {event.region: _what_happened(event) for event in of_regions if event.field == "shape"}
    for event in events:
        if event.field == "state":
            yield {"says": event.new or "restored"}
        elif event.field == "order":
            if event.old and event.new and not {"drawn", "deleted"} & set(boxes.values()):
                yield {"says": "reading order changed"}
        elif not event.region and event.field not in _UNSHOWN:
            yield {"field": event.field, "old": event.old, "new": event.new}
    alike = Counter((regions[name].kind, verb) for name, verb in boxes.items())
    for (kind, verb), size in alike.items():
        if size > MANY_BOXES:
            yield {"says": f"{size:,} {NOUNS.get(kind, kind)}s {verb}"}
    for event in of_regions:
        kind = regions[event.region].kind
        name = names.get(event.region, f"a {NOUNS.get(kind, kind)}")
        if alike[kind, boxes.get(event.region, "")] > MANY_BOXES:
            continue
        if event.field == "shape":
            yield {"says": f"{name} {boxes[event.region]}"}
        else:
            yield {"name": name, "field": event.field, "old": event.old, "new": event.new}


def _what_happened(event: Event) -> str:
    if not (event.old and event.new):
        return "drawn" if event.new else "deleted"
    old, new = (region_from(event.region, shape, None) for shape in (event.old, event.new))
    if old.attributes.get("ignore") != new.attributes.get("ignore"):
        return "left out of scoring" if new.attributes.get("ignore") else "taken into scoring"
    if old.polygon == new.polygon or not (old.polygon and new.polygon):
        return "moved in the reading order" if old.parent != new.parent else "changed"
    (was, now) = (
        [round(right - left), round(bottom - top)]
        for left, top, right, bottom in map(bounds, (old.polygon, new.polygon))
    )
    if was != now:
        return f"resized from {was[0]} × {was[1]} to {now[0]} × {now[1]}"
    x, y = (round(bounds(new.polygon)[axis] - bounds(old.polygon)[axis]) for axis in (0, 1))
    ways = [f"{abs(by)} px {sides[by > 0]}" for by, sides in ((x, ("left", "right")), (y, ("up", "down"))) if by]
    return f"moved {' and '.join(ways)}" if ways else "reshaped"

"""The three-way merge of what a file says, what it said before, and what the store holds now."""

import json
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from curate.core.geometry import bounds, box_iou
from curate.core.records import Region
from curate.store.cells import NOTHING, WITHDRAWN, Cell, Fact, fact_at
from curate.store.encoding import compact, region_cells, regions_from

History = Mapping[Cell, list[Fact]]
Outcome = Literal["taken", "kept", "clash"]

ORDER: Cell = ("", "order")
STATE: Cell = ("", "state")
ANNOTATION: Cell = ("", "annotation")
REPLACING_IOU = 0.3


class Decision(NamedTuple):
    cell: Cell
    outcome: Outcome
    old: Fact
    new: Fact


def merge(incoming: dict[Cell, Fact], history: History, base: int | None) -> Iterator[Decision]:
    """A decision for each cell where the file and the store differ.

    `base` is the version that an exported row came from. Without one, the base is the last imported value.
    """
    if fact_at(history.get(STATE)).value == WITHDRAWN:
        yield Decision(STATE, "taken", fact_at(history.get(STATE)), NOTHING)
    if ORDER in incoming and ORDER in history:
        incoming, dropped = _align_regions(incoming, history, base)
        yield from dropped
    for cell, new in incoming.items():
        facts = history.get(cell, [])
        old = fact_at(facts)
        if new.content == old.content:
            continue
        outcome = decide(facts, new, base)
        region = cell[0]
        deleted = fact_at(history.get((region, "shape"))) if region else NOTHING
        if cell[1] == "text" and deleted.value is None and deleted.source != "file":
            outcome = "kept"
        elif outcome == "clash" and cell in (ORDER, ANNOTATION):
            # Nobody could decide about these. Export patches whichever file is kept, so the newest is best.
            outcome = "kept" if cell == ORDER else "taken"
        yield Decision(cell, outcome, old, new)


def decide(facts: list[Fact], new: Fact, base: int | None) -> Outcome:
    """What to do with a value that differs from a cell's current one."""
    old = fact_at(facts)
    if base is not None:
        before = fact_at(facts, base)
        untouched = old.content == before.content
    else:
        before = next((fact for fact in reversed(facts) if fact.source == "file"), NOTHING)
        untouched = old.source == "file"
    if new.content == before.content:
        return "kept"
    if untouched:
        return "taken"
    # A value that the cell has held since then was already weighed, and replaced.
    superseded = any(fact.content == new.content and fact.change > before.change for fact in facts)
    return "kept" if superseded else "clash"


def _align_regions(
    incoming: dict[Cell, Fact], history: History, base: int | None
) -> tuple[dict[Cell, Fact], list[Decision]]:
    """Match a page's regions with the stored ones, and decide about those that the file no longer has.

    One goes only if another has taken its place and nobody had corrected it. Otherwise a person decides. An export
    says nothing about regions that came after it.
    """
    current = {cell: facts[-1] for cell, facts in history.items()}
    fresh = regions_from(incoming) or []
    if ANNOTATION not in incoming:
        _take_stored_ids(fresh, history)
        own = {cell: fact for cell, fact in incoming.items() if not cell[0]}
        incoming = own | {cell: Fact(value) for cell, value in region_cells(fresh).items()}

    names = {region.id for region in fresh}
    after: dict[str | None, list[str]] = {}
    dropped = []
    stored = regions_from(current) or []
    moved = [r for r in fresh if incoming[r.id, "shape"].value != current.get((r.id, "shape"), NOTHING).value]
    previous: str | None = None
    for region in stored:
        if region.id in names:
            previous = region.id
            continue
        cells = [cell for cell in ((region.id, "shape"), (region.id, "text")) if cell in current]
        exported = base is None or fact_at(history[cells[0]], base).value is not None
        corrected = any(current[cell].source != "file" for cell in cells)
        successor = next((other for other in moved if _overlap(region, other)), None)
        if successor and exported and not corrected:
            previous = successor.id
            dropped += [
                Decision(cell, "taken", current[cell], NOTHING) for cell in cells if current[cell].value is not None
            ]
            continue
        after.setdefault(previous, []).append(region.id)
        if exported and history[cells[0]][0].source == "file":
            dropped.append(Decision(cells[0], "clash", current[cells[0]], NOTHING))
    order = [*after.get(None, ()), *(name for region in fresh for name in (region.id, *after.get(region.id, ())))]
    return incoming | {ORDER: Fact(compact(order))}, dropped


def _take_stored_ids(fresh: list[Region], history: History) -> None:
    """Formats with no ids number their regions, so one added line would shift every correction below it."""
    by_outline: dict[str, list[str]] = {}
    for (region_id, field), facts in history.items():
        imported = next((fact.value for fact in reversed(facts) if fact.source == "file"), None)
        if field == "shape" and imported:
            shape = json.loads(imported)
            by_outline.setdefault(compact([shape["kind"], shape["polygon"]]), []).append(region_id)
    names = {}
    for region in fresh:
        if region.polygon and (same := by_outline.get(compact([region.kind, region.polygon]))):
            names[region.id] = same.pop(same.index(region.id) if region.id in same else 0)

    stored = {region.id: region for region in regions_from({c: facts[-1] for c, facts in history.items()}) or ()}
    matched = set(names.values())
    used = {region_id for region_id, _ in history} | {region.id for region in fresh}
    for region in fresh:
        if region.id in names:
            continue
        near = (name for name, other in stored.items() if name not in matched and _overlap(region, other))
        name = next(near, region.id)
        if name in matched or (name in stored and region.polygon and not _overlap(region, stored[name])):
            name = next(f"{name}.{n}" for n in range(2, len(used) + 3) if f"{name}.{n}" not in used)
        names[region.id] = name
        matched.add(name)
        used.add(name)
    for region in fresh:
        region.id, region.parent = names[region.id], region.parent and names.get(region.parent, region.parent)


def _overlap(a: Region, b: Region) -> bool:
    comparable = a.kind == b.kind and a.polygon and b.polygon
    return bool(comparable) and box_iou(bounds(a.polygon), bounds(b.polygon)) > REPLACING_IOU

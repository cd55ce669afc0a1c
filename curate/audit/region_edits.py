"""Applying one person's edits to an item's regions as they are now, which someone else may have changed too."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_args

from curate.core.errors import CurateError
from curate.core.records import Polygon, Region, RegionKind, lines_of
from curate.formats.levels import agreeing, children_of
from curate.store.changes import MAX_CHARACTERS

MAX_COORDINATE = 1e6
SAME_LINE = 60
"""How alike, out of 100, two transcriptions of one line are at least."""


class Outline(NamedTuple):
    """What can be edited of a region, apart from its text and its place in the order."""

    kind: RegionKind
    polygon: Polygon
    baseline: Polygon = ()
    parent: str | None = None
    ignore: bool = False


def outline_of(region: Region) -> Outline:
    return Outline(region.kind, region.polygon, region.baseline, region.parent, bool(region.attributes.get("ignore")))


def text_within(regions: Sequence[Region], region: Region) -> str | None:
    """A region's own text, else that of its words or characters."""
    if region.text is not None:
        return region.text
    return next((text for line, text in lines_of(regions) if line.id == region.id), None)


def edited(before: Sequence[Region], edits: Iterable[tuple[str, str, Any, Any]]) -> list[Region]:
    """The regions after edits, each given as the region, the field, the old value and the new.

    A region keeps its confidence and its other attributes. A line's new text reaches its words, and a word's its line.
    """
    known = {region.id: region for region in before}
    regions, order = dict(known), list(known)
    for name, field, old, value in sorted(edits, key=lambda edit: edit[1] != "shape"):
        if field == "order":
            order = merged_order(old, value, order) or order
        elif field == "shape" and value is None:
            regions.pop(name, None)
        elif field == "shape":
            regions[name] = _reshaped(name, known.get(name), value)
        elif field == "text" and name in regions:
            if len(value or "") > MAX_CHARACTERS:
                raise CurateError(f"A value may have at most {MAX_CHARACTERS:,} characters.")
            regions[name] = replace(regions[name], text=value)
    ordered = [regions[name] for name in dict.fromkeys([*order, *regions]) if name in regions]
    return agreeing(known, _parents_first(ordered, known))


def merged_order(old: Sequence[str], mine: Sequence[str], theirs: Sequence[str]) -> list[str] | None:
    """Both people's orders in one, with what either has added. None if each has put the same regions in another."""
    shared = set(old) & set(mine) & set(theirs)
    was, ours, others = ([name for name in order if name in shared] for order in (old, mine, theirs))
    if ours != was and others not in (was, ours):
        return None
    base, other = (theirs, mine) if ours == was else (mine, theirs)
    known = set(base)
    following: dict[str | None, list[str]] = {}
    previous = None
    for name in other:
        if name in known:
            previous = name
        else:
            following.setdefault(previous, []).append(name)
    return [*following.get(None, ()), *(own for name in base for own in (name, *following.get(name, ())))]


def with_lines(text: str, before: Sequence[Region], after: Sequence[Region]) -> str:
    """An item's own text, which is what gets exported, brought up to date with its lines.

    What it says beyond the lines stays, since the rest of the page may not have been boxed yet.
    """
    from rapidfuzz import fuzz

    old, new = ({region.id: line for region, line in lines_of(regions)} for regions in (before, after))
    if old == new and list(old) == list(new):
        return text
    if text.split() == " ".join(old.values()).split():
        return "\n".join(new.values()) if new else text
    for name, line in new.items():
        was = old.get(name)
        rows = text.splitlines()
        if not line or line == was:
            continue
        if was in rows:
            rows[rows.index(was)] = line
        elif was and text.count(was) == 1:
            rows = text.replace(was, line).splitlines()
        elif line not in text:
            free = [at for at, row in enumerate(rows) if row not in new.values() and fuzz.ratio(row, line) >= SAME_LINE]
            at = max(free, key=lambda at: fuzz.ratio(rows[at], line), default=len(rows))
            rows[at : at + 1] = [line]
        text = "\n".join(rows)
    return text


def _reshaped(name: str, old: Region | None, outline: Outline) -> Region:
    """What a file once brought in is let through, so that one odd region does not lock its page."""
    if outline.kind not in get_args(RegionKind):
        raise CurateError(f"A region is a {', '.join(get_args(RegionKind))}; not a {outline.kind!r}.")
    if len(outline.polygon) < 3 and not (old and len(old.polygon) == len(outline.polygon)):
        raise CurateError(f"The region {name} needs at least three corners.")
    if not all(math.isfinite(v) and abs(v) < MAX_COORDINATE for p in (*outline.polygon, *outline.baseline) for v in p):
        raise CurateError(f"The region {name} lies far outside any image.")
    region = old or Region(name, outline.kind, ())
    attributes = region.attributes
    if bool(attributes.get("ignore")) != outline.ignore:
        attributes = {
            key: own for key, own in (attributes | {"ignore": outline.ignore}).items() if key != "ignore" or own
        }
    shape = {"kind": outline.kind, "polygon": outline.polygon, "baseline": outline.baseline, "parent": outline.parent}
    return replace(region, attributes=attributes, **shape)  # type: ignore[arg-type]


def _parents_first(regions: list[Region], before: dict[str, Region]) -> list[Region]:
    """Each region followed by what is inside it. One whose parent has just been deleted stands alone."""
    names = {region.id for region in regions}
    for at, region in enumerate(regions):
        was = before.get(region.id)
        if region.parent not in names and (region.parent in before or not was or was.parent != region.parent):
            regions[at] = replace(region, parent=None)
    children = children_of(regions)
    waiting = [region for region in reversed(regions) if region.parent not in names]
    ordered = []
    while waiting:
        ordered.append(region := waiting.pop())
        waiting += reversed(children.get(region.id, ()))
    if len(ordered) < len(regions):
        raise CurateError("A region cannot lie inside itself.")
    return ordered

"""The library's records, findings and history as the page takes them."""

from itertools import groupby
from typing import Any

from curate.core.records import Record, Region, text_of
from curate.core.text import differences
from curate.store import Store
from curate.store.findings import Finding
from curate.store.history import Change, Event, item_log

Json = dict[str, Any]

CHANGES_SHOWN = 12
CELLS_SHOWN = 3
MANY_CELLS = 8
# Aligning takes time in the square of the length.
LONGEST_MARKED = 20_000
UNRELATED_SHARE = 0.2
_REGION_FIELDS = ("shape", "order")
_UNSHOWN_FIELDS = ("file", "image", "vector", "annotation")


def picture_of(record: Record) -> Json:
    return {"id": record.id, "size": record.size if record.image else None}


def item_of(record: Record) -> Json:
    return picture_of(record) | {
        "file": record.file,
        "fields": record.fields,
        "typed_country": record.typed_country,
        "groups": record.groups,
        "extra": record.extra,
        "excluded": record.excluded,
    }


def region_of(region: Region) -> Json:
    own = {name: getattr(region, name) for name in ("id", "kind", "polygon", "baseline", "text", "parent")}
    return own | {"ignore": bool(region.attributes.get("ignore"))}


def marked(field: str, first: str, second: str) -> list[tuple[str, str]] | None:
    """Two texts in stretches that are alike or not. Classes, and texts with little in common, differ as wholes."""
    if field != "text" or not (first and second) or max(len(first), len(second)) > LONGEST_MARKED:
        return None
    pieces = differences(first, second)
    # Two unrelated texts share letters by chance, and marking around those makes both unreadable.
    changed = sum(min(len(piece.first), len(piece.second)) for piece in pieces if not piece.same)
    if changed > max(2, UNRELATED_SHARE * min(len(first), len(second))):
        return None
    return [(piece.first, piece.second) for piece in pieces]


def finding_of(finding: Finding, record: Record) -> Json:
    names = ("number", "id", "region", "kind", "field", "given", "suggested", "score", "reason", "related", "chain")
    outlines = {region.id: region.polygon for region in record.regions or ()}
    return {name: getattr(finding, name) for name in names} | {
        "polygon": finding.evidence.get("polygon") or outlines.get(finding.region) or None,
        "candidates": [value for value in finding.evidence.get("candidates", ()) if isinstance(value, str)],
        "acceptable": bool(finding.field and finding.suggested) or "shape" in finding.evidence,
        "editable": bool(finding.field) and finding.field not in _REGION_FIELDS,
        "pieces": marked(finding.field, finding.given, finding.suggested),
    }


def truth_of(record: Record) -> dict[str, str]:
    text = text_of(record)
    return record.fields | ({} if text is None else {"text": text})


def change_of(change: Change) -> Json:
    return {name: getattr(change, name) for name in Change.__slots__}


def history_of(store: Store, item_id: str, region: str = "") -> list[Json]:
    """The latest change sets that touched an item, each with a few of the values that it gave."""
    events = [event for event in item_log(store, item_id) if not region or event.region in ("", region)]
    history = []
    for change, group in groupby(events, key=lambda event: event.change):
        own = list(group)
        # A page's first texts are too many to be news.
        news = [event for event in own if not event.region or region or event.old is not None or len(own) < MANY_CELLS]
        cells = [_cell(event) for event in news if event.field not in (*_REGION_FIELDS, *_UNSHOWN_FIELDS)]
        more = max(0, len(cells) - CELLS_SHOWN)
        history.append(change_of(change) | {"values": cells[:CELLS_SHOWN], "more": more})
    return history[:CHANGES_SHOWN]


def _cell(event: Event) -> Json:
    return {"field": event.field, "region": event.region, "old": event.old, "new": event.new}

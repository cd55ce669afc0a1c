"""Help with what was typed as a filter: an id or a file name in its place, and values that the store does not have."""

import difflib
import shlex
from collections.abc import Iterator
from pathlib import PurePath

from sqlalchemy import select

from curate.core.errors import CurateError
from curate.core.text import some
from curate.store import filters
from curate.store.cells import EXCLUDED, HAS_PART
from curate.store.schema import findings, placements, splits
from curate.store.store import Store

NAMED = 8


def item_named(store: Store, text: str) -> tuple[str, str] | None:
    """The item and region that an id, an `ITEM#REGION` or one item's file name stands for."""
    item_id, region = store.item_and_region(text)
    if store.rows(["id"], ids=[item_id], excluded=True):
        return item_id, region
    if not text or filters.is_filter(text):
        return None
    rows = store.rows(["id", "file"], shlex.quote(f"file~{text}"), excluded=True)
    named = [item for item, file in rows if text in (file, PurePath(file).name)]
    return (named[0], "") if len(named) == 1 else None


def unknown_values(store: Store, where: str) -> list[str]:
    """A sentence for each value in a filter that no item has, which names those that some do."""
    try:
        return list(_unknown_values(store, where))
    except CurateError:
        # Whatever uses the filter says what is wrong with it.
        return []


def _unknown_values(store: Store, where: str) -> Iterator[str]:
    for term, _, operator, value in filters.parse(where):
        name = term.lower()
        known = _values_of(store, name) if operator == "=" else None
        if known is None or value in known:
            continue
        for wanted in filter(None, map(str.strip, value.split(","))):
            if (wanted.lower() if name == "finding" else wanted) not in known:
                yield f"No item has {name}={wanted}. {_nearest(wanted, known)}"


def _values_of(store: Store, name: str) -> list[str] | None:
    """None for a field whose values are free, or are checked by the filter itself."""
    if name == "state":
        return [EXCLUDED]
    if name == "finding":
        return store.column(select(findings.c.kind).distinct())
    if name == "part":
        rows = store.fetch(select(splits.c.name, placements.c.part).join(placements).where(HAS_PART).distinct())
        return [part for _, part in rows if len({split for split, _ in rows}) == 1] + [":".join(row) for row in rows]
    return list(store.tally(name)) if name == "label" or name in store.fields("group") else None


def _nearest(wanted: str, known: list[str]) -> str:
    plain = wanted.casefold().lstrip("0")
    near = [name for name in known if name.casefold().lstrip("0") == plain]
    near = near or difflib.get_close_matches(wanted, known) or [name for name in known if plain.startswith(name)]
    if near:
        return f"Did you mean {' or '.join(near)}?"
    return f"This store has: {some(known, NAMED) or 'none'}."

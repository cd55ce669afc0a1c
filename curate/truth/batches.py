"""Batches of items that people are given to label or to check. A field on each item names its batch, for filters."""

from collections.abc import Mapping

from curate.store import Store
from curate.store.cells import Fact
from curate.truth.corrections import loaded

PICKED, CHECKED = "pick_batch", "check_batch"


def next_number(store: Store, field: str) -> int:
    names = {name.partition("-")[0] for (name,) in store.rows([field], excluded=True) if name}
    return 1 + max((int(name) for name in names if name.isdecimal()), default=0)


def mark_batches(store: Store, field: str, names: Mapping[str, str], who: str | None = None) -> int | None:
    """Give each item the name of its batch, as one change set. Exports leave the field out."""
    with store.change(f"{field.replace('_', ' ')} {', '.join(dict.fromkeys(names.values()))}", who=who) as change:
        for item_id in loaded(change, names):
            change.put(item_id, ("", field), Fact(names[item_id]))
    return change.id

"""Counts of the items in use. Each is the length of the list that its filter gives."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select

from curate.store.cells import EXCLUDED, HAS_PART, among, latest
from curate.store.schema import items, placements, splits, views
from curate.store.store import Store, passing


@dataclass(frozen=True)
class Counts:
    items: int
    excluded: int
    views: int
    lacking: dict[str, int]
    """By kind of truth, for `FIELD=`."""
    values: dict[str, list[tuple[str, int]]]
    """By class or group, commonest first, for `FIELD=VALUE`."""
    parts: dict[str, list[tuple[str, int]]]
    """By split, the largest first, for `part=SPLIT:PART`."""


def counts(store: Store) -> Counts:
    """Grouping every item would be slow, so the few that are out of use are taken off the store's running tallies."""
    truth = store.fields("truth")
    names = [name for name in (*truth, *store.fields("group")) if name != "text"]
    state = latest("state")
    unused = select(items.c.key, state, *map(latest, names)).where(state.is_not(None))
    out = store.fetch(unused) if store.tally("state") else []
    values = {
        name: Counter(store.tally(name)) - Counter(row[at] for row in out) for at, name in enumerate(names, start=2)
    }
    total = store.column(select(func.count()).select_from(items))[0] - len(out)
    sizes = select(placements.c.part, func.count()).where(~among(placements.c.item, (row[0] for row in out)))
    sizes = sizes.where(HAS_PART).group_by(placements.c.part).order_by(func.count().desc())
    return Counts(
        total,
        sum(row[1] == EXCLUDED for row in out),
        store.column(select(func.count()).select_from(views))[0],
        {name: store.count("text=") if name == "text" else total - values[name].total() for name in truth},
        {name: own.most_common() for name, own in values.items() if own},
        {
            name: list(map(tuple, store.fetch(sizes.where(placements.c.split == key))))
            for key, name in store.fetch(select(splits.c.id, splits.c.name).order_by(splits.c.id))
        },
    )


def parts_of_group(store: Store, split: int, kind: str, name: str) -> dict[str, int]:
    """How many of one group's items, such as a writer's, lie in each part of a split."""
    query = select(placements.c.part, func.count()).join_from(placements, items).group_by(placements.c.part)
    with store.read() as connection:
        own = query.where(placements.c.split == split, HAS_PART, latest(kind) == name, passing(connection))
        return {part: count for part, count in connection.execute(own)}  # noqa: C416

"""Runs and their predictions. A run keeps no score, so today's truth can score it again."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import select

from curate.parallel import batched
from curate.store.cells import among, item_keys
from curate.store.connection import read_setting, write_setting
from curate.store.schema import items, models, runs, splits
from curate.store.store import Store

FINAL_USES = "final_uses"
"""A setting, so that deleting a run does not make the test part look fresh again."""
FOOTPRINT = "trained_on {}"
"""A setting for each run whose model is not in the store. It names items by key, so that a purge leaves no id."""
ABSENT = '{"absent":true}'
"""The details of an item that a run gave no reading of."""


class RunRow(NamedTuple):
    name: str
    at: str
    split: str | None
    part: str | None
    version: int
    details: dict[str, Any]
    number: int = 0


def run_rows(store: Store) -> list[RunRow]:
    """Oldest first."""
    query = select(runs.c.name, runs.c.at, splits.c.name, *runs.c["part", "version", "details", "id"])
    return list(map(RunRow._make, store.fetch(query.outerjoin_from(runs, splits).order_by(runs.c.id))))


def prediction_rows(store: Store, number: int, oracles: bool) -> Sequence[tuple[Any, ...]]:
    """By oracle and item: the oracle, id, text, country, label, confidence, rejection, and whether it is absent."""
    query = f"""SELECT oracle, items.id, text, country, label, confidence, rejected,
        CASE WHEN coalesce(text, country, label) IS NULL THEN details = ? END
        FROM predictions JOIN items ON items.key = item
        WHERE run = ? {"" if oracles else "AND oracle = ''"} ORDER BY oracle, item"""
    return store.fetch(query, (ABSENT, number))


def prediction_details(store: Store, number: int, oracle: str) -> Iterator[tuple[str, str]]:
    """The id and the details, as JSON, of each prediction that has some."""
    query = """SELECT item, items.id, details FROM predictions JOIN items ON items.key = item
        WHERE run = ? AND oracle = ? AND item > ? AND details IS NOT NULL ORDER BY item LIMIT 1000"""
    last = -1
    while rows := store.fetch(query, (number, oracle, last)):
        last = rows[-1][0]
        yield from ((item, details) for _, item, details in rows)


def add_run(
    store: Store,
    run: RunRow,
    ids: Iterable[str],
    predictions: Callable[[Mapping[str, int]], Iterable[tuple[Any, ...]]],
    footprint: Mapping[str, Iterable[str]],
) -> str | None:
    """Save a run. An earlier one of its name is kept under another, which is returned.

    Given the items' keys, `predictions` yields the oracle, key, text, country, label, confidence, rejection and
    details of each. `footprint` is what the run's model was trained on, if the store does not hold that model.
    """
    with store.write() as connection:
        taken = set(connection.scalars(select(runs.c.name)))
        if earlier := free_name(run.name, taken) if run.name in taken else None:
            connection.execute(runs.update().where(runs.c.name == run.name).values(name=earlier))
        row = {name: getattr(run, name) for name in ("name", "at", "part", "version", "details")} | {
            "model": select(models.c.id).where(models.c.name == run.details.get("model")).scalar_subquery(),
            "split": select(splits.c.id).where(splits.c.name == run.split).scalar_subquery(),
        }
        number = connection.execute(runs.insert().values(row).returning(runs.c.id)).scalar_one()
        for batch in batched(predictions(item_keys(connection, ids)), 1000):
            connection.exec_driver_sql(f"INSERT INTO predictions VALUES ({number:d}, ?, ?, ?, ?, ?, ?, ?, ?)", batch)
        keys = item_keys(connection, footprint.get("id", ())).values()
        write_setting(connection, FOOTPRINT.format(number), {**footprint, "id": list(keys)} if footprint else None)
        if run.details.get("final"):
            uses = read_setting(connection, FINAL_USES, {})
            write_setting(connection, FINAL_USES, uses | {run.split: uses.get(run.split, 0) + 1})
    return earlier


def remove_run(store: Store, number: int) -> None:
    with store.write() as connection:
        connection.execute(runs.delete().where(runs.c.id == number))
        write_setting(connection, FOOTPRINT.format(number), None)


def run_footprint(store: Store, name: str) -> dict[str, list[str]]:
    """What `add_run` was given."""
    with store.read() as connection:
        number = connection.scalar(select(runs.c.id).where(runs.c.name == name))
        if seen := read_setting(connection, FOOTPRINT.format(number), {}):
            seen["id"] = connection.scalars(select(items.c.id).where(among(items.c.key, seen["id"]))).all()
    return seen


def free_name(name: str, taken: set[str]) -> str:
    return next(candidate for number in count(1) if (candidate := f"{name}.{number}") not in taken)

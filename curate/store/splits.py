"""Splits' settings, and each item's part."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, func, select

from curate.core.errors import CurateError
from curate.store.cells import SET_ASIDE, latest_version
from curate.store.database import now
from curate.store.schema import models, placements, runs, splits
from curate.store.store import Store


class SplitRow(NamedTuple):
    name: str
    id: int
    at: str
    details: dict[str, Any]


def split_rows(store: Store) -> list[SplitRow]:
    return list(map(SplitRow._make, store.fetch(select(*splits.c[SplitRow._fields]).order_by(splits.c.id))))


def parts_by_id(store: Store, split: int) -> dict[str, str]:
    query = "SELECT id, part FROM placements JOIN items ON key = item WHERE split = ? AND part != ?"
    return dict(store.fetch(query, (split, SET_ASIDE)))


def keys_by_part(store: Store, split: int) -> dict[str, np.ndarray]:
    query = select(placements.c.part, func.group_concat(placements.c.item)).where(placements.c.split == split)
    return {part: np.array(keys.split(","), int) for part, keys in store.fetch(query.group_by("part"))}


def add_split(connection: Connection, name: str, details: dict[str, Any]) -> SplitRow:
    if connection.scalar(select(splits.c.id).where(splits.c.name == name)):
        raise CurateError(f"Someone else has just made a split {name!r}.")
    row = splits.insert().values(name=name, at=now(), version=latest_version(connection), details=details)
    return SplitRow._make(connection.execute(row.returning(*splits.c[SplitRow._fields])).one())


def place(
    connection: Connection, split: int, parts: Sequence[str], keys: np.ndarray, part: np.ndarray, *, move: bool = False
) -> None:
    """Give items their parts, as places in `parts`. Without `move`, an item that has one keeps it."""
    if not len(keys):
        return
    # One statement, in key order, is several times faster than a row at a time.
    width = len(parts)
    packed = str(np.sort(keys * width + part).tolist())
    names = " ".join(f"WHEN {index} THEN ?" for index in range(width))
    connection.exec_driver_sql(
        f"""INSERT INTO placements SELECT ?, value / {width}, CASE value % {width} {names} END FROM json_each(?)
        WHERE true ON CONFLICT DO {"UPDATE SET part = excluded.part" if move else "NOTHING"}""",
        (split, *parts, packed),
    )


def users_of(store: Store, split: int) -> dict[str, list[str]]:
    """The names of the `models` and `runs` that rest on a split."""
    return {table.name: store.column(select(table.c.name).where(table.c.split == split)) for table in (models, runs)}


def remove_split(store: Store, split: int) -> None:
    with store.write() as connection:
        connection.execute(splits.delete().where(splits.c.id == split))

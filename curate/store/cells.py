"""Cells: a field of an item or region, whose value at any version is its latest fact up to then."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from curate.parallel import batched
from curate.store.schema import changes, facts, fields, items, placements

SYSTEM_FIELDS = ("file", "image", "state", "vector", "annotation", "order", "shape")
"""`state` is empty, `excluded` or `withdrawn` (its import was undone). `order` lists an item's regions.
A region has a `shape` for as long as it exists, and may have a `text`."""

EXCLUDED, WITHDRAWN = "excluded", "withdrawn"
SET_ASIDE = ""
"""In place of a part, for an item that a split has considered and leaves out for good."""
HAS_PART = placements.c.part != SET_ASIDE
ROWS_PER_STATEMENT = 100


class Fact(NamedTuple):
    value: str | None = None
    typed: str | None = None
    """A country as it was spelt, or the reason for an exclusion."""
    source: str = "file"
    change: int = 0

    @property
    def content(self) -> tuple[str | None, str | None]:
        """Equal for facts that say the same. A spelling matters only where it names no country."""
        return self.value, self.typed if self.value is None else None

    @property
    def shown(self) -> str:
        return self.value or self.typed or ""


NOTHING = Fact()
Cell = tuple[str, str]
"""Region and field. The region is empty for the item's own fields."""
AsOf = int | ColumnElement[int] | None
"""A version, or an expression that gives one for each row. None is the latest."""


def latest(field: str, at: AsOf = None, column: str = "value") -> ColumnElement[Any]:
    """An item's field as an expression on `items`."""
    query = select(facts.c[column]).where(facts.c.item == items.c.key, facts.c.region == "", facts.c.field == field)
    if at is not None:
        query = query.where(facts.c.change <= at)
    return query.order_by(facts.c.change.desc()).limit(1).correlate_except(facts).scalar_subquery()


def listed(values: Iterable[Any]) -> Any:
    """Any number of values as a table with `key` (the position) and `value`, in one bound parameter."""
    return func.json_each(json.dumps(list(values), default=int)).table_valued("key", "value")


def among(column: Any, values: Iterable[Any]) -> ColumnElement[bool]:
    return column.in_(select(listed(values).c.value))


def several(names: Iterable[str]) -> list[str]:
    """A lone name is one name: taking `"12"` for items 1 and 2 could erase the wrong ones."""
    return [names] if isinstance(names, str) else list(map(str, names))


def insert_rows(connection: Connection, insert: str, shape: str, rows: Sequence[Sequence[Any]]) -> None:
    """Run `insert` with VALUES of this `shape`. A hundred rows to a statement take half the time of one."""
    whole = len(rows) - len(rows) % ROWS_PER_STATEMENT
    for size, part in ((ROWS_PER_STATEMENT, rows[:whole]), (1, rows[whole:])):
        if values := [tuple(chain.from_iterable(group)) for group in batched(part, size)]:
            connection.exec_driver_sql(f"{insert} VALUES {', '.join([shape] * size)}", values)


def latest_version(connection: Connection) -> int:
    return connection.scalar(select(func.max(changes.c.id))) or 0


def next_item_key(connection: Connection) -> int:
    return (connection.scalar(select(func.max(items.c.key))) or 0) + 1


def field_kinds(connection: Connection) -> dict[str, str]:
    query = select(fields.c.name, fields.c.kind).order_by(fields.c.position)
    return {row.name: row.kind for row in connection.execute(query)}


def item_keys(connection: Connection, ids: Iterable[str]) -> dict[str, int]:
    """The keys of those ids that the store has ever known."""
    query = select(items.c.id, items.c.key).where(among(items.c.id, ids))
    return {item: key for item, key in connection.execute(query).all()}  # noqa: C416


def histories(
    connection: Connection, keys: Iterable[int], at: int | None = None, regions: bool = True
) -> dict[int, dict[Cell, list[Fact]]]:
    """Every fact about these items, oldest first within each cell."""
    found: dict[int, dict[Cell, list[Fact]]] = {key: {} for key in keys}
    query = select(facts).where(among(facts.c.item, found))
    if at is not None:
        query = query.where(facts.c.change + 0 <= at)  # The sum keeps SQLite off the index on `change`.
    if not regions:
        query = query.where(facts.c.region == "")
    for item, region, field, change, value, typed, source in connection.execute(
        query.order_by(*facts.primary_key)
    ).all():
        found[item].setdefault((region, field), []).append(Fact(value, typed, source, change))
    return found


def typed_countries(connection: Connection) -> Iterable[Any]:
    """The key, code, spelling and source of each item's country, where it has a spelling."""
    return connection.exec_driver_sql(
        """SELECT item, value, typed, source FROM (
            SELECT *, max(change) FROM facts WHERE field = 'country' AND region = '' GROUP BY item
        ) WHERE typed IS NOT NULL"""
    )


def fact_at(history: list[Fact] | None, version: int | None = None) -> Fact:
    for fact in reversed(history or ()):
        if version is None or fact.change <= version:
            return fact
    return NOTHING

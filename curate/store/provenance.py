"""When values were written and by whom, for those who must know whether the truth has moved."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import func, select

from curate.core.records import TRUTH_FIELDS
from curate.store.cells import among
from curate.store.changes import EARLIER
from curate.store.filters import is_current
from curate.store.history import log
from curate.store.schema import changes, facts, items
from curate.store.store import Store, passing

FACTS_COMPARED = 2000


def corrected_since(store: Store, version: int) -> set[str]:
    """The items whose truth, regions or state were written later."""
    query = select(items.c.id).join_from(facts, items).where(facts.c.change > version)
    return set(store.column(query.where(facts.c.field.in_([*TRUTH_FIELDS, "state", "shape", "order"]))))


def last_writes(store: Store, version: int) -> list[tuple[Any, ...]]:
    """What tells a version apart from that of a copy of the store, which reached its number by other changes."""
    (change,) = store.fetch(select(changes).where(changes.c.id == version))
    # A script makes several change sets in one second.
    recent = select(changes.c.id).where(changes.c.at == change.at, changes.c.id <= version)
    written = select(facts).where(facts.c.change.in_(recent)).order_by(facts.c.change.desc())
    return [tuple(row) for row in (change, *store.fetch(written.limit(FACTS_COMPARED)))]


def written_by_models(store: Store) -> Sequence[tuple[str, str]]:
    """The field and id of each value that a model wrote and nobody has reviewed."""
    # Starting from the change sets spares a scan of every fact. An undo can bring a model's value back.
    suspects = select(changes.c.id).where(changes.c.source.in_(["model", "consensus"]) | changes.c.undoes.is_not(None))
    query = select(facts.c.field, items.c.id).distinct().join_from(facts, items)
    query = query.where(facts.c.change.in_(suspects), facts.c.source == "model", facts.c.value.is_not(None))
    return store.fetch(query.where(is_current()))


def corrected_values(store: Store) -> Sequence[tuple[str, str | None, str | None, str]]:
    """The field, imported value, present value and source of each value or outline in use that no file gave."""
    earlier = facts.alias()
    same_cell = [earlier.c[column] == facts.c[column] for column in ("item", "region", "field")]
    imported = select(func.coalesce(earlier.c.value, earlier.c.typed)).where(*same_cell, earlier.c.source == "file")
    imported = imported.order_by(earlier.c.change.desc()).limit(1)
    query = select(
        facts.c.field, imported.scalar_subquery(), func.coalesce(facts.c.value, facts.c.typed), facts.c.source
    )
    query = query.join_from(facts, items).where(facts.c.field.in_([*TRUTH_FIELDS, "shape"]), facts.c.source != "file")
    with store.read() as connection:
        return list(map(tuple, connection.execute(query.where(is_current(), passing(connection)))))


def renames(store: Store, kind: str) -> list[tuple[int, str, str]]:
    """The change set, old name and new name of each rename of a group that is not undone, oldest first."""
    numbers = set(store.column(select(changes.c.id).where(changes.c.details["renamed"].as_string() == kind)))
    standing = sorted(numbers - {change.number for change in log(store) if change.undone}) if numbers else []
    query = f"SELECT DISTINCT change, {EARLIER.format(column='value')}, value FROM facts WHERE change = ? AND field = ?"
    return [row for number in standing for row in store.fetch(query, (number, kind))]


def first_written(store: Store, field: str, values: Iterable[str]) -> dict[str, int]:
    """The change set in which each of these values of a field first appeared."""
    query = select(facts.c.value, func.min(facts.c.change)).where(facts.c.field == field, among(facts.c.value, values))
    return dict(store.fetch(query.group_by(facts.c.value)))

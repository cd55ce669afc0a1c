"""The truth's history: reading it, naming points in it, and comparing them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, select, union

from curate.core.errors import CurateError
from curate.store import schema
from curate.store.answering import EARLIER_ANSWER
from curate.store.cells import EXCLUDED, WITHDRAWN, among, histories, item_keys
from curate.store.changes import unknown_item
from curate.store.schema import answers, facts, items
from curate.store.store import Store, Version

ROWS_PER_READ = 20_000


@dataclass(frozen=True, slots=True)
class Change:
    number: int
    at: str
    who: str
    why: str
    source: str
    cells: int
    undoes: int | None
    undone: bool
    tags: tuple[str, ...]
    answers: int = 0


@dataclass(frozen=True, slots=True)
class Difference:
    """A value that differs between versions. For whole items, the field `state` is `absent`, `present` or `excluded`.

    With an `annotator`, the values are that person's answers, and not the truth.
    """

    id: str
    region: str
    field: str
    old: str | None
    new: str | None
    annotator: str = ""


@dataclass(frozen=True, slots=True)
class Event:
    """One value that an item was given. With an `annotator` it is that person's answer, and `source` is its kind."""

    change: Change
    region: str
    field: str
    old: str | None
    new: str | None
    source: str
    annotator: str = ""


def log(store: Store) -> list[Change]:
    """Every change set, newest first."""
    with store.read() as connection:
        return list(change_sets(connection).values())


# A review is left out where its change set wrote the value too, since that event says the same.
_ANSWERS_GIVEN = f"""
    SELECT change, region, field, {EARLIER_ANSWER.format(column="value")}, value, kind, name
    FROM answers JOIN annotators ON id = annotator WHERE item = ? AND NOT (kind = 'review' AND EXISTS (
        SELECT 1 FROM facts
        WHERE (item, region, field, change) = (answers.item, answers.region, answers.field, answers.change)
    ))
"""


def item_log(store: Store, item_id: str) -> list[Event]:
    """Everything that was written about an item, newest first. `ITEM#REGION` narrows it to a region."""
    item_id, only = store.item_and_region(item_id)
    with store.read() as connection:
        if (key := item_keys(connection, [item_id]).get(item_id)) is None:
            raise unknown_item(item_id)
        history = histories(connection, [key])[key]
        answered = connection.exec_driver_sql(_ANSWERS_GIVEN, (key,)).all()
        numbers = {fact.change for facts in history.values() for fact in facts} | {row.change for row in answered}
        changes = change_sets(connection, numbers)
    events = [
        Event(changes[fact.change], region, field, facts[n - 1].shown if n else None, fact.shown, fact.source)
        for (region, field), facts in history.items()
        if only in ("", region)
        for n, fact in enumerate(facts)
    ]
    events += [Event(changes[number], *rest) for number, *rest in answered if only in ("", rest[0])]
    return sorted(events, key=lambda event: -event.change.number)


def tag(store: Store, name: str, at: Version = None) -> int:
    """Name a version, by default the latest. A tag never moves."""
    if not name.strip() or name.isdecimal():
        raise CurateError("A tag needs a name that is not a number, since numbers name change sets.")
    version = store.version(at)
    with store.write() as connection:
        taken = connection.scalar(select(schema.tags.c.version).where(schema.tags.c.name == name))
        if taken is None:
            connection.execute(schema.tags.insert().values(name=name, version=version))
        elif taken != version:
            raise CurateError(f"The tag {name!r} already names version {taken}. Choose another name.")
    return version


_CHANGED_CELLS = """
    SELECT key, id, region, field,
        (SELECT coalesce(value, typed) FROM facts WHERE {same} AND change <= :earlier ORDER BY change DESC LIMIT 1),
        (SELECT coalesce(value, typed) FROM facts WHERE {same} AND change <= :later ORDER BY change DESC LIMIT 1)
    FROM items JOIN (
        SELECT DISTINCT item, region, field FROM facts
        WHERE item BETWEEN :first AND :last AND +change BETWEEN :earlier + 1 AND :later
    ) AS cell ON key = item
    WHERE created <= :earlier ORDER BY key, region, field
""".format(same="(item, region, field) = (cell.item, cell.region, cell.field)")

_CHANGED_ANSWERS = """
    SELECT * FROM (
        SELECT items.id, region, field,
            (SELECT value FROM answers WHERE {same} AND change <= :earlier ORDER BY change DESC LIMIT 1) AS old,
            (SELECT value FROM answers WHERE {same} AND change <= :later ORDER BY change DESC LIMIT 1) AS new, name
        FROM (
            SELECT DISTINCT item, region, field, annotator, kind FROM answers
            WHERE change BETWEEN :earlier + 1 AND :later AND kind != 'review'
        ) AS slot JOIN items ON key = item JOIN annotators ON annotators.id = annotator
        ORDER BY key, region, field, name
    ) WHERE old IS NOT new
""".format(
    same="(item, region, field, annotator, kind) = (slot.item, slot.region, slot.field, slot.annotator, slot.kind)"
)


def diff(store: Store, old: Version, new: Version = None) -> Iterator[Difference]:
    """The differences between two versions.

    The answers from files and the blind pass come last. A reviewer's answer shows as the truth that it wrote.
    """
    start, end = store.version(old), store.version(new)
    span = {"earlier": min(start, end), "later": max(start, end)}

    def oriented(
        item_id: str, region: str, field: str, earlier: str | None, later: str | None, name: str = ""
    ) -> Difference:
        return Difference(item_id, region, field, *((earlier, later) if start <= end else (later, earlier)), name)

    (last_key,) = store.column("SELECT coalesce(max(key), 0) FROM items WHERE created <= :earlier", span)
    for first in range(1, last_key + 1, ROWS_PER_READ):
        keys = {"first": first, "last": first + ROWS_PER_READ - 1}
        cells = [row for row in store.fetch(_CHANGED_CELLS, span | keys) if row[4] != row[5]]
        withdrawn = {key for key, _, _, field, *values in cells if field == "state" and WITHDRAWN in values}
        for key, item_id, region, field, earlier, later in cells:
            if field == "state":
                yield oriented(item_id, "", field, _STATES[earlier], _STATES[later])
            elif key not in withdrawn:
                yield oriented(item_id, region, field, earlier, later)
    for key, item_id, state in store.rows(["key", "id", "state"], at=span["later"], excluded=True):
        if key > last_key:
            yield oriented(item_id, "", "state", _STATES[WITHDRAWN], _STATES[state])
    yield from (oriented(*row) for row in store.fetch(_CHANGED_ANSWERS, span))


_STATES = {None: "present", EXCLUDED: "excluded", WITHDRAWN: "absent"}


def change_sets(connection: Connection, numbers: Iterable[int] | None = None) -> dict[int, Change]:
    """Newest first. An undo writes the same cells as its target, so one item's change sets include their undos."""
    tags: dict[int, list[str]] = {}
    for name, version in connection.execute(select(schema.tags)):
        tags.setdefault(version, []).append(name)
    query = select(*schema.changes.c["id", "at", "who", "why", "source", "cells", "undoes", "answers"])
    if numbers is not None:
        query = query.where(among(schema.changes.c.id, numbers))
    found, undone = {}, set()
    for row in connection.execute(query.order_by(schema.changes.c.id.desc())).all():
        found[row.id] = Change(*row[:-1], row.id in undone, tuple(tags.get(row.id, ())), row.answers)  # type: ignore[call-arg]
        if row.id not in undone:
            undone.add(row.undoes)
    return found


def items_written(store: Store, numbers: Iterable[int]) -> dict[int, list[str]]:
    """The ids that each of these change sets wrote to."""
    numbers = list(numbers)
    query = union(
        *(
            select(t.c.change, items.c.key, items.c.id).join_from(t, items).where(among(t.c.change, numbers))
            for t in (facts, answers)
        )
    ).order_by("key")
    found: dict[int, list[str]] = {}
    for number, _, item_id in store.fetch(query):
        found.setdefault(number, []).append(item_id)
    return found


def undone_by(store: Store, number: int) -> Change | None:
    """The undo that holds a change set undone, if one does."""
    with store.read() as connection:
        later = connection.scalars(select(schema.changes.c.id).where(schema.changes.c.id > number))
        changes = change_sets(connection, later).values()
    return next((change for change in changes if change.undoes == number and not change.undone), None)

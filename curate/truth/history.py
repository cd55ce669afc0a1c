"""The truth's history: reading it, naming points in it, comparing them, and taking a change set back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, select

from curate.core.errors import CurateError
from curate.store import ChangeSet, Store, Version, schema
from curate.store.cells import EXCLUDED, WITHDRAWN, histories, item_keys, listed
from curate.store.changes import EARLIER, unknown_item
from curate.truth.corrections import item_and_region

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


@dataclass(frozen=True, slots=True)
class Difference:
    """A cell with two values. The field `state` tells of whole items: `absent`, `present` or `excluded`."""

    id: str
    region: str
    field: str
    old: str | None
    new: str | None


@dataclass(frozen=True, slots=True)
class Event:
    """One value that an item was given."""

    change: Change
    region: str
    field: str
    old: str | None
    new: str | None
    source: str


def log(store: Store) -> list[Change]:
    """Every change set, newest first."""
    with store.read() as connection:
        return list(_changes(connection).values())


def item_log(store: Store, item_id: str) -> list[Event]:
    """Everything that was written about an item, newest first. `ITEM#REGION` narrows it to a region."""
    item_id, only = item_and_region(store, item_id)
    with store.read() as connection:
        if (key := item_keys(connection, [item_id]).get(item_id)) is None:
            raise unknown_item(item_id)
        history = histories(connection, [key])[key]
        changes = _changes(connection, {fact.change for facts in history.values() for fact in facts})
    events = [
        Event(changes[fact.change], region, field, facts[n - 1].shown if n else None, fact.shown, fact.source)
        for (region, field), facts in history.items()
        if only in ("", region)
        for n, fact in enumerate(facts)
    ]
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


def diff(store: Store, old: Version, new: Version = None) -> Iterator[Difference]:
    """What differs between two versions, in either order. An item that only one has is one row."""
    start, end = store.version(old), store.version(new)
    span = {"earlier": min(start, end), "later": max(start, end)}

    def oriented(item_id: str, region: str, field: str, earlier: str | None, later: str | None) -> Difference:
        return Difference(item_id, region, field, *((earlier, later) if start <= end else (later, earlier)))

    with store.read() as connection:
        last_key = connection.exec_driver_sql("SELECT max(key) FROM items WHERE created <= :earlier", span).scalar()
    for first in range(1, (last_key or 0) + 1, ROWS_PER_READ):
        with store.read() as connection:
            keys = {"first": first, "last": first + ROWS_PER_READ - 1}
            cells = [row for row in connection.exec_driver_sql(_CHANGED_CELLS, span | keys).all() if row[4] != row[5]]
        withdrawn = {key for key, _, _, field, *values in cells if field == "state" and WITHDRAWN in values}
        for key, item_id, region, field, earlier, later in cells:
            if field == "state":
                yield oriented(item_id, "", field, _STATES[earlier], _STATES[later])
            elif key not in withdrawn:
                yield oriented(item_id, region, field, earlier, later)
    for key, item_id, state in store.rows(["key", "id", "state"], at=span["later"], excluded=True):
        if key > (last_key or 0):
            yield oriented(item_id, "", "state", _STATES[WITHDRAWN], _STATES[state])


_STATES = {None: "present", EXCLUDED: "excluded", WITHDRAWN: "absent"}


def undo(store: Store, number: int | None = None, *, why: str = "", who: str | None = None) -> Change:
    """Take a change set back, as a new one. By default, the latest that is neither an undo nor undone.

    Refused if a later change set builds on it. Undoing an undo does the change again.
    """
    with store.write() as connection:
        changes = _changes(connection)
        target = _undoable(connection, changes, number)
        _refuse_if_built_on(connection, changes, target.number)
        change = ChangeSet(connection, why or f"undo {target.number}: {target.why}", "person", who, target.number)
        change.declare("state", "system")
        numbers = {"target": target.number, "undo": change.number()}
        earlier = [EARLIER.format(column=column) for column in ("value", "typed", "source")]
        change.cells += connection.exec_driver_sql(
            f"""INSERT INTO facts SELECT item, region, field, :undo, {earlier[0]}, {earlier[1]},
            coalesce({earlier[2]}, 'file') FROM facts WHERE change = :target""",
            numbers,
        ).rowcount
        change.cells += connection.exec_driver_sql(
            f"""INSERT INTO facts SELECT key, '', 'state', :undo, '{WITHDRAWN}', NULL, 'file'
            FROM items WHERE created = :target""",
            numbers,
        ).rowcount
        connection.exec_driver_sql(
            """DELETE FROM views WHERE name IS NOT NULL AND EXISTS (SELECT 1 FROM changes WHERE changes.id = :target
            AND views.id BETWEEN json_extract(details, '$.views[0]') AND json_extract(details, '$.views[1]'))""",
            numbers,
        )
        change.finish()
        connection.exec_driver_sql(
            """UPDATE findings SET state = 'open', decided_by = NULL, decided_at = NULL, change = NULL, version = :undo
            WHERE change = :target""",
            numbers,
        )
        return _changes(connection)[change.number()]


def _changes(connection: Connection, numbers: Iterable[int] | None = None) -> dict[int, Change]:
    """Newest first. An undo writes the same cells as its target, so one item's change sets include their undos."""
    tags: dict[int, list[str]] = {}
    for name, version in connection.execute(select(schema.tags)):
        tags.setdefault(version, []).append(name)
    query = select(*(column for column in schema.changes.c if column.name != "details"))
    if numbers is not None:
        query = query.where(schema.changes.c.id.in_(select(listed(numbers).c.value)))
    found, undone = {}, set()
    for row in connection.execute(query.order_by(schema.changes.c.id.desc())).all():
        found[row.id] = Change(
            row.id,
            row.at,
            row.who,
            row.why,
            row.source,
            row.cells,
            row.undoes,
            row.id in undone,
            tuple(tags.get(row.id, ())),
        )
        if row.id not in undone:
            undone.add(row.undoes)
    return found


def _undoable(connection: Connection, changes: dict[int, Change], number: int | None) -> Change:
    if number is None:
        number = next((n for n, change in changes.items() if not (change.undone or change.undoes)), None)
        if number is None:
            raise CurateError("There is nothing to undo.")
    if number not in changes:
        raise CurateError(f"There is no change set {number}. `curate log` lists them.")
    if changes[number].undone:
        raise CurateError(f"Change set {number} is undone already.")
    if "purged_items" in connection.scalar(select(schema.changes.c.details).where(schema.changes.c.id == number)):
        raise CurateError(f"Change set {number} is a purge, and what it erased is gone. Name another: `curate log`.")
    return changes[number]


# Later facts about the same cells, or about items and regions that the change set brought into being.
_BUILT_ON = f"""
    WITH touched AS (
        SELECT item, region, field, field IN ('shape', 'state') AND CASE field
            WHEN 'shape' THEN {EARLIER.format(column="value")} IS NULL
            ELSE {EARLIER.format(column="value")} IS '{WITHDRAWN}' END AS made
        FROM facts WHERE change = :target AND item IN (SELECT item FROM facts WHERE change > :target)
    )
    SELECT change, min(id) FROM facts JOIN items ON key = item
    WHERE change > :target AND (
        created = :target
        OR (item, region, field) IN (SELECT item, region, field FROM touched)
        OR (item, region) IN (SELECT item, region FROM touched WHERE made)
        OR item IN (SELECT item FROM touched WHERE made AND field = 'state')
    ) GROUP BY change
"""


def _refuse_if_built_on(connection: Connection, changes: dict[int, Change], target: int) -> None:
    def cancels_out(change: Change) -> bool:
        """A change and its undo together change nothing, if both came after the target."""
        return change.undone or (change.undoes or 0) > target

    later = connection.exec_driver_sql(_BUILT_ON, {"target": target}).all()
    blocking = [f"{n} ({changes[n].why}; it changed {item})" for n, item in later if not cancels_out(changes[n])]
    if blocking:
        more = f", and {len(blocking) - 5} more" if len(blocking) > 5 else ""
        raise CurateError(
            f"Change set {target} cannot be undone, because later ones depend on it: "
            f"{', '.join(blocking[::-1][:5])}{more}. Undo those first, or correct the values with `curate set`."
        )

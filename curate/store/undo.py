"""Taking a change set back."""

from sqlalchemy import Connection, select

from curate.core.errors import CurateError
from curate.core.text import some
from curate.store import schema
from curate.store.answering import EARLIER_ANSWER
from curate.store.cells import WITHDRAWN
from curate.store.changes import EARLIER, ChangeSet
from curate.store.history import Change, change_sets
from curate.store.store import Store


def undo(store: Store, number: int | None = None, *, why: str = "", who: str | None = None) -> Change:
    """Undo a change set: by default, the latest that is neither an undo nor undone.

    Refused if a later change set builds on it. Undoing an undo does the change again.
    """
    with store.write() as connection:
        changes = change_sets(connection)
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
        value, given = (EARLIER_ANSWER.format(column=column) for column in ("value", "given"))
        change.answers += connection.exec_driver_sql(
            f"""INSERT INTO answers SELECT item, region, field, annotator, kind, :undo, {value},
            coalesce({given}, :undo) FROM answers WHERE change = :target""",
            numbers,
        ).rowcount
        connection.exec_driver_sql(_DISPUTES_RAISED, numbers)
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
        return change_sets(connection)[change.number()]


# A dispute speaks of the answers and the truth as they were. `consensus` raises again those that still hold.
_DISPUTES_RAISED = """
    DELETE FROM findings WHERE state = 'open' AND kind = 'disputed' AND (
        version = :target AND (SELECT source FROM changes WHERE id = :target) = 'consensus'
        OR (item, region, field) IN (
            SELECT item, region, field FROM answers WHERE change = :target AND kind != 'review'
        )
    )
"""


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
# Later answers in the same slots, or about items that the change set brought in.
_ANSWERED_SINCE = """
    SELECT change, min(id) FROM answers JOIN items ON key = item
    WHERE change > :target AND (
        created = :target
        OR (item, region, field, annotator, kind) IN (
            SELECT item, region, field, annotator, kind FROM answers WHERE change = :target
        )
    ) GROUP BY change
"""


def _refuse_if_built_on(connection: Connection, changes: dict[int, Change], target: int) -> None:
    def cancels_out(change: Change) -> bool:
        """A change and its undo together change nothing, if both came after the target."""
        return change.undone or (change.undoes or 0) > target

    found = (connection.exec_driver_sql(query, {"target": target}) for query in (_ANSWERED_SINCE, _BUILT_ON))
    later = sorted({number: item for rows in found for number, item in rows}.items())
    blocking = [f"{n} ({changes[n].why}; it changed {item})" for n, item in later if not cancels_out(changes[n])]
    if blocking:
        raise CurateError(
            f"Change set {target} cannot be undone, because later ones depend on it: "
            f"{some(blocking[::-1])}. Undo those first, or correct the values with `curate set`."
        )

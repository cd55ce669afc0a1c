"""What was decided about findings, and by whom."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Update

from curate.store.cells import among, latest, latest_version
from curate.store.changes import ChangeSet
from curate.store.database import now
from curate.store.findings import UNDECIDED, Finding, finding_query
from curate.store.schema import findings
from curate.store.store import Store


class Standing(NamedTuple):
    finding: Finding
    decided_by: str | None
    item_state: str | None


def standings(connection: Connection, numbers: Iterable[int]) -> list[Standing]:
    """Those of these findings that no later audit has withdrawn."""
    query = finding_query().add_columns(findings.c.decided_by, latest("state")).where(among(findings.c.id, numbers))
    return [Standing(Finding(*row[:-2]), *row[-2:]) for row in connection.execute(query)]


def mark_mended(change: ChangeSet, numbers: Iterable[int]) -> None:
    """Settle open findings that a change set mends without writing their field. Its undo opens them again."""
    decided = _these(numbers, "open").values(state="mended", change=change.number())
    change.connection.execute(decided.values(decided_by=change.who, decided_at=now()))


def mark_dismissed(change: ChangeSet, numbers: Iterable[int]) -> None:
    decided = _these(numbers, "open").values(state="dismissed", change=change.number() if change.has_writes else None)
    version = latest_version(change.connection)
    change.connection.execute(decided.values(decided_by=change.who, decided_at=now(), version=version))


def reopen(store: Store, numbers: Sequence[int]) -> None:
    """Take back the dismissal of findings."""
    with store.write() as connection:
        connection.execute(_these(numbers, "dismissed").values(UNDECIDED))


def _these(numbers: Iterable[int], state: str) -> Update:
    # Concatenating keeps SQLite on the primary key.
    return findings.update().where(among(findings.c.id, numbers), findings.c.state + "" == state)

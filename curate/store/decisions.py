"""What was decided about findings, and by whom."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Update, bindparam, func, select

from curate.store.cells import among, latest, latest_version
from curate.store.changes import ChangeSet
from curate.store.database import now
from curate.store.findings import UNDECIDED, Finding, finding_query
from curate.store.schema import changes, facts, findings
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


def decisions(store: Store, limit: int) -> list[tuple[Finding, bool]]:
    """The latest findings that people decided one by one, each with whether it was real.

    A table of corrections shows which findings were real but not which were false, so those that it mends are left
    out. Where a value was lacking, real means that the suggestion was taken.
    """
    cell = (facts.c[name] == findings.c[name] for name in ("item", "region", "field", "change"))
    taken = select(facts.c.value).where(*cell).scalar_subquery().is_not_distinct_from(findings.c.suggested)
    filled = findings.c.kind.in_(["missing", "misspelt", "unknown"]) & (findings.c.suggested != "")
    singly = (findings.c.state == "dismissed") | changes.c.why.startswith("review:") | (changes.c.cells == 1)
    query = (
        finding_query()
        .add_columns((findings.c.state == "mended") & (~filled | taken))
        .outerjoin(changes, changes.c.id == findings.c.change)
        .where(findings.c.state.in_(["mended", "dismissed"]), singly)
        .where(func.coalesce(changes.c.source, "person") == "person")
        .order_by(findings.c.decided_at.desc(), findings.c.id)
    )
    return [(Finding(*row[:-1]), bool(row[-1])) for row in store.fetch(query.limit(limit))]


def scored_findings(store: Store, least: float, mark: str, only_marked: bool) -> list[Finding]:
    """Open findings with `mark` in their evidence and, unless `only_marked`, all others with at least this score."""
    wanted: ColumnElement[bool] = func.json_type(findings.c.evidence, f"$.{mark}").is_not(None)
    if not only_marked:
        wanted |= (findings.c.score >= least) & (findings.c.listed | (findings.c.kind == "wrong"))
    return [Finding(*row) for row in store.fetch(finding_query().where(findings.c.state == "open", wanted))]


def rescore(store: Store, changed: Sequence[tuple[Finding, Finding]]) -> None:
    """Give each old finding the new one's score, unless it was decided or audited again meanwhile."""
    rows = [
        {"number": old.number, "was": old.score, "score": new.score, "listed": new.listed, "evidence": new.evidence}
        for old, new in changed
    ]
    if rows:
        same = (
            findings.c.id == bindparam("number"),
            findings.c.score == bindparam("was"),
            findings.c.state + "" == "open",
        )
        with store.write() as connection:
            connection.execute(findings.update().where(*same), rows)

"""The queue of findings for review: which are in a reviewer's scope, likeliest first, and how many are left."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, and_, func, select

from curate.store import filters
from curate.store.cells import among, latest
from curate.store.findings import PLAUSIBLE, Finding, fetch_findings, finding_query
from curate.store.schema import changes, findings, items
from curate.store.store import Store, chosen, passing

Queue = Literal["findings", "pairs", "chains"]
FAINT = "faint"
"""Stands for a kind: the `wrong` findings that were too unlikely to list."""
RECENT = 50


@dataclass(frozen=True)
class Scope:
    queue: Queue = "findings"
    kind: str = ""
    where: str = ""


@dataclass(frozen=True)
class Progress:
    open: int
    decided: int
    """By people. Suggestions that were accepted in bulk say nothing of how many findings are real."""
    expected: float
    """How many of the open ones are probably real: the sum of their scores."""
    recent: list[bool]
    """Whether each of the latest decided findings was real, oldest first."""


@dataclass(frozen=True)
class Waiting:
    """How many tasks each scope has open."""

    findings: int
    kinds: dict[str, int]
    """Notes and faint doubts too, which `findings` leaves out."""
    listed: list[str]
    """The kinds that `findings` takes in."""
    pairs: int
    chains: int


def likeliest(
    connection: Connection, scope: Scope, count: int, skipped: Iterable[int], taken: Iterable[str]
) -> list[Finding]:
    """Open findings, apart from the `skipped` ones and those on `taken` items."""
    query = finding_query().where(
        _is_open(connection, scope), ~among(findings.c.id, skipped), ~among(items.c.id, taken)
    )
    return fetch_findings(connection, query.order_by(findings.c.score.desc(), findings.c.id).limit(count))


def still_open(connection: Connection, scope: Scope, numbers: Iterable[int]) -> list[Finding]:
    query = finding_query().where(_is_open(connection, scope, indexed=False), among(findings.c.id, numbers))
    return fetch_findings(connection, query)


def chain_members(connection: Connection, name: str) -> list[Finding]:
    members = finding_query().where(findings.c.chain == name, findings.c.state == "open", passing(connection))
    return fetch_findings(connection, members.order_by(items.c.key, findings.c.id))


def progress(store: Store, scope: Scope) -> Progress:
    """Chains are counted whole, except in `recent`."""
    tasks = func.count(findings.c.chain.distinct()) if scope.queue == "chains" else func.count()
    with store.read() as connection:
        waiting = select(tasks, func.total(findings.c.score)).join_from(findings, items)
        left, expected = connection.execute(waiting.where(_is_open(connection, scope))).one()
        decided = (
            select(findings.c.state == "mended")
            .join_from(findings, items)
            .outerjoin(changes, changes.c.id == findings.c.change)
            .where(findings.c.state.in_(["mended", "dismissed"]), _was_in_scope(connection, scope))
            .where(func.coalesce(changes.c.source, "person") == "person")
        )
        latest = decided.order_by(findings.c.decided_at.desc(), findings.c.change.desc()).limit(RECENT)
        done = connection.scalar(decided.with_only_columns(tasks)) or 0
        return Progress(left, done, expected, list(connection.scalars(latest))[::-1])


def waiting(store: Store, where: str = "") -> Waiting:
    with store.read() as connection:
        counted = select(func.count()).join_from(findings, items)
        by_kind = counted.add_columns(findings.c.kind, findings.c.listed).group_by(findings.c.kind, findings.c.listed)
        own = by_kind.where(findings.c.state == "open", findings.c.kind != "duplicate", passing(connection, where))
        rows = connection.execute(own.order_by(findings.c.listed.desc(), func.count().desc())).all()
        pairs = connection.scalar(counted.where(_is_open(connection, Scope("pairs", where=where))))
        chained = counted.with_only_columns(func.count(findings.c.chain.distinct()))
        chains = connection.scalar(chained.where(_is_open(connection, Scope("chains", where=where))))
    kinds: Counter[str] = Counter()
    for count, kind, listed in rows:
        kinds[FAINT if kind == "wrong" and not listed else kind] += count
    shown = {kind: count for count, kind, listed in rows if listed}
    return Waiting(sum(shown.values()), dict(kinds.items()), list(shown), pairs or 0, chains or 0)


def open_by(store: Store, field: str) -> list[tuple[str | None, int]]:
    """How many findings the queue has for each value of a class or group, most first."""
    query = select(latest(field).label("value"), func.count()).join_from(findings, items).group_by("value")
    with store.read() as connection:
        rows = connection.execute(query.where(_is_open(connection, Scope())).order_by(func.count().desc()))
        return [(value, count) for value, count in rows]


def _is_open(connection: Connection, scope: Scope, indexed: bool = True) -> ColumnElement[bool]:
    passes = passing(connection, scope.where)
    if scope.queue == "pairs" and scope.where:
        passes |= passing(connection) & _other_passes(connection, scope)
    # Concatenating keeps SQLite off the index of states.
    state = findings.c.state if indexed else findings.c.state + ""
    return and_(state == "open", _of_kind(scope), passes)


def _was_in_scope(connection: Connection, scope: Scope) -> ColumnElement[bool]:
    """A decision often takes its item out of the filter that it was found with."""
    passes = filters.before_decision(connection, scope.where)
    if scope.queue == "pairs" and scope.where:
        passes |= _other_passes(connection, scope)
    return and_(_of_kind(scope), passes)


def _other_passes(connection: Connection, scope: Scope) -> ColumnElement[bool]:
    return findings.c.related.in_(chosen(connection, [items.c.id], scope.where, None, False).correlate(None))


def _of_kind(scope: Scope) -> ColumnElement[bool]:
    kind, shown = findings.c.kind, findings.c.listed
    if scope.queue == "pairs":
        return and_(kind == "duplicate", shown)
    if scope.queue == "chains":
        return and_(findings.c.chain > "", shown)
    if scope.kind == FAINT:
        return and_(kind == "wrong", ~shown)
    if scope.kind:
        return and_(kind == scope.kind, kind != "duplicate", PLAUSIBLE)
    return and_(kind != "duplicate", shown)

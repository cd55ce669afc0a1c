"""The queue of findings for review: which are in a reviewer's scope, likeliest first, and how many are left."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, and_, func, select

from curate.store.cells import among
from curate.store.findings import PLAUSIBLE, Finding, fetch_findings, finding_query
from curate.store.schema import changes, findings, items
from curate.store.store import Store, passing

Queue = Literal["findings", "pairs", "chains"]
FAINT = "faint"
"""Stands for a kind: the `wrong` findings that were too unlikely to list."""
RECENT = 50


@dataclass(frozen=True)
class Scope:
    deck: Queue = "findings"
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
    """Open findings on items that are not excluded."""

    kinds: dict[str, int]
    notes: dict[str, int]
    """Unlisted ones, by kind."""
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


def if_open(connection: Connection, scope: Scope, number: int) -> list[Finding]:
    return fetch_findings(connection, finding_query().where(_is_open(connection, scope), findings.c.id == number))


def chain_members(connection: Connection, name: str) -> list[Finding]:
    members = finding_query().where(findings.c.chain == name, findings.c.state == "open", passing(connection))
    return fetch_findings(connection, members.order_by(items.c.key, findings.c.id))


def progress(store: Store, scope: Scope) -> Progress:
    """Chains are counted whole, except in `recent`."""
    cards = func.count(findings.c.chain.distinct()) if scope.deck == "chains" else func.count()
    with store.read() as connection:
        waiting = select(cards, func.total(findings.c.score)).join_from(findings, items)
        left, expected = connection.execute(waiting.where(_is_open(connection, scope))).one()
        decided = (
            select(findings.c.state == "mended")
            .join_from(findings, items)
            .outerjoin(changes, changes.c.id == findings.c.change)
            .where(findings.c.state.in_(["mended", "dismissed"]), _in_scope(connection, scope, excluded=True))
            .where(func.coalesce(changes.c.source, "person") == "person")
        )
        latest = decided.order_by(findings.c.decided_at.desc(), findings.c.change.desc()).limit(RECENT)
        done = connection.scalar(decided.with_only_columns(cards)) or 0
        return Progress(left, done, expected, list(connection.scalars(latest))[::-1])


def waiting(store: Store) -> Waiting:
    with store.read() as connection:
        query = select(func.count()).join_from(findings, items).where(findings.c.state == "open", passing(connection))
        by_kind = query.add_columns(findings.c.kind, findings.c.listed).group_by(findings.c.kind, findings.c.listed)
        rows = connection.execute(by_kind.order_by(func.count().desc())).all()
        chained = query.with_only_columns(func.count(findings.c.chain.distinct()))
        chains = connection.scalar(chained.where(findings.c.chain > "", findings.c.listed)) or 0
    kinds = {kind: count for count, kind, shown in rows if shown}
    notes = {FAINT if kind == "wrong" else kind: count for count, kind, shown in rows if not shown}
    pairs = kinds.pop("duplicate", 0)
    return Waiting(kinds, notes, pairs, chains)


def _is_open(connection: Connection, scope: Scope) -> ColumnElement[bool]:
    return and_(findings.c.state == "open", _in_scope(connection, scope, excluded=False))


def _in_scope(connection: Connection, scope: Scope, excluded: bool) -> ColumnElement[bool]:
    kind, shown = findings.c.kind, findings.c.listed
    if scope.deck == "pairs":
        wanted = and_(kind == "duplicate", shown)
    elif scope.deck == "chains":
        wanted = and_(findings.c.chain > "", shown)
    elif scope.kind == FAINT:
        wanted = and_(kind == "wrong", ~shown)
    elif scope.kind:
        wanted = and_(kind == scope.kind, kind != "duplicate", PLAUSIBLE)
    else:
        wanted = and_(kind != "duplicate", shown)
    return and_(wanted, passing(connection, scope.where, excluded))

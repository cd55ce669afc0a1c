"""Choosing among the findings that a store holds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from sqlalchemy import select

from curate.core.extras import optional
from curate.store.findings import COLUMNS, PLAUSIBLE, Finding, fetch_findings, finding_query
from curate.store.schema import findings, items
from curate.store.store import Store, passing

if TYPE_CHECKING:
    import pandas as pd


class _Check(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kinds(self) -> Sequence[str]: ...


def list_findings(
    store: Store,
    *,
    kinds: Iterable[str] = (),
    checks: Sequence[_Check] = (),
    where: str = "",
    top: int | None = None,
    state: str = "open",
    limit: int | None = None,
) -> list[Finding]:
    """Findings on items that are not excluded, likeliest first. By default, only those above the score threshold.

    Naming a kind, or the check that it belongs to, lists its notes too. `top` lists the likeliest `wrong` ones.
    """
    kinds = list(kinds)
    own_kinds = [kind for check in checks for kind in check.kinds]
    query = finding_query().where(findings.c.state == state)
    if top is not None:
        query, limit = query.where(findings.c.kind == "wrong"), top
    elif state == "open":
        query = query.where(findings.c.listed | findings.c.kind.in_({*kinds, *own_kinds} - {"wrong"}))
    if kinds:
        query = query.where(findings.c.kind.in_(kinds))
    if checks:
        query = query.where(findings.c.check.in_([check.name for check in checks]) | findings.c.kind.in_(own_kinds))
    with store.read() as connection:
        query = query.where(passing(connection, where))
        ordered = query.order_by(findings.c.score.desc(), items.c.id, findings.c.region, findings.c.kind)
        return fetch_findings(connection, ordered.limit(limit))


def open_doubts(store: Store) -> Sequence[tuple[str, str, str, str, str]]:
    """The id, kind, field, region and reason of every open finding, notes included."""
    query = select(items.c.id, *findings.c["kind", "field", "region", "reason"]).join_from(findings, items)
    return store.fetch(query.where(findings.c.state == "open", PLAUSIBLE))


def audited_fields(store: Store) -> list[str]:
    """The fields in which an audit has looked for wrong values."""
    return sorted(store.column(select(findings.c.field).distinct().where(findings.c.kind == "wrong")))


def findings_frame(found: Iterable[Finding]) -> pd.DataFrame:
    """Findings with the columns of the audit's table."""
    return optional("pandas", "A DataFrame").DataFrame([finding.row() for finding in found], columns=list(COLUMNS))

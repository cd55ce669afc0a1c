"""Choosing among the findings that a store holds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from curate.audit.contract import Check
from curate.store import Store
from curate.store.findings import COLUMNS, Finding, finding_query
from curate.store.schema import findings, items
from curate.store.store import chosen

if TYPE_CHECKING:
    import pandas as pd


def list_findings(
    store: Store,
    *,
    kinds: Iterable[str] = (),
    checks: Sequence[Check] = (),
    where: str = "",
    top: int | None = None,
    state: str = "open",
    limit: int | None = None,
) -> list[Finding]:
    """Findings on items that are not excluded, likeliest first; by default those worth a person's time.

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
        query = query.where(chosen(connection, [items.c.key], where, None, False).whereclause)
        ordered = query.order_by(findings.c.score.desc(), items.c.id, findings.c.region, findings.c.kind)
        return [Finding(*row) for row in connection.execute(ordered.limit(limit)).all()]


def findings_frame(found: Iterable[Finding]) -> pd.DataFrame:
    """Findings with the columns of `audit --out`."""
    import pandas as pd

    return pd.DataFrame([finding.row() for finding in found], columns=list(COLUMNS))

"""Findings in the store: what is doubted, and what was decided about it."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, func, select, text

from curate.parallel import batched
from curate.store.cells import among, item_keys
from curate.store.changes import EARLIER
from curate.store.schema import facts, findings, items

COLUMNS = ("id", "region", "field", "kind", "given", "suggested", "score", "related", "reason")
_IDENTITY = ("item", "region", "field", "kind", "related")
_ASSESSMENT = ("given", "suggested", "score", "reason", "evidence", "listed", "chain")
UNDECIDED = {"state": "open", "decided_by": None, "decided_at": None, "change": None}
PLAUSIBLE = findings.c.listed | (findings.c.kind != "wrong")
"""All but the `wrong` findings that are below the score threshold, which only `top` shows."""


@dataclass(slots=True)
class Finding:
    """A suspected fault in an item, or in one of its regions."""

    id: str
    kind: str
    score: float
    """How likely it is a real fault, from 0 to 1."""
    reason: str
    field: str = ""
    given: str = ""
    suggested: str = ""
    region: str = ""
    related: str = ""
    """The other item of a pair, or the one whose label this image shows."""
    evidence: dict[str, Any] = dataclasses.field(default_factory=dict)
    """JSON values. `polygon` outlines what the reason speaks of; `candidates` lists other values."""
    listed: bool = True
    """Whether it is worth a person's time unasked. Notes on the image and doubts below the threshold are not."""
    chain: str = ""
    """Findings with one name here are one fix, such as a run of shifted rows."""

    # Given by the store.
    number: int = 0
    check: str = ""
    state: str = "open"
    version: int = 0
    """The version of the truth that it speaks of."""

    @property
    def cell(self) -> tuple[str, str, str]:
        return self.id, self.region, self.field

    def row(self) -> tuple[Any, ...]:
        """The values of `COLUMNS`."""
        return tuple(round(self.score, 6) if name == "score" else getattr(self, name) for name in COLUMNS)


def note_findings(connection: Connection, check: str, found: Iterable[Finding], version: int) -> list[int]:
    """Record what was found in the truth as of `version`, and return the findings' numbers.

    A finding keeps its number. One that was dismissed stays so until its item changes, and one about a cell that
    has been written since `version` is already out of date.
    """
    numbers: list[int] = []
    for batch in batched(found, 2000):
        keys = item_keys(connection, (finding.id for finding in batch))
        stored = {
            tuple(row._mapping[name] for name in _IDENTITY): row
            for row in connection.execute(select(findings).where(among(findings.c.item, keys.values()))).all()
        }
        dismissed = _still_dismissed(connection, [row for row in stored.values() if row.state == "dismissed"])
        newer = select(facts.c.item, facts.c.region, facts.c.field).where(facts.c.change > version)
        outdated = set(map(tuple, connection.execute(newer).all()))

        rows = {}
        for finding in batch:
            identity = (keys.get(finding.id), finding.region, finding.field, finding.kind, finding.related)
            if finding.id in keys and identity[:3] not in outdated:
                assessment = {name: getattr(finding, name) for name in _ASSESSMENT} | {
                    "score": min(1.0, max(0.0, float(finding.score))),
                    "listed": bool(finding.listed),
                }
                rows[identity] = assessment | UNDECIDED | {"check": check, "version": version}
        inserts, updates = [], []
        for identity, row in rows.items():
            # A value that was kept stays kept, whichever row a later audit takes its image to show.
            kept = dismissed.get(_subject(identity))
            if kept and kept.given == row["given"] and (check != "import" or kept.suggested == row["suggested"]):
                numbers.append(kept.id)
                continue
            if (old := stored.get(identity)) is None:
                inserts.append(row | dict(zip(_IDENTITY, identity, strict=True)))
                continue
            numbers.append(old.id)
            if any(old._mapping[name] != value for name, value in row.items() if name != "version"):
                updates.append(row | {"number": old.id})
        if inserts:
            numbers += connection.scalars(findings.insert().returning(findings.c.id), inserts)
        if updates:
            connection.execute(findings.update().where(findings.c.id == bindparam("number")), updates)
    return numbers


def _subject(identity: tuple[Any, ...]) -> tuple[Any, ...]:
    return identity[:-1] if identity[3] == "wrong" else identity


def _still_dismissed(connection: Connection, rows: list[Any]) -> dict[tuple[Any, ...], Any]:
    """Those whose item has not changed since. Confirming a value is no change, nor is another region's to a region."""
    value = "coalesce(value, typed)"
    query = select(facts.c.item, facts.c.region, func.max(facts.c.change)).group_by(facts.c.item, facts.c.region)
    query = query.where(among(facts.c.item, ({row.item for row in rows})))
    changed: dict[int, dict[str, int]] = {row.item: {} for row in rows}
    for item, region, change in connection.execute(query.where(text(f"{value} IS NOT {EARLIER.format(column=value)}"))):
        changed[item][region] = change

    def last_change(row: Any) -> int:
        own = changed[row.item]
        return max((own.get(region, 0) for region in (("", row.region) if row.region else own)), default=0)

    kept = (row for row in rows if last_change(row) <= row.version)
    return {_subject(tuple(row._mapping[name] for name in _IDENTITY)): row for row in kept}


def replace_findings(connection: Connection, check: str, found: Iterable[Finding], version: int) -> None:
    """Make these a check's open findings. Decisions are kept."""
    numbers = note_findings(connection, check, found, version)
    gone = findings.delete().where(
        findings.c.check == check, findings.c.state == "open", ~among(findings.c.id, numbers)
    )
    connection.execute(gone)


def finding_query() -> Any:
    """Selects the fields of `Finding`, in their order."""
    renamed = {"id": items.c.id, "number": findings.c.id.label("number")}
    columns = [renamed[f.name] if f.name in renamed else findings.c[f.name] for f in dataclasses.fields(Finding)]
    return select(*columns).join_from(findings, items)


def fetch_findings(connection: Connection, query: Any) -> list[Finding]:
    return [Finding(*row) for row in connection.execute(query).all()]


def open_findings(connection: Connection, ids: Iterable[str]) -> list[Finding]:
    # Concatenating keeps SQLite on the index of items.
    return fetch_findings(connection, finding_query().where(among(items.c.id, ids), findings.c.state + "" == "open"))

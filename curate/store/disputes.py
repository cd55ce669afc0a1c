"""Findings of the kind `disputed`: values whose answers disagree."""

from collections.abc import Collection, Sequence

from sqlalchemy import select, tuple_

from curate.parallel import batched
from curate.store.cells import among, latest_version
from curate.store.changes import ChangeSet
from curate.store.findings import Finding, note_findings
from curate.store.schema import facts, findings, items

DISPUTED = "disputed"
CHECK = "consensus"


def note_disputes(change: ChangeSet, found: Sequence[Finding]) -> list[int]:
    """Open these disputes, even where an earlier one about the value was decided. Returns their numbers."""
    connection = change.connection
    for batch in batched(found, 300):
        cells = tuple_(items.c.id, findings.c.region, findings.c.field).in_([finding.cell for finding in batch])
        decided = select(findings.c.id).join(items).where(among(items.c.id, {finding.id for finding in batch}), cells)
        decided = decided.where(findings.c.kind == DISPUTED, findings.c.state + "" != "open")
        connection.execute(findings.delete().where(findings.c.id.in_(decided)))
    return note_findings(connection, CHECK, found, latest_version(connection))


def replace_disputes(change: ChangeSet, found: Sequence[Finding], version: int, ids: Collection[str] | None) -> None:
    """Make these the open disputes of some items, or of all. They speak of `version`, and of what `change` wrote."""
    since = select(items.c.id, facts.c.region, facts.c.field).join_from(facts, items)
    since = since.where(facts.c.change > version, facts.c.change != (change.id or 0))
    outdated = set(map(tuple, change.connection.execute(since)))
    numbers = note_disputes(change, [finding for finding in found if finding.cell not in outdated])
    gone = findings.delete().where(findings.c.kind == DISPUTED, findings.c.state == "open")
    gone = gone.where(findings.c.version <= version, ~among(findings.c.id, numbers))
    if ids is not None:
        gone = gone.where(findings.c.item.in_(select(items.c.key).where(among(items.c.id, ids))))
    change.connection.execute(gone)

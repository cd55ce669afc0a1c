"""What a store holds, in counts, and everything about one item."""

from dataclasses import dataclass

from sqlalchemy import func, select

from curate.core.records import Record
from curate.store import Store, schema
from curate.store.cells import EXCLUDED, WITHDRAWN, item_keys, latest
from curate.store.findings import Finding, finding_query


@dataclass(frozen=True)
class Status:
    version: int
    items: int
    """Originals, without the excluded ones."""
    excluded: int
    views: int
    images: int
    """This count, `fields` and `groups` take in the excluded items too."""
    fields: dict[str, int]
    """How many items have each kind of truth."""
    classes: dict[str, int]
    groups: dict[str, int]
    """How many groups there are of each kind."""
    findings: dict[str, int]
    """Open ones that are worth a look, by kind."""
    splits: list[str]
    models: list[str]
    runs: list[str]
    tags: list[str]
    megabytes: float


@dataclass(frozen=True)
class ItemDetails:
    record: Record
    sources: dict[str, str]
    """Who last wrote each kind of truth: a `file`, a `person`, or a `model` that nobody has reviewed."""
    parts: dict[str, str]
    views: int
    findings: list[Finding]


def status(store: Store) -> Status:
    """Reads no item, so it is as quick for a million as for ten."""
    tallies, findings = schema.tallies, schema.findings
    truth, groups, states = store.fields("truth"), store.fields("group"), store.tally("state")
    version = store.version()
    with store.read() as connection:
        counted = select(tallies.c.field, func.count(), func.sum(tallies.c.count)).group_by(tallies.c.field)
        totals = {field: (kinds, total) for field, kinds, total in connection.execute(counted)}
        open_findings = select(findings.c.kind, func.count()).where(findings.c.state == "open", findings.c.listed)
        if states:
            in_use = select(schema.items.c.key).where(schema.items.c.key == findings.c.item, latest("state").is_(None))
            open_findings = open_findings.where(in_use.exists())
        items, views = (
            connection.scalar(select(func.count()).select_from(t)) or 0 for t in (schema.items, schema.views)
        )
        return Status(
            version=version,
            items=items - states.get(EXCLUDED, 0) - states.get(WITHDRAWN, 0),
            excluded=states.get(EXCLUDED, 0),
            views=views,
            images=totals.get("image", (0, 0))[1],
            fields={name: totals[name][1] for name in truth if name in totals},
            classes={name: totals[name][0] for name in truth if name in totals and name != "text"},
            groups={name: totals[name][0] for name in groups if name in totals},
            findings={row[0]: row[1] for row in connection.execute(open_findings.group_by(findings.c.kind))},
            splits=list(connection.scalars(select(schema.splits.c.name))),
            models=list(connection.scalars(select(schema.models.c.name))),
            runs=list(connection.scalars(select(schema.runs.c.name))),
            tags=list(connection.scalars(select(schema.tags.c.name))),
            megabytes=round(store.path.stat().st_size / 1e6, 1),
        )


def describe(store: Store, item_id: str) -> ItemDetails:
    """An item with its parts, views and open findings."""
    record = store.record(item_id)
    placements, findings = schema.placements, schema.findings
    with store.read() as connection:
        key = item_keys(connection, [item_id])[item_id]
        sources = {
            name: connection.scalar(select(latest(name, column="source")).where(schema.items.c.key == key))
            for name in record.fields
        }
        parts = select(schema.splits.c.name, placements.c.part).join(placements).where(placements.c.item == key)
        views = connection.scalar(select(func.count()).where(schema.views.c.parent == key)) or 0
        doubts = finding_query().where(
            findings.c.item == key, findings.c.state == "open", findings.c.listed | (findings.c.kind != "wrong")
        )
        return ItemDetails(
            record,
            sources,
            {row.name: row.part for row in connection.execute(parts)},
            views,
            [Finding(*row) for row in connection.execute(doubts.order_by(findings.c.score.desc()))],
        )

"""What a store holds, in counts, and everything about one item."""

from dataclasses import dataclass, field

from sqlalchemy import func, select

from curate.core.records import Record
from curate.store import schema
from curate.store.answers import Answer, answer_counts, list_answers
from curate.store.cells import EXCLUDED, HAS_PART, WITHDRAWN, item_keys, latest
from curate.store.filters import is_current
from curate.store.findings import Finding, open_findings
from curate.store.schema import facts, findings, items, placements, splits, tallies
from curate.store.store import Store, chosen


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
    answers: dict[str, int] = field(default_factory=dict)
    """How many each annotator has given."""


@dataclass(frozen=True)
class ItemDetails:
    record: Record
    sources: dict[str, str]
    """Who last wrote each kind of truth: a `file`, `person`, `consensus`, or `model` that nobody has reviewed."""
    parts: dict[str, str]
    views: int
    findings: list[Finding]
    answers: list[Answer] = field(default_factory=list)


def status(store: Store) -> Status:
    """Count what the store holds. It is quick even for a million items."""
    truth, groups, states = store.fields("truth"), store.fields("group"), store.tally("state")
    version, answers = store.version(), answer_counts(store)
    with store.read() as connection:
        counted = select(tallies.c.field, func.count(), func.sum(tallies.c.count)).group_by(tallies.c.field)
        totals = {field: (kinds, total) for field, kinds, total in connection.execute(counted)}
        doubts = select(findings.c.kind, func.count()).where(findings.c.state == "open", findings.c.listed)
        if states:
            in_use = select(items.c.key).where(items.c.key == findings.c.item, latest("state").is_(None))
            doubts = doubts.where(in_use.exists())
        known, views = (connection.scalar(select(func.count()).select_from(t)) or 0 for t in (items, schema.views))
        return Status(
            version=version,
            items=known - states.get(EXCLUDED, 0) - states.get(WITHDRAWN, 0),
            excluded=states.get(EXCLUDED, 0),
            views=views,
            images=totals.get("image", (0, 0))[1],
            fields={name: totals[name][1] for name in truth if name in totals},
            classes={name: totals[name][0] for name in truth if name in totals and name != "text"},
            groups={name: totals[name][0] for name in groups if name in totals},
            findings={row[0]: row[1] for row in connection.execute(doubts.group_by(findings.c.kind))},
            splits=list(connection.scalars(select(splits.c.name))),
            models=list(connection.scalars(select(schema.models.c.name))),
            runs=list(connection.scalars(select(schema.runs.c.name))),
            tags=list(connection.scalars(select(schema.tags.c.name))),
            megabytes=round(store.path.stat().st_size / 1e6, 1),
            answers=answers,
        )


def describe(store: Store, item_id: str) -> ItemDetails:
    """An item with its parts, views, answers and open findings."""
    record, answers = store.record(item_id), list_answers(store, ids=[item_id], excluded=True)
    with store.read() as connection:
        key = item_keys(connection, [item_id])[item_id]
        sources = {
            name: connection.scalar(select(latest(name, column="source")).where(items.c.key == key))
            for name in record.fields
        }
        parts = select(splits.c.name, placements.c.part).join(placements).where(placements.c.item == key, HAS_PART)
        views = connection.scalar(select(func.count()).where(schema.views.c.parent == key)) or 0
        doubts = [found for found in open_findings(connection, [item_id]) if found.listed or found.kind != "wrong"]
        doubts.sort(key=lambda found: -found.score)
        return ItemDetails(
            record, sources, {row.name: row.part for row in connection.execute(parts)}, views, doubts, answers
        )


def neighbours(store: Store, item_id: str, where: str = "") -> tuple[str | None, str | None]:
    """The items before and after this one, among those that pass a filter."""
    key = select(items.c.key).where(items.c.id == item_id).correlate(None).scalar_subquery()
    with store.read() as connection:
        query = chosen(connection, [items.c.id], where, None, False).limit(1)
        return (
            connection.scalar(query.where(items.c.key < key).order_by(items.c.key.desc())),
            connection.scalar(query.where(items.c.key > key).order_by(items.c.key)),
        )


def checked_regions(store: Store, item_id: str) -> list[str]:
    """The regions whose text a person wrote or confirmed. An empty id stands for the item's own text."""
    query = select(facts.c.region).join_from(facts, items).where(items.c.id == item_id, facts.c.field == "text")
    return store.column(query.where(facts.c.source == "person", is_current()))


def all_texts(store: Store) -> dict[int, list[str]]:
    """By item key: the item's own text, and its regions'."""
    texts: dict[int, list[str]] = {}
    for key, text, _ in store.fetch(
        "SELECT item, value, max(change) FROM facts WHERE field = 'text' GROUP BY item, region"
    ):
        if text:
            texts.setdefault(key, []).append(text)
    return texts

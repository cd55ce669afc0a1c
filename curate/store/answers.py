"""Annotators' answers: those that stand at a version, and the truth of the cells that they are about."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, Select, func, select

from curate.core.errors import CurateError
from curate.store.answering import AnswerKind, Slot
from curate.store.cells import Fact, among, several
from curate.store.changes import ChangeSet
from curate.store.encoding import compact
from curate.store.history import change_sets
from curate.store.schema import annotators, answers, facts, items
from curate.store.store import Store, Version, chosen

CellName = tuple[str, str, str]
"""An item's id, a region or nothing, and a field."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What one annotator says of one value.

    `kind` is `file`, `blind`, or `review` where they saw the stored value. `change` is the change set that brought it.
    """

    id: str
    region: str
    field: str
    annotator: str
    kind: AnswerKind
    value: str
    change: int

    @property
    def cell(self) -> CellName:
        return self.id, self.region, self.field


class Written(NamedTuple):
    """A value that a cell's truth was given, and by whom."""

    fact: Fact
    who: str
    by_consensus: bool
    """Whether a consensus wrote it, even if its source is the model that was consulted."""


def list_answers(
    store: Store,
    where: str = "",
    ids: Iterable[str] | None = None,
    at: Version = None,
    excluded: bool = False,
    *,
    kind: AnswerKind | None = None,
) -> list[Answer]:
    """Each annotator's latest answer of each kind, item by item. `item_log` has their earlier ones."""
    version = None if at is None else store.version(at)
    with store.read() as connection:
        wanted = chosen(connection, [items.c.key], where, version, excluded)
        if ids is not None:
            wanted = wanted.where(among(items.c.id, several(ids)))
        query = _latest(version).where(wanted.whereclause)  # type: ignore[arg-type]
        if kind:
            query = query.where(answers.c.kind == kind)
        with connection.execute(query) as result:
            return [Answer(*row[:7]) for row in result.cursor.fetchall() if row[5] is not None]


def answer_counts(store: Store) -> dict[str, int]:
    """How many standing answers each annotator has, on any item."""
    latest = _latest(None).subquery()
    query = select(latest.c.name, func.count()).where(latest.c.value.is_not(None)).group_by(latest.c.name)
    return dict(store.fetch(query))


def truth_histories(store: Store, cells: Iterable[CellName], at: int) -> dict[CellName, list[Written]]:
    """The values that these cells were given, oldest first, without undos and what they took back."""
    found: dict[CellName, list[Written]] = {cell: [] for cell in cells}
    columns = items.c.id, *facts.c["region", "field", "value", "typed", "source", "change"]
    query = select(*columns).join_from(items, facts).where(among(items.c.id, {cell[0] for cell in found}))
    query = query.where(facts.c.field.in_({cell[2] for cell in found}), facts.c.change + 0 <= at)
    with store.read() as connection:
        rows = connection.execute(query.order_by(facts.c.change + 0)).all()
        changes = change_sets(connection, {row.change for row in rows})
    for row in rows:
        change = changes[row.change]
        if (cell := (row[0], row[1], row[2])) in found and not (change.undone or change.undoes):
            found[cell].append(Written(Fact(*row[3:]), change.who, change.source == "consensus"))
    return found


def items_worked_on(store: Store, who: str) -> set[str]:
    """The ids of those that this person, in any letter case, ever answered or corrected."""
    names = store.column("SELECT name FROM annotators UNION SELECT who FROM changes")
    query = """WITH own AS (SELECT value FROM json_each(?)) SELECT id FROM items WHERE key IN (
        SELECT item FROM answers WHERE annotator IN (SELECT id FROM annotators WHERE name IN own)
        UNION SELECT item FROM changes CROSS JOIN facts ON change = changes.id
        WHERE who IN own AND facts.source = 'person'
    )"""
    return set(store.column(query, (compact([name for name in names if name.casefold() == who.casefold()]),)))


def cells_written_by_consensus(store: Store) -> list[CellName]:
    """Those that it wrote from their own answers, unlike the words that follow a line."""
    query = """SELECT DISTINCT items.id, region, field FROM changes CROSS JOIN facts ON change = changes.id
        JOIN items ON key = item WHERE changes.source = 'consensus' AND EXISTS (
            SELECT 1 FROM answers WHERE (item, region, field) = (facts.item, facts.region, facts.field)
        )"""
    return list(store.fetch(query))


def blind_filters(store: Store) -> dict[int, str]:
    """For each change set of the blind pass, the filter that its sample was drawn with."""
    query = "SELECT id, json_extract(details, '$.sampled') AS sampled FROM changes WHERE sampled > ''"
    return dict(store.fetch(query))


def move_answers(change: ChangeSet, names: Iterable[str], new: str) -> int:
    """Give some annotators' answers to another name, and count them. Of two for one value, the later one stands."""
    old = {change.answering.spelling(name) for name in names}
    # A name that differs from an old one by letter case alone is meant as it is typed.
    new = usual if (usual := change.answering.spelling(new)) not in old else " ".join(new.split())
    found = _slots(change.connection, {*old, new})
    if absent := old - {slot.annotator for slot, _, _ in found}:
        raise CurateError(f"There is no annotator {min(absent)!r}. `curate status` lists them.")
    for slot, value, given in sorted(found, key=lambda row: row[2]):
        if slot.annotator != new:
            change.answering.add(slot, None)
        change.answering.add(slot._replace(annotator=new), value, given)
    return sum(slot.annotator != new for slot, _, _ in found)


def _slots(connection: Connection, names: set[str]) -> list[tuple[Slot, str, int]]:
    query = _latest(None).add_columns(answers.c.item).where(among(annotators.c.name, names))
    rows = connection.execute(query)
    return [(Slot(row.item, *row[1:5]), row.value, row.given) for row in rows if row.value is not None]


def _latest(version: int | None) -> Select:
    """The last row of each slot, which has no value if the answer was withdrawn."""
    columns = items.c.id, *answers.c["region", "field"], annotators.c.name, *answers.c["kind", "value", "given"]
    query = select(*columns, func.max(answers.c.change)).join_from(answers, items).join(annotators)
    query = query.group_by(*answers.c["item", "region", "field", "annotator", "kind"])
    return query if version is None else query.where(answers.c.change + 0 <= version)

"""Writing annotators' answers as part of a change set."""

import unicodedata
from functools import cached_property
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from curate.core.errors import CurateError
from curate.parallel import batched
from curate.store.cells import among, insert_rows
from curate.store.schema import annotators, answers

AnswerKind = Literal["file", "review", "blind"]
"""How an answer was given: in a file; by someone who saw the stored value; or in the blind pass."""

MAX_NAME = 200
ITEMS_PER_READ = 2000

EARLIER_ANSWER = """(
    SELECT {column} FROM answers AS earlier
    WHERE (earlier.item, earlier.region, earlier.field, earlier.annotator, earlier.kind)
        = (answers.item, answers.region, answers.field, answers.annotator, answers.kind)
    AND earlier.change < answers.change ORDER BY earlier.change DESC LIMIT 1
)"""
"""For a row of `answers`, a column of the answer that it replaced."""


class Slot(NamedTuple):
    """The place of one answer. A new answer replaces only the one in its own slot, which stays in the history."""

    item: int
    region: str
    field: str
    annotator: str
    kind: AnswerKind


def tidy_name(name: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(tidy) <= MAX_NAME:
        raise CurateError(f"Give the annotator's name, in at most {MAX_NAME} characters.")
    return tidy


class AnswerWriter:
    """The answers of one change set, until it is finished."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._pending: dict[Slot, tuple[str | None, int | None]] = {}
        self._renewed: set[Slot] = set()
        self._spelt: dict[str, str] = {}

    def spelling(self, name: str) -> str:
        """An annotator's name as the store first had it, or as it was renamed. Letter case tells no two apart."""
        if name not in self._spelt:
            tidy = tidy_name(name)
            self._spelt[name] = self._by_folded_name.setdefault(tidy.casefold(), tidy)
        return self._spelt[name]

    def add(self, slot: Slot, value: str | None, given: int | None = None) -> None:
        """None withdraws the answer. `given` is the change set that first had it, if that is not this one."""
        self._pending[slot] = value, given

    def renew(self, slot: Slot, value: str | None) -> None:
        """Write an answer even if the slot has it, as when a reviewer stands by it after others have answered."""
        self.add(slot, value)
        self._renewed.add(slot)

    def is_last_word(self, slot: Slot, value: str | None) -> bool:
        """Whether the slot holds this value, and nobody has answered for its cell since."""
        standing = self._standing([slot.item])
        own, given = standing.get(slot, (None, 0))
        others = (since for other, (_, since) in standing.items() if other[:3] == slot[:3])
        return own == value and (value is None or given >= max(others))

    def changed(self) -> list[tuple[Slot, str | None, int | None]]:
        """Those that say something new, or were renewed."""
        standing = self._standing(sorted({slot.item for slot in self._pending}))
        return [
            (slot, value, given)
            for slot, (value, given) in self._pending.items()
            if value != standing.get(slot, (None,))[0] or (slot in self._renewed and value is not None)
        ]

    def write(self, rows: list[tuple[Slot, str | None, int | None]], change: int) -> None:
        for name in dict.fromkeys(slot.annotator for slot, _, _ in rows if slot.annotator not in self._ids):
            self._ids[name] = self._connection.scalars(
                annotators.insert().returning(annotators.c.id), {"name": name}
            ).one()
        values = [(*s[:3], self._ids[s.annotator], s.kind, change, value, given or change) for s, value, given in rows]
        insert_rows(self._connection, "INSERT INTO answers", "(?, ?, ?, ?, ?, ?, ?, ?)", values)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {name: number for number, name in self._connection.execute(select(annotators).order_by(annotators.c.id))}

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        spellings: dict[str, list[str]] = {}
        for name in self._ids:
            spellings.setdefault(name.casefold(), []).append(name)
        # After a rename from `ann` to `Ann`, or its undo, only one of the two has answers.
        return {
            folded: names[0] if len(names) == 1 else max(names, key=self._in_use) for folded, names in spellings.items()
        }

    def _in_use(self, name: str) -> int:
        query = "SELECT coalesce(max(change), 0) FROM answers WHERE annotator = ? AND value IS NOT NULL"
        return self._connection.exec_driver_sql(query, (self._ids[name],)).scalar_one()

    def _standing(self, keys: list[int]) -> dict[Slot, tuple[str, int]]:
        found = {}
        for batch in batched(keys, ITEMS_PER_READ):
            columns = *answers.c["item", "region", "field"], annotators.c.name, *answers.c["kind", "value", "given"]
            query = select(*columns).join_from(answers, annotators).where(among(answers.c.item, batch))
            for *slot, value, given in self._connection.execute(query.order_by(*answers.primary_key)).all():
                found[Slot(*slot)] = value, given
        return {slot: own for slot, own in found.items() if own[0] is not None}

"""Change sets: the only way in which truth is written."""

import getpass
import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from curate.core.errors import Conflict, CurateError
from curate.core.records import TRUTH_FIELDS, Region
from curate.store import schema
from curate.store.answering import AnswerKind, AnswerWriter, Slot
from curate.store.cells import (
    EXCLUDED,
    SYSTEM_FIELDS,
    WITHDRAWN,
    Cell,
    Fact,
    fact_at,
    field_kinds,
    histories,
    insert_rows,
    item_keys,
    latest_version,
)
from curate.store.connection import read_setting
from curate.store.database import now
from curate.store.encoding import region_cells, regions_from

RESERVED = ("id", "key", "finding", "part", "by", "region", *SYSTEM_FIELDS)
MAX_CHARACTERS = 1_000_000

FactRow = tuple[int, str, str, str | None, str | None, str]
"""Item key, region, field, value, typed and source."""

EARLIER = """(
    SELECT {column} FROM facts AS earlier
    WHERE (earlier.item, earlier.region, earlier.field) = (facts.item, facts.region, facts.field)
    AND earlier.change < facts.change ORDER BY earlier.change DESC LIMIT 1
)"""
"""For a row of `facts`, a column of the fact that it replaced."""

# Free text and pictures are counted under one empty value, since only their number is of use.
TALLIED = "field IN (SELECT name FROM fields WHERE kind IN ('truth', 'group') OR name IN ('image', 'state'))"
TALLY_VALUE = "CASE WHEN field IN ('text', 'image') THEN '' ELSE value END"

_COUNT = f"""
    INSERT INTO tallies
    SELECT field, {TALLY_VALUE}, :sign * count(*)
    FROM (SELECT field, {{value}} AS value FROM facts WHERE change = :change AND region = '' AND {TALLIED})
    WHERE value IS NOT NULL GROUP BY 1, 2
    ON CONFLICT DO UPDATE SET count = count + excluded.count
"""

# A new value mends what was found in the old one; the same value written again dismisses it.
# As UPDATE ... FROM, SQLite would scan all findings for each fact.
_SETTLE = f"""
    UPDATE findings SET
        state = (
            SELECT CASE coalesce(value, typed) IS {EARLIER.format(column="coalesce(value, typed)")}
            WHEN 1 THEN 'dismissed' ELSE 'mended' END FROM facts
            WHERE (item, region, field, change) = (findings.item, findings.region, findings.field, :change)
        ),
        decided_by = :who, decided_at = :at, change = :change, version = :change
    WHERE id IN (
        SELECT findings.id FROM facts CROSS JOIN findings USING (item, region, field)
        WHERE facts.change = :change AND +findings.state = 'open' AND findings.version < :change
    )
"""


def current_user() -> str:
    try:
        return os.environ.get("CURATE_USER") or getpass.getuser()
    except (KeyError, OSError):  # Containers often run as a user with no name.
        return "unknown"


def kept_name(heading: str) -> str:
    """The field for a kept column, whose heading may be a name that curate uses itself."""
    return f"{heading}_column" if heading in RESERVED or heading in TRUTH_FIELDS else heading


def country_fact(typed: str, aliases: dict[str, str]) -> Fact:
    from curate.countries import resolve

    return Fact(resolve(typed, aliases).code, typed)


def means_missing(typed: str, aliases: dict[str, str]) -> bool:
    from curate.countries import resolve

    return resolve(typed, aliases).status == "missing"


class ChangeSet:
    """Writes that stand or fall together. If nothing changes, no change set is recorded and `id` stays None."""

    def __init__(self, connection: Connection, why: str, source: str, who: str | None, undoes: int | None = None):
        self.connection = connection
        self.id: int | None = None
        self.cells = 0
        self.answers = 0
        self.answering = AnswerWriter(connection)
        self.details: dict[str, Any] = {}
        self.source = source
        self.who = who or current_user()
        self.why = why
        self.kinds = field_kinds(connection)
        self._undoes = undoes
        self._pending: dict[tuple[int, Cell], Fact] = {}
        self._sources: dict[tuple[int, Cell], str] = {}
        self._afterwards: list[Callable[[], object]] = []
        self._transcribed: set[str] = set()
        self._loaded: dict[str, tuple[int, dict[Cell, list[Fact]]]] = {}

    @cached_property
    def aliases(self) -> dict[str, str]:
        return read_setting(self.connection, "aliases", {})

    @property
    def has_writes(self) -> bool:
        return bool(self._pending or self.cells)

    def load(self, ids: Iterable[str]) -> None:
        """Fetch the next few hundred items to be written at once, which is much quicker than one by one."""
        keys = item_keys(self.connection, ids)
        found = histories(self.connection, keys.values())
        self._loaded = {
            item_id: (key, found[key])
            for item_id, key in keys.items()
            if fact_at(found[key].get(("", "state"))).value != WITHDRAWN
        }

    def history(self, item_id: str, field: str, region: str = "") -> list[Fact]:
        """The cell's facts before this change set, oldest first."""
        return self._item(item_id)[1].get((region, field), [])

    def current(self, item_id: str, field: str, region: str = "") -> Fact:
        return fact_at(self.history(item_id, field, region))

    def regions(self, item_id: str) -> list[Region]:
        """The item's regions before this change set."""
        return regions_from({cell: facts[-1] for cell, facts in self._item(item_id)[1].items()}) or []

    def set(
        self,
        item_id: str,
        field: str,
        value: str | None,
        region: str = "",
        *,
        seen: int | None = None,
        confirm: bool = False,
        source: str | None = None,
    ) -> bool:
        """Give a field a value, or clear it with None. Returns whether anything is written.

        A country may be in any spelling that names one country. `seen` is the version that the caller last read:
        if the cell has changed since, this raises Conflict. With `confirm`, the value that the cell already has
        is written again, so that the history shows who vouches for it; a person's value is then their answer too.
        `source` is this value's, if it is not the change set's.
        """
        self._require_cell(item_id, field, region)
        if field in TRUTH_FIELDS or field in ("writer", "source"):
            self.declare(field, "truth" if field in TRUTH_FIELDS else "group")
        elif self.kinds.get(field, "system") == "system":
            names = dict.fromkeys([*TRUTH_FIELDS, "writer", "source", *self.kinds])
            usable = ", ".join(name for name in names if name not in SYSTEM_FIELDS)
            raise CurateError(f"There is no field {field!r} to set. This store has: {usable}.")
        written = self.put(item_id, (region, field), self._checked(field, value), seen=seen, confirm=confirm)
        if source:
            self._sources[self._item(item_id)[0], (region, field)] = source
        if region:
            self._transcribed.add(item_id)
        return written

    def answer(
        self, item_id: str, field: str, value: str, region: str = "", *, annotator: str, kind: AnswerKind = "file"
    ) -> str | None:
        """Keep an annotator's answer beside the truth, and return it as stored. None if it says nothing, as `n/a`."""
        if field not in TRUTH_FIELDS:
            raise CurateError(f"An answer is a country, label or text, not a {field}.")
        self._require_cell(item_id, field, region)
        slot = Slot(self._item(item_id)[0], region, field, self.answering.spelling(annotator), kind)
        if (stored := self._checked(field, value).value) is not None:
            self.declare(field, "truth")
            self.answering.add(slot, stored)
        return stored

    def set_regions(self, item_id: str, regions: Sequence[Region], *, seen: int | None = None) -> None:
        """Make these the item's regions, in this order. Only what differs is written."""
        names = {region.id for region in regions}
        if len(names) < len(regions) or "" in names:
            raise CurateError(f"Each region of {item_id} needs an id of its own.")
        wanted = region_cells(regions)
        old = [cell for cell in self._item(item_id)[1] if cell[0]]
        for cell in dict.fromkeys([*wanted, *old]):
            self.put(item_id, cell, Fact(wanted.get(cell)), seen=seen)

    def exclude(self, item_id: str, reason: str, *, seen: int | None = None) -> bool:
        return self.put(item_id, ("", "state"), Fact(EXCLUDED, reason), seen=seen)

    def restore(self, item_id: str, *, seen: int | None = None) -> bool:
        return self.put(item_id, ("", "state"), Fact(), seen=seen)

    def put(self, item_id: str, cell: Cell, fact: Fact, *, seen: int | None = None, confirm: bool = False) -> bool:
        """Write a cell with no check on its value."""
        key, history = self._item(item_id)
        old = fact_at(history.get(cell))
        same = old.content == fact.content
        if seen is not None and old.change > seen and not same:
            who = self.connection.exec_driver_sql("SELECT who FROM changes WHERE id = ?", (old.change,)).scalar()
            name = "regions" if cell[1] in ("shape", "order") else f"{cell[1]} to {old.shown!r}"
            raise Conflict(f"{who} has since changed {item_id}'s {name} (change {old.change}).")
        vouched = confirm and old.source != self.source
        if confirm and self.source == "person" and cell[1] in TRUTH_FIELDS:
            slot = Slot(key, *cell, self.answering.spelling(self.who), "review")
            if vouched := vouched or not same or not self.answering.is_last_word(slot, fact.value):
                self.answering.renew(slot, fact.value)
        if same and not vouched:
            self._pending.pop((key, cell), None)
            return False
        self._pending[key, cell] = old if same else fact
        return True

    def declare(self, field: str, kind: str) -> None:
        """Make a field known. A kept column may become a group later, but not the other way round."""
        if kind in ("group", "extra") and (field in RESERVED or field in TRUTH_FIELDS):
            raise CurateError(f"curate uses the name {field!r} itself. Choose another.")
        if field not in self.kinds:
            self.connection.execute(schema.fields.insert().values(name=field, kind=kind, position=len(self.kinds)))
            self.kinds[field] = kind
        elif kind == "group" and self.kinds[field] == "extra":
            self.connection.execute(schema.fields.update().where(schema.fields.c.name == field).values(kind=kind))
            self.connection.exec_driver_sql(
                """INSERT INTO tallies SELECT field, value, count(*) FROM (
                    SELECT field, value, max(change) FROM facts WHERE field = ? AND change < ? GROUP BY item
                ) WHERE value IS NOT NULL GROUP BY value""",
                (field, self.id or latest_version(self.connection) + 1),
            )
            self.kinds[field] = kind

    def number(self) -> int:
        """This change set's id. Asking for it records the change set."""
        if self.id is None:
            self.id = latest_version(self.connection) + 1
            row = {"at": now(), "who": self.who, "why": self.why, "source": self.source, "undoes": self._undoes}
            self.connection.execute(schema.changes.insert().values(id=self.id, cells=0, details={}, **row))
        return self.id

    def add_items(self, rows: Sequence[tuple[int, str]]) -> None:
        """New items, each as its key and id."""
        if rows:
            insert_rows(self.connection, "INSERT INTO items", f"(?, ?, {self.number():d})", rows)

    def append(self, rows: list[FactRow]) -> None:
        """Write many facts at once. Their fields must be declared, and each cell comes once in a change set."""
        if rows:
            shape = f"(?, ?, ?, {self.number():d}, ?, ?, ?)"
            insert_rows(self.connection, "INSERT INTO facts", shape, rows)
            self.cells += len(rows)

    def afterwards(self, step: Callable[[], object]) -> None:
        """Run a step once the values are written, in the same transaction."""
        self._afterwards.append(step)

    def finish(self) -> None:
        self._write()
        for step in self._afterwards:
            step()

    def _write(self) -> None:
        self._carry_texts()
        for field in {cell[1] for _, cell in self._pending} - self.kinds.keys():
            self.declare(field, "truth" if field in TRUTH_FIELDS else "system")
        self.append(
            [
                (key, *cell, fact.value, fact.typed, self._sources.get((key, cell), self.source))
                for (key, cell), fact in self._pending.items()
            ]
        )
        if answers := self.answering.changed():
            self.answering.write(answers, self.number())
            self.answers += len(answers)
        if self.id is None:
            return
        run = self.connection.exec_driver_sql
        run(_COUNT.format(value="value"), {"sign": 1, "change": self.id})
        if self.id > 1:
            run(_COUNT.format(value=EARLIER.format(column="value")), {"sign": -1, "change": self.id})
            run("DELETE FROM tallies WHERE count = 0")
            run(_SETTLE, {"who": self.who, "at": now(), "change": self.id})
        this = schema.changes.update().where(schema.changes.c.id == self.id)
        self.connection.execute(this.values(cells=self.cells, answers=self.answers, details=self.details))

    def _carry_texts(self) -> None:
        """A corrected word changes its line's text, and a corrected line its words'."""
        if not self._transcribed:
            return
        from curate.formats.levels import agreeing

        for item_id in self._transcribed:
            key, history = self._item(item_id)
            cells = {cell: facts[-1] for cell, facts in history.items()}
            before = self.regions(item_id)
            texts = [(region.id, "text") for region in before]
            after = regions_from(cells | {c: self._pending[key, c] for c in texts if (key, c) in self._pending}) or []
            for region in agreeing({region.id: region for region in before}, after):
                if (key, (region.id, "text")) not in self._pending:
                    self.put(item_id, (region.id, "text"), Fact(region.text))

    def _require_cell(self, item_id: str, field: str, region: str) -> None:
        if region and not (self.current(item_id, "shape", region).value and field == "text"):
            cause = "has only a text to set" if field != "text" else "does not exist"
            raise CurateError(f"The region {item_id}#{region} {cause}. `curate show` lists an item's regions.")

    def _item(self, item_id: str) -> tuple[int, dict[Cell, list[Fact]]]:
        if item_id not in self._loaded:
            self.load([item_id])
        if item_id not in self._loaded:
            raise unknown_item(item_id)
        return self._loaded[item_id]

    def _checked(self, field: str, value: str | None) -> Fact:
        if value is None:
            return Fact()
        if not isinstance(value, str):
            raise CurateError(f"A {field} is text, and {value!r} is not. Put it in quotes.")
        if len(value) > MAX_CHARACTERS:
            raise CurateError(f"A value may have at most {MAX_CHARACTERS:,} characters.")
        if field == "text":
            return Fact(value)
        if field != "country" or not value.strip():
            return Fact(unicodedata.normalize("NFC", value.strip()) or None)
        from curate.countries import name_of, resolve

        found = resolve(value, self.aliases)
        if found.code is None and found.status != "missing":
            guesses = " or ".join(f"{code} ({name_of(code)})" for code in found.candidates)
            raise CurateError(
                f"{value!r} does not identify a single country." + (f" Did you mean {guesses}?" if guesses else "")
            )
        return Fact(found.code, value)


def unknown_item(item_id: str) -> CurateError:
    return CurateError(f"There is no item {item_id!r} in the store. `curate ls` lists the ids.")

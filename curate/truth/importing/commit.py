"""Merging validated entries into the truth, or working out what that would do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from curate.core.errors import Conflict, Problem
from curate.core.records import TRUTH_FIELDS
from curate.store import ChangeSet, Connection
from curate.store.cells import (
    NOTHING,
    Cell,
    Fact,
    fact_at,
    histories,
    item_keys,
    latest_version,
    next_item_key,
)
from curate.store.changes import FactRow, country_fact, means_missing
from curate.store.findings import Finding, note_findings
from curate.store.views import add_imported_view, imported_view
from curate.truth.importing.answers import keep_answers
from curate.truth.importing.entries import Entry
from curate.truth.importing.merging import Decision, merge
from curate.truth.importing.validation import image_of

MAX_LISTED = 10_000
UNUSED_ANSWERS = "answers not kept, since they name no one country or no stored region"
COUNTRY: Cell = ("", "country")
IMAGE: Cell = ("", "image")


@dataclass(frozen=True, slots=True)
class Edit:
    """A value that an import changes, or would have changed but for a correction."""

    id: str
    region: str
    field: str
    old: str
    new: str


@dataclass
class ImportResult:
    change: int | None = None
    """None if nothing changed, or in a dry run."""
    new: int = 0
    updated: int = 0
    unchanged: int = 0
    views: int = 0
    without_image: int = 0
    """New items that have none."""
    new_groups: list[str] = field(default_factory=list)
    """Kept columns that became groups, with the values that they had."""
    copied: int = 0
    """Linked images that the store now holds itself."""
    corrections_kept: int = 0
    """Values where the file is as it was, and the store has been corrected since."""
    unresolved_countries: int = 0
    edits: list[Edit] = field(default_factory=list)
    """The first 10,000 changes to known items."""
    conflicts: list[Edit] = field(default_factory=list)
    """Changed both in the file and in the store. The store's value stays, and each becomes a finding."""
    skipped: list[Problem] = field(default_factory=list)
    format: str = ""
    notes: dict[str, Any] = field(default_factory=dict)
    answers: int = 0
    """New or changed, from a file with several annotators."""


class Committer:
    def __init__(
        self, aliases: dict[str, str], base_version: Callable[[str], int | None], replace_images: bool
    ) -> None:
        self.result = ImportResult()
        self._aliases = aliases
        self._base_version = base_version
        self._replace_images = replace_images
        self._country = lru_cache(maxsize=10_000)(lambda typed: country_fact(typed, aliases))

    def merge(self, connection: Connection, entries: list[Entry], change: ChangeSet | None) -> None:
        """With no change set, only the result is filled in."""
        keys = item_keys(connection, (entry.id for entry in entries))
        known = histories(connection, keys.values())
        next_key = next_item_key(connection)
        new_items: list[tuple[int, str]] = []
        rows: list[FactRow] = []
        clashes: list[Finding] = []
        for entry in entries:
            if entry.id in keys:
                key = keys[entry.id]
                self._merge_known(key, entry, known[key], rows, clashes)
            else:
                new_items.append((next_key + len(new_items), entry.id))
                self._add_new(new_items[-1][0], entry, rows)
        self.result.new += len(new_items)
        if change is None:
            return
        change.add_items(new_items)
        for name in {row[2] for row in rows} - change.kinds.keys():
            change.declare(name, "truth" if name in TRUTH_FIELDS else "system")
        change.append(rows)
        note_findings(connection, "import", clashes, latest_version(connection))
        if any(entry.answers for entry in entries) and (unused := keep_answers(change, entries)):
            self.result.notes[UNUSED_ANSWERS] = self.result.notes.get(UNUSED_ANSWERS, 0) + unused

    def add_views(self, connection: Connection, views: list[Entry], change: ChangeSet | None) -> None:
        parents = item_keys(connection, (view.parent for view in views))
        for view in views:
            stored = imported_view(connection, view.id)
            if stored and (stored.parent, stored.image) != (parents.get(view.parent), image_of(view)):
                raise Conflict(f"{view.where}: the view {view.id} is in the store with another parent or image.")
            if stored or (change and view.parent not in parents):  # Its parent's row was skipped.
                continue
            self.result.views += 1
            if change:
                add_imported_view(change, parents[view.parent], image_of(view), view.id)

    def _add_new(self, key: int, entry: Entry, rows: list[FactRow]) -> None:
        for cell, value in entry.cells.items():
            if cell == COUNTRY:
                code = self._country(value).value
                self.result.unresolved_countries += code is None and not means_missing(value, self._aliases)
                rows.append((key, "", "country", code, value, "file"))
            else:
                rows.append((key, cell[0], cell[1], value, None, "file"))
        if entry.image:
            rows.append((key, "", "image", image_of(entry), None, "file"))
        else:
            self.result.without_image += 1

    def _merge_known(
        self, key: int, entry: Entry, history: Mapping[Cell, list[Fact]], rows: list[FactRow], clashes: list[Finding]
    ) -> None:
        incoming = {cell: Fact(value) for cell, value in entry.cells.items()}
        if typed := entry.cells.get(COUNTRY):
            incoming[COUNTRY] = self._country(typed)
            if means_missing(typed, self._aliases) and fact_at(history.get(COUNTRY)).content != NOTHING.content:
                del incoming[COUNTRY]
        if entry.image:
            if fact_at(history.get(IMAGE)).value not in (None, image_of(entry)) and not self._replace_images:
                raise Conflict(f"{entry.where}: another command gave {entry.id} a different image meanwhile.")
            incoming[IMAGE] = Fact(image_of(entry))
        base = self._base_version(entry.stamp)
        before = len(rows)
        revived = False
        for decision in merge(incoming, history, base):
            (region, name), outcome, old, new = decision
            edit = Edit(entry.id, region, name, old.shown, new.shown)
            if outcome == "taken":
                revived |= name == "state"
                # What was edited in an export is a correction, which the original file must not take back.
                source = "person" if base is not None and name not in ("file", "image", "state") else "file"
                rows.append((key, region, name, new.value, new.typed, source))
                if not revived and len(self.result.edits) < MAX_LISTED:
                    self.result.edits.append(edit)
            elif outcome == "clash":
                self.result.conflicts.append(edit)
                clashes.append(_clash(entry, decision))
            elif name not in ("order", "annotation"):
                self.result.corrections_kept += 1
        self.result.new += revived
        self.result.updated += len(rows) > before and not revived
        self.result.unchanged += len(rows) == before


def _clash(entry: Entry, decision: Decision) -> Finding:
    (region, name), _, old, new = decision
    if name != "shape":
        reason = f"{entry.where} says {new.shown!r}, but this was corrected to {old.shown!r} in the store"
        return Finding(entry.id, "conflict", 0.5, reason, name, old.shown, new.value or "", region)
    cause = "has another outline for this region than the corrected one" if new.value else "no longer has this region"
    return Finding(
        entry.id, "conflict", 0.5, f"{entry.where} {cause}", name, region=region, evidence={"shape": new.value}
    )

"""Corrections by people: one value, a table of them, exclusions, and renamed groups."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from curate.core.errors import BadRows, CurateError, Problem
from curate.core.records import TRUTH_FIELDS, split_name
from curate.parallel import batched
from curate.store import ChangeSet, Store
from curate.store.answers import move_answers
from curate.store.cells import Fact, several
from curate.store.changes import country_fact, kept_name
from curate.store.decisions import mark_mended
from curate.store.encoding import shape_of
from curate.store.filters import known_field
from curate.store.findings import Finding, open_findings
from curate.truth.answers import ITEMS_PER_LOAD, apply_answers
from curate.truth.item_records import ItemRecords

if TYPE_CHECKING:
    from curate.truth.importing.resaving import Resaving


@dataclass(frozen=True)
class Corrected:
    change: int | None
    """None if everything was as asked already."""
    values: int
    ignored_columns: list[str] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    """The cells of a table that were not taken, by the cause."""


class _Wanted(NamedTuple):
    where: str
    id: str
    region: str
    field: str
    value: str
    stamp: str = ""
    given: str | None = None
    """The value that a finding doubted."""


def correct(
    store: Store, item_id: str, values: Mapping[str, str | None], *, why: str = "", who: str | None = None
) -> Corrected:
    """Set fields of an item, or of `ITEM#REGION`. None clears. Setting the value that it has confirms it."""
    item_id, region = store.item_and_region(str(item_id))
    with store.change(why or f"set {', '.join(values)}", who=who) as change:
        for name, value in values.items():
            change.set(item_id, known_field(change.connection, name), value, region, confirm=True)
    return Corrected(change.id, change.cells)


def apply(
    store: Store,
    path: str | Path,
    *,
    annotator: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    why: str = "",
    who: str | None = None,
) -> Corrected:
    """Corrections from a table with `id` and any fields, or from a list of findings. An empty cell changes nothing.

    In a table that curate exported, only the cells that were edited count. All bad rows are raised at once.
    With an `annotator` the truth stays as it is, and every value is kept as that person's answer. The file may then be
    in any format that `import_truth` reads.
    """
    if annotator is not None:
        answered, others, remarks = apply_answers(
            store, path, annotator, columns=columns, encoding=encoding, sheet=sheet, why=why, who=who
        )
        return Corrected(answered.id, answered.answers, others, remarks)

    from curate.truth.importing.merging import decide

    problems: list[Problem] = []
    ignored: dict[str, None] = {}
    notes: dict[str, str] = {}
    wanted = list(wanted_in(store, path, columns, encoding, sheet, problems, ignored, notes))
    if ignored and not wanted and not problems:
        raise CurateError(f"{path} has no column that names a field of the store. It has: {', '.join(ignored)}.")
    base_version = store.stamp_reader()
    first: dict[tuple[str, str, str], _Wanted] = {}

    def write(change: ChangeSet, row: _Wanted) -> None:
        earlier = first.setdefault(row[1:4], row)
        new, other = (
            country_fact(r.value, change.aliases) if r.field == "country" else Fact(r.value) for r in (row, earlier)
        )
        if other.content != new.content:
            raise CurateError(f"{earlier.where} gives {row.id} another {row.field}")
        old = change.current(row.id, row.field, row.region)
        if new.content == old.content:
            return
        if row.given is not None and old.source == "person" and row.given not in (old.shown.strip(), old.typed):
            raise CurateError(f"the {row.field} of {row.id} has since been corrected to {old.shown!r}. Delete the row")
        base = base_version(row.stamp)
        outcome = "taken" if base is None else decide(change.history(row.id, row.field, row.region), new, base)
        if outcome == "clash":
            raise CurateError(
                f"the {row.field} of {row.id} is {old.shown!r} in the store: it was corrected since the export. "
                "`curate import` takes the other edits and lists such conflicts"
            )
        if outcome == "taken":
            change.set(row.id, row.field, row.value, row.region)

    with store.change(why or f"apply {Path(path).name}", who=who) as change:
        for batch in batched(wanted, ITEMS_PER_LOAD):
            change.load(row.id for row in batch)
            for row in batch:
                try:
                    write(change, row)
                except CurateError as error:
                    problems.append(Problem(row.where, str(error)))
        if problems:
            raise BadRows(list(dict.fromkeys(problems)), "Nothing was changed.")
    return Corrected(change.id, change.cells, list(ignored), notes)


def exclude(store: Store, ids: Iterable[str], why: str, *, who: str | None = None) -> Corrected:
    """Leave items out of audits, splits, training, scoring and export, without erasing them.

    `ITEM#REGION` marks that region as one to ignore, with all that is inside it.
    """
    return _set_excluded(store, ids, True, why, who)


def restore(store: Store, ids: Iterable[str], why: str = "", *, who: str | None = None) -> Corrected:
    """Bring excluded items, or regions, back."""
    return _set_excluded(store, ids, False, why, who)


def _set_excluded(store: Store, names: Iterable[str], excluded: bool, why: str, who: str | None) -> Corrected:
    is_item = store.item_test()
    wanted: dict[str, set[str]] = {}
    for item_id, region in (split_name(name, is_item) for name in several(names)):
        wanted.setdefault(item_id, set()).add(region)
    number = 0
    with store.change(": ".join(filter(None, ["exclude" if excluded else "restore", why])), who=who) as change:
        for item_id in loaded(change, wanted):
            if "" in wanted[item_id]:
                number += change.exclude(item_id, why) if excluded else change.restore(item_id)
            if regions := wanted[item_id] - {""}:
                number += _set_ignored(change, item_id, regions, excluded)
    return Corrected(change.id, number)


def _set_ignored(change: ChangeSet, item_id: str, named: set[str], ignored: bool) -> int:
    """Returns how many of the named regions change."""
    regions, inside, changed = change.regions(item_id), set(named), set()
    if unknown := named - {region.id for region in regions}:
        raise CurateError(f"There is no region {min(unknown)!r} in {item_id}. `curate show` lists an item's regions.")
    for region in regions:
        if region.id in inside or region.parent in inside:
            inside.add(region.id)
            region.attributes.pop("ignore", None)
            region.attributes |= {"ignore": True} if ignored else {}
            if change.put(item_id, (region.id, "shape"), Fact(shape_of(region))):
                changed.add(region.id)
    if ignored and changed:
        mark_mended(change, (f.number for f in open_findings(change.connection, [item_id]) if f.region in changed))
    return len(changed & named)


def rename(
    store: Store, kind: str, names: Iterable[str], new: str, *, why: str = "", who: str | None = None
) -> Corrected:
    """Rename or merge groups, such as writers.

    With the kind `annotator`, it is their answers that get the name.
    """
    names, kind = several(names), kind.lower()
    if kind == "annotator" and kind not in store.fields("group"):
        with store.change(why or f"rename annotator {', '.join(names)} to {new}", who=who) as change:
            moved = move_answers(change, names, new)
        return Corrected(change.id, moved)
    if kind not in store.fields("group"):
        raise CurateError(
            f"There are no groups of the kind {kind!r}. Kinds: {', '.join(store.fields('group')) or 'none'}."
        )
    known = store.tally(kind)
    if absent := [name for name in names if name not in known]:
        raise CurateError(f"There is no {kind} {absent[0]!r}.")
    if not new.strip():
        raise CurateError(f"The {kind} needs a new name.")
    members = [item for item, name in store.rows(["id", kind], excluded=True) if name in names]
    with store.change(why or f"rename {kind} {', '.join(names)} to {new}", who=who) as change:
        # Splits look for this, so that a later file's old name still joins the renamed group.
        change.details["renamed"] = kind
        for item_id in loaded(change, members):
            change.set(item_id, kind, new)
    return Corrected(change.id, change.cells)


def loaded(change: ChangeSet, ids: Iterable[str]) -> Iterator[str]:
    """The ids, each fetched into the change set by the time that it comes."""
    for batch in batched(several(ids), ITEMS_PER_LOAD):
        change.load(batch)
        yield from batch


def wanted_in(
    store: Store,
    path: str | Path,
    columns: Mapping[str, str] | None,
    encoding: str | None,
    sheet: str | None,
    problems: list[Problem],
    ignored: dict[str, None],
    notes: dict[str, str],
) -> Iterator[_Wanted]:
    from curate.formats import Source
    from curate.formats.table import read_table
    from curate.truth.importing.resaving import Resaving

    table = read_table(path, encoding=encoding, sheet=sheet, columns=columns)
    at = {heading.lower(): column for column, heading in enumerate(table.header)}
    if {"id", "field", "suggested", "kind"} <= at.keys():
        resaving = Resaving(store, Source(table.path, "table", [table.path], encoding=encoding))
        rows = ((table.where(number), {name: cells[column] for name, column in at.items()}) for number, cells in table)
        yield from _suggested(store, rows, resaving, not table.all_text)
        notes |= table.notes
        return

    file = ItemRecords(store, path, columns, encoding, sheet)
    settable = {name.casefold(): name for name in (*TRUTH_FIELDS, "writer", "source", *store.fields())}
    for item_id, record in file:
        kept = {kept_name(heading): value for heading, value in record.extra.items()}
        for name, value in (kept | record.groups | record.fields).items():
            if name.casefold() in settable:
                yield _Wanted(record.where, item_id, "", settable[name.casefold()], value, record.stamp)
            else:
                ignored[name.removesuffix("_column")] = None
        for line in record.regions or ():
            if line.text is not None:
                yield _Wanted(record.where, item_id, line.id, "text", line.text, record.stamp)
    problems += file.problems
    notes |= file.notes


def _suggested(
    store: Store, rows: Iterable[tuple[str, dict[str, str]]], resaving: "Resaving", converts: bool
) -> Iterator[_Wanted]:
    """The rows of a list of findings. The store knows what each said before a spreadsheet saved it."""
    for batch in batched((pair for pair in rows if pair[1]["suggested"] and pair[1]["field"]), ITEMS_PER_LOAD):
        ids = [resaving.item(row["id"]) for _, row in batch]
        findings: dict[tuple[str, str, str], list[Finding]] = {}
        with store.read() as connection:
            for finding in open_findings(connection, ids):
                findings.setdefault(finding.cell, []).append(finding)
        for item_id, (where, row) in zip(ids, batch, strict=True):
            cell, value, given = (item_id, row.get("region", ""), row["field"]), row["suggested"], row.get("given")
            for finding in findings.get(cell, ()):
                value = resaving.original(finding.suggested, value, converts)
                given = given and resaving.original(finding.given, given, converts)
            yield _Wanted(where, *cell, value, given=given)

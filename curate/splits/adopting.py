"""Adopting a split that was made elsewhere, so that it can be checked, used or cleaned."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from curate.core import zips
from curate.core.errors import BadRows, CheckFailed, CurateError, Problem, as_sentences
from curate.core.text import some
from curate.formats import inputs
from curate.formats.locate import files_under, is_image_name
from curate.formats.table import SUFFIXES, Table, read_table
from curate.splits.catalog import LEFT_OUT, TEST, TRAIN, Split, check_new_name, create
from curate.splits.grouping import STYLE, groups_and_style
from curate.splits.naming import MAX_PARTS, fold_number, part_name
from curate.splits.spellings import plain
from curate.splits.strata import default_strata
from curate.splits.summary import Summary, summarize, survey
from curate.store import Store
from curate.store.views import imported_views

PART_HEADINGS = ("part", "split", "set", "subset", "partition", "fold")

Mention = tuple[str, str, str]
"""Where it stands, an item's id or file, and a part."""


def import_split(
    store: Store,
    name: str,
    source: str | Path | Mapping[str, str | Path],
    *,
    by: str | Sequence[str] | None = None,
    skip_unknown: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Summary:
    """Import a table of `id` (or `file`) and `part`, or a list of files or ids for each part.

    A split that leaks is adopted too, so that it can be audited, but nothing trains or is scored on it.
    """
    notes: list[str] = []

    def read(path: Path, expect: Sequence[str] = ()) -> Table:
        table = read_table(path, encoding=encoding, sheet=sheet, expect=expect)
        notes.extend(as_sentences({f"{what}, in {path.name}": cells for what, cells in table.notes.items()}))
        return table

    if isinstance(source, Mapping):
        mentions = [m for part, path in source.items() for m in _listed(Path(path), part, encoding, read)]
        origin = ", ".join(Path(path).name for path in source.values())
    else:
        mentions, origin = list(_tabled(read(Path(source), PART_HEADINGS))), Path(source).name
    return replace(adopt_split(store, name, mentions, by=by, skip_unknown=skip_unknown, origin=origin), notes=notes)


def adopt_split(
    store: Store,
    name: str,
    parts: Mapping[str, str] | Iterable[Mention],
    *,
    by: str | Sequence[str] | None = None,
    skip_unknown: bool = False,
    origin: str = "Python",
) -> Summary:
    """Adopt a part for each id. Parts that are numbers, or `fold1` and so on, are folds; `train` then trains in all."""
    check_new_name(store, name)
    groups, style = (None, False) if by is None else groups_and_style(store, by)
    mentions = [(origin, item, part) for item, part in parts.items()] if isinstance(parts, Mapping) else parts
    chosen = _resolve(store, mentions, skip_unknown)
    counts = Counter(chosen.values())
    if not 2 <= len(counts) <= MAX_PARTS:
        found = f"{len(counts):,}: {some(sorted(counts))}" if counts else "none for any item of the store"
        raise CurateError(f"{origin}: a split has from 2 to {MAX_PARTS} parts, and this gives {found}.")
    numbered = sorted((part for part in counts if fold_number(part) is not None), key=lambda p: fold_number(p) or 0)
    if len(numbered) > 1 and (others := sorted(counts.keys() - {*numbered, TRAIN})):
        raise CurateError(
            f"{origin} has both folds and named parts ({some(others)}), and a split has one or the other. "
            "Leave those cells empty, or name the folds train and val."
        )
    if folds := len(numbered) > 1:
        names = [*numbered, TRAIN]
        shares = {f"fold{n}": counts[part] / (len(chosen) - counts[TRAIN]) for n, part in enumerate(numbered, 1)}
    else:
        names = sorted(counts, key=lambda part: (part != TRAIN, part == TEST, part))
        shares = {part: counts[part] / len(chosen) for part in names}
    split = Split(name, shares, groups, folds, default_strata(store), origin=origin)
    if style:
        split = replace(split, style=True, ungrouped=STYLE, by_default=True)
    units = survey(store, split)
    places = {part: place for place, part in enumerate(names)}
    part = np.array([places.get(chosen.get(item, ""), LEFT_OUT) for item in units.ids], int)
    return summarize(store, create(store, split, units, part), units, part)


def _resolve(store: Store, mentions: Iterable[Mention], skip_unknown: bool) -> dict[str, str]:
    find = _finder(store)
    chosen: dict[str, Mention] = {}
    unknown, ambiguous, twice = [], [], []
    part_of = cache(_part)
    for where, typed, typed_part in mentions:
        if not (part := part_of(typed_part)):
            continue
        items = find(typed)
        if items is None:
            ambiguous.append(Problem(where, f"{typed!r} could be any of several items. Give its id or its whole path"))
        elif not items:
            unknown.append(Problem(where, f"no item has the id or file {typed!r}"))
        for item in items or ():
            earlier, first_name, other = chosen.setdefault(item, (where, typed, part))
            if other != part:
                via = f" (as {first_name} and as {typed})" if first_name != typed else ""
                twice.append(f"{where}: {item} is in {part}, and in {other} at {earlier}{via}")
    if ambiguous or (unknown and not skip_unknown):
        advice = "Nothing was imported." + " `skip_unknown=True` skips the rows that are not in the store." * bool(
            unknown
        )
        raise BadRows(ambiguous + ([] if skip_unknown else unknown), advice)
    if twice:
        ending = f"This split leaks: {len(twice):,} of its rows put an item, or a view of it, in a second part."
        raise CheckFailed("\n".join([*twice[:20], f"{ending} An item has one part, so nothing was imported."]))
    return {item: part for item, (_, _, part) in chosen.items()}


def _part(typed: str) -> str:
    """Empty for `N/A` and its like. A fold has one name, however its number is written."""
    name = part_name(str(typed)) if plain(str(typed)) else ""
    return name if (number := fold_number(name)) is None else f"fold{number}"


def _finder(store: Store) -> Callable[[str], list[str] | None]:
    """For a name, its item or its file's pages, or None if it is ambiguous. A view stands for its original."""
    from curate.truth.item_names import ItemNames

    items, ids = ItemNames.of(store), dict(store.rows(["key", "id"], excluded=True))
    originals = {name: ids[parent] for parent, _, name in imported_views(store) if parent in ids}
    names = ItemNames((dict.fromkeys(originals) | items.files).items())

    def find(typed: str) -> list[str] | None:
        if found := names.closest(typed):
            is_one = len({names.files[item] for item in found}) == 1
        else:
            is_one = len(found := items.with_id(typed)) < 2
        return [originals.get(item, item) for item in found] if is_one else None

    return find


def _tabled(table: Table) -> Iterator[Mention]:
    item, part = table.column("id", "file"), table.column(*PART_HEADINGS)
    if item is None or part is None:
        raise CurateError(
            f"{table.path} needs a column `id` (or `file`) and a column `part`; it has {some(table.header, 10)}. "
            "For a list of files for each part, write train=FILE test=FILE."
        )
    return ((table.where(number), cells[item], cells[part]) for number, cells in table)


def _listed(path: Path, part: str, encoding: str | None, read: Callable[[Path], Table]) -> Iterator[Mention]:
    """A folder's images, a table's ids, or a name on each line. What follows a tab, such as a label, is ignored."""
    if zips.is_folder(path):
        yield from ((str(path), file, part) for file in files_under(path) if is_image_name(file))
        return
    if path.suffix.lower() in SUFFIXES:
        table = read(path)
        if (column := table.column("id", "file")) is not None:
            yield from ((table.where(number), cells[column], part) for number, cells in table)
            return
        if table.header_row:
            yield table.where(table.header_row), table.header[0], part
        yield from ((table.where(number), cells[0], part) for number, cells in table)
        return
    with inputs.blaming(path):
        for number, line in inputs.lines(path, encoding):
            name = line.strip().partition("\t")[0].strip()
            # `a.png its label`, as many trainers' lists have it.
            first = name.partition(" ")[0]
            yield f"{path}, line {number}", first if is_image_name(first) else name, part

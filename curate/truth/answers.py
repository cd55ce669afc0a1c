"""Keeping a file as one annotator's answers."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from curate.core.errors import BadRows, CurateError, Problem
from curate.core.records import TRUTH_FIELDS, Record, lines_of
from curate.parallel import batched
from curate.store import ChangeSet, Store
from curate.store.answering import tidy_name
from curate.store.cells import fact_at
from curate.truth.item_records import ItemRecords

ITEMS_PER_LOAD = 500


def apply_answers(
    store: Store,
    path: str | Path,
    annotator: str,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    why: str = "",
    who: str | None = None,
) -> tuple[ChangeSet, list[str], dict[str, str]]:
    """The finished change set, the columns that hold no answers, and notes. All bad rows are raised at once."""
    annotator = tidy_name(annotator)
    file = ItemRecords(store, path, columns, encoding, sheet)
    rows = list(file)
    if names := sorted({answer.annotator for _, record in rows for answer in record.answers}):
        raise CurateError(
            f"{path} has several annotators' work ({', '.join(names[:5])}). `curate import` keeps each one's answers."
        )
    ignored = list(dict.fromkeys(name for _, record in rows for name in record.extra))
    version_of = store.stamp_reader()
    first: dict[tuple[str, str, str], tuple[str, str | None]] = {}
    unplaced: list[str] = []
    as_exported = 0
    with store.change(why or f"answers by {annotator} in {Path(path).absolute().name}", "file", who) as change:
        for batch in batched(rows, ITEMS_PER_LOAD):
            change.load(item_id for item_id, _ in batch)
            for item_id, record in batch:
                try:
                    for region, field, value in _answers_in(change, item_id, record, unplaced):
                        stored = change.answer(item_id, field, value, region, annotator=annotator)
                        where, earlier = first.setdefault((item_id, region, field), (record.where, stored))
                        if earlier != stored:
                            raise CurateError(f"{where} gives {item_id} another {field}")
                        if stored is not None and (base := version_of(record.stamp)) is not None:
                            as_exported += fact_at(change.history(item_id, field, region), base).value == stored
                except CurateError as error:
                    file.problems.append(Problem(record.where, str(error)))
        if file.problems:
            raise BadRows(list(dict.fromkeys(file.problems)), "Nothing was changed.")
        if not first:
            others = f" Its other columns are: {', '.join(ignored)}. `columns=` says which is which." if ignored else ""
            raise CurateError(f"{path} has no country, label or text for an item of the store.{others}")
    notes = dict(file.notes)
    if unplaced:
        notes["texts not kept, since the store has no region in their place"] = (
            f"{len(unplaced):,}, as in {unplaced[0]}"
        )
    if as_exported:
        notes["values that are as they were exported, which count as answers too"] = f"{as_exported:,}"
    return change, ignored, notes


def _answers_in(change: ChangeSet, item_id: str, record: Record, unplaced: list[str]) -> Iterator[tuple[str, str, str]]:
    """The region, field and value of each. A table names its regions, and other formats outline them."""
    from curate.formats.region_matching import matched_ids

    yield from (("", name, value) for name, value in record.fields.items() if name in TRUTH_FIELDS)
    regions = record.regions or []
    if all(region.attributes.get("partial") for region in regions):
        yield from ((region.id, "text", region.text) for region in regions if region.text is not None)
        return
    lines = lines_of(regions)
    ids = matched_ids([region for region, _ in lines], change.regions(item_id))
    unplaced += [item_id] * (len(lines) - len(ids))
    yield from ((ids[region.id], "text", text) for region, text in lines if region.id in ids)

"""Keeping the answers of a file that holds several annotators' work."""

from collections.abc import Sequence

from curate.core.errors import CurateError
from curate.core.records import FileAnswer
from curate.formats.region_matching import matched_ids
from curate.store import ChangeSet
from curate.store.answering import AnswerKind
from curate.store.cells import Fact
from curate.store.encoding import regions_from
from curate.truth.importing.entries import Entry


def keep_answers(change: ChangeSet, entries: Sequence[Entry]) -> int:
    """Once the entries are merged. Returns how many answers were of no use, such as a country that names none."""
    answered, unused = [entry for entry in entries if entry.answers], 0
    change.load(entry.id for entry in answered)
    for entry in answered:
        # A merge gives regions the ids that the store has for them.
        regions = regions_from({cell: Fact(value) for cell, value in entry.cells.items()}) or []
        ids = {"": ""} | matched_ids(regions, change.regions(entry.id))
        for annotator, region, field, value, is_truth in map(FileAnswer._make, entry.answers):
            try:
                kind: AnswerKind = "review" if is_truth else "file"
                change.answer(entry.id, field, value, ids[region], annotator=annotator, kind=kind)
            except (CurateError, KeyError):
                unused += 1
    return unused

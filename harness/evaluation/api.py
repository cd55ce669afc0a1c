"""What can be done with runs that are already kept, in a store or with a pack."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from curate.core.errors import CheckFailed, CurateError
from curate.core.extras import optional
from curate.core.files import as_private_as
from curate.store import Store
from harness.evaluation.diagnosis.failing import failed
from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.diagnosis.side_by_side import SideBySide, side_by_side
from harness.evaluation.diagnosis.summary import summarize
from harness.evaluation.gate.comparison import Comparison, Comparisons, compare_runs
from harness.evaluation.gate.settings import Gate, is_filter, slices_of
from harness.evaluation.metrics.scoring import Scoring, score_today, score_together, shared_items
from harness.evaluation.runs import catalog
from harness.evaluation.runs.data import Archive, Run, RunInfo, Truth
from harness.evaluation.runs.packs import Pack, freeze
from harness.evaluation.runs.stored import StoreArchive, archive_of

if TYPE_CHECKING:
    import pandas as pd

FAILURE_COLUMNS = ["id", "region", "field", "category", "detail", "true", "predicted", "confidence", "doubt"]


def list_runs(source: Store | Pack) -> list[RunInfo]:
    """The runs, oldest first."""
    return source.runs() if isinstance(source, Pack) else catalog.list_runs(source)


@overload
def report(  # type: ignore[overload-overlap]
    source: Store | Pack, name: str, out: str | Path | None = None, *, redact: bool = False
) -> Scores: ...
@overload
def report(
    source: Store | Pack, name: Sequence[str], out: str | Path | None = None, *, redact: bool = False
) -> SideBySide: ...
def report(
    source: Store | Pack, name: str | Sequence[str], out: str | Path | None = None, *, redact: bool = False
) -> Scores | SideBySide:
    """Score a run, or a list of runs, against the current truth. `out` is an HTML file to write.

    Given a list of names, it sets those runs side by side, on the items that they all share.
    """
    archive, store = archive_of(source), source if isinstance(source, Store) else None
    if not isinstance(name, str):
        result = _side_by_side(archive, name, redact)
        if out:
            from harness.evaluation.reporting.html import write_side_by_side

            with as_private_as(source.path):
                write_side_by_side(out, result, store, redact=redact)
        return result
    run, scoring = _scored(archive, name)
    scores = _summary(archive, run, scoring, redact)
    if out:
        from harness.evaluation.reporting.html import write_report

        with as_private_as(source.path):
            write_report(out, scores, scoring, store, redact=redact)
    return scores


def headlines(source: Store | Pack, name: str) -> dict[str, float | None]:
    """Just the main rates of a run against today's truth, which is much quicker than `report`."""
    archive = archive_of(source)
    run = archive.run(name, stages=False)
    try:
        scoring = score_today(archive, run)
    except CheckFailed:
        return {}
    return scoring.headlines


def failures(source: Store | Pack, name: str | Sequence[str], *, redact: bool = False) -> pd.DataFrame:
    """A row for each wrong country, wrong label, failed word and spurious word of a run, or a list of runs.

    Given a list of names, it has every failure of each of those runs, with the run's name in the column `run`.
    """
    pandas = optional("pandas", "A DataFrame")
    columns, rows = failure_table(source, name, redact=redact)
    return pandas.DataFrame(rows, columns=columns)


def failure_table(
    source: Store | Pack, name: str | Sequence[str], *, redact: bool = False
) -> tuple[list[str], list[list[Any]]]:
    """The columns and rows of `failures`, without pandas."""
    columns = ["run"] * (not isinstance(name, str)) + FAILURE_COLUMNS
    rows = []
    for run in _distinct([name] if isinstance(name, str) else name):
        for failure in failed(_scored(archive_of(source), run)[1]):
            row: dict[str, Any] = {"run": run} | {column: getattr(failure, column) for column in FAILURE_COLUMNS}
            if redact:
                row["doubt"] = row["doubt"] is not None
                row |= {"true": "", "predicted": ""} if failure.field == "text" else {}
            rows.append([row[column] for column in columns])
    return columns, rows


@overload
def compare(  # type: ignore[overload-overlap]
    source: Store | Pack, base: str, new: str, gate: Gate | None = None, *, where: str = "", redact: bool = False
) -> Comparison: ...
@overload
def compare(
    source: Store | Pack,
    base: str,
    new: Sequence[str],
    gate: Gate | None = None,
    *,
    where: str = "",
    redact: bool = False,
) -> Comparisons: ...
def compare(
    source: Store | Pack,
    base: str,
    new: str | Sequence[str],
    gate: Gate | None = None,
    *,
    where: str = "",
    redact: bool = False,
) -> Comparison | Comparisons:
    """Test `new` against `base` on their shared items. The result's `failed` says whether CI should stop.

    Given a list for `new`, it checks each against the baseline, and the gate's level covers them all together.
    """
    archive = archive_of(source)
    first = archive.run(base, stages=False)
    others = [archive.run(name, stages=False) for name in _distinct([new] if isinstance(new, str) else new)]
    result = compare_runs(archive, first, others, gate or Gate(), where=where, redact=redact)
    return result.comparisons[0] if isinstance(new, str) else result


def write_pack(store: Store, base: str, out: str | Path, *, slices: Sequence[str] = (), redact: bool = False) -> Truth:
    """Save a run and its current truth as a pack. `slices` names the filters that it can be sliced by."""
    archive = StoreArchive(store)
    run = archive.run(base)
    filters = list(filter(is_filter, slices))
    list(slices_of([name for name in slices if name not in filters], archive.truth(run.info, run.ids[:1]), archive))
    with as_private_as(store.path):
        return freeze(archive, run, out, filters, redact)


def _distinct(names: Sequence[str]) -> list[str]:
    if not (distinct := list(dict.fromkeys(names))):
        raise CurateError("The list of runs is empty.")
    return distinct


def _scored(archive: Archive, name: str) -> tuple[Run, Scoring]:
    run = archive.run(name)
    return run, _scorable(run, score_today(archive, run))


def _scorable(run: Run, scoring: Scoring) -> Scoring:
    if not scoring.fields:
        name = run.info.name
        raise CurateError(f"Today's truth has nothing to score {name} against: its items are excluded or unlabelled.")
    return scoring


def _summary(archive: Archive, run: Run, scoring: Scoring, redact: bool) -> Scores:
    scores = summarize(scoring, run, archive.training(run.info, scoring.truth.normalization), redact=redact)
    if run.info.details.get("final"):
        scores.final_uses = archive.final_uses(run.info.split)
    return scores


def _side_by_side(archive: Archive, names: Sequence[str], redact: bool) -> SideBySide:
    runs = [archive.run(name, stages=False) for name in _distinct(names)]
    truth, left_out = shared_items(archive, runs)
    scorings = list(map(_scorable, runs, score_together(truth, runs)))
    scores = [_summary(archive, run, scoring, redact) for run, scoring in zip(runs, scorings, strict=True)]
    result = side_by_side(scores, scorings, redact=redact)
    result.notes[:0] = left_out
    return result

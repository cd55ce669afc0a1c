"""What can be done with runs that are already kept, in a store or with a pack."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from curate.core.errors import CheckFailed, CurateError
from curate.core.files import as_private_as
from curate.store import Store
from harness.evaluation.diagnosis.failing import failed
from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.diagnosis.summary import summarize
from harness.evaluation.gate.comparison import Comparison, compare_runs
from harness.evaluation.gate.settings import Gate, slices_of
from harness.evaluation.metrics.scoring import Scoring, score_today
from harness.evaluation.runs import catalog
from harness.evaluation.runs.data import Archive, Run, RunInfo, Truth
from harness.evaluation.runs.packs import Pack, freeze
from harness.evaluation.runs.stored import StoreArchive, archive_of

if TYPE_CHECKING:
    import pandas as pd


def list_runs(source: Store | Pack) -> list[RunInfo]:
    """The runs, oldest first."""
    return source.runs() if isinstance(source, Pack) else catalog.list_runs(source)


def report(source: Store | Pack, name: str, out: str | Path | None = None, *, redact: bool = False) -> Scores:
    """A run's scores against today's truth. With `out`, also as one HTML file with the failing images."""
    archive = archive_of(source)
    run, scoring = _scored(archive, name)
    scores = summarize(scoring, run, archive.training(run.info, scoring.truth.normalization), redact=redact)
    if run.info.details.get("final"):
        scores.final_uses = archive.final_uses(run.info.split)
    if out:
        from harness.evaluation.reporting.html import write_report

        with as_private_as(source.path):
            write_report(out, scores, scoring, source if isinstance(source, Store) else None, redact=redact)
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


def failures(source: Store | Pack, name: str, *, redact: bool = False) -> pd.DataFrame:
    """A row for each wrong country, wrong label, failed word and spurious word."""
    import pandas as pd

    found = failed(_scored(archive_of(source), name)[1])
    columns = ["id", "region", "field", "category", "detail", "true", "predicted", "confidence", "doubt"]
    frame = pd.DataFrame([[getattr(row, name) for name in columns] for row in found], columns=columns)
    if redact:
        frame.loc[frame.field == "text", ["true", "predicted"]] = ""
        frame["doubt"] = frame.doubt.notna()
    return frame


def compare(
    source: Store | Pack, base: str, new: str, gate: Gate | None = None, *, where: str = "", redact: bool = False
) -> Comparison:
    """Both runs on the items that they share, against today's truth. `failed` says whether CI should stop."""
    archive = archive_of(source)
    first, second = archive.run(base, stages=False), archive.run(new, stages=False)
    return compare_runs(archive, first, second, gate or Gate(), where=where, redact=redact)


def write_pack(store: Store, base: str, out: str | Path, *, slices: Sequence[str] = (), redact: bool = False) -> Truth:
    """Freeze a run as the baseline, with today's truth of its items and the members of any filters among `slices`."""
    archive = StoreArchive(store)
    run = archive.run(base)
    filters = [name for name in slices if "=" in name or "~" in name]
    list(slices_of([name for name in slices if name not in filters], archive.truth(run.info, run.ids[:1]), archive))
    with as_private_as(store.path):
        return freeze(archive, run, out, filters, redact)


def _scored(archive: Archive, name: str) -> tuple[Run, Scoring]:
    run = archive.run(name)
    scoring = score_today(archive, run)
    if not scoring.fields:
        raise CurateError(f"Today's truth has nothing to score {name} against: its items are excluded or unlabelled.")
    return run, scoring

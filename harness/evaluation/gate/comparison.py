"""The regression gate: two runs on the same items, against the same truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from curate.core.errors import CurateError
from harness.evaluation.diagnosis.summary import unreviewed, unreviewed_notes
from harness.evaluation.gate.settings import Gate, slices_of
from harness.evaluation.gate.significance import Check, Trial, decide
from harness.evaluation.metrics.rates import METRICS, Metric
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.runs.data import Archive, Run, RunInfo, Truth
from harness.evaluation.runs.granularity import common_granularity

MAX_MOVED = 100


@dataclass(slots=True)
class Change:
    """An item that the two runs differ on. Texts are None when redacted."""

    id: str
    field: str
    truth: str | None
    base: str | None
    new: str | None
    errors: int = 0
    """How many more characters of a text the new run has wrong."""


@dataclass(frozen=True)
class Attribution:
    """The way from the baseline's figure, as it was when made, to the new run's today."""

    then: float
    from_truth: float
    from_model: float


@dataclass
class Comparison:
    base: RunInfo
    new: RunInfo
    truth_version: int
    items: int
    units: int
    normalization: str
    level: float
    verdict: Literal["pass", "regression", "too_few_units"]
    failed: bool
    """Whether CI should fail."""
    checks: list[Check]
    broken: list[Change] = field(default_factory=list)
    fixed: list[Change] = field(default_factory=list)
    worse: list[Change] = field(default_factory=list)
    """Texts that are wrong in both runs and lost the most. On whole pages these say more than `broken`."""
    better: list[Change] = field(default_factory=list)
    corrected_items: int = 0
    attribution: dict[str, Attribution] = field(default_factory=dict)
    unreviewed: dict[str, int] = field(default_factory=dict)
    final_uses: int | None = None
    notes: list[str] = field(default_factory=list)


def compare_runs(
    archive: Archive, base: Run, new: Run, gate: Gate, *, where: str = "", redact: bool = False
) -> Comparison:
    shared = _shared(archive, base, new, where)
    ids = archive.unseen([base.info, new.info], shared)
    truth = archive.truth(base.info, ids)
    before, after = _scorings(truth, base, new)
    metrics = _gated(before, gate)
    units = np.asarray(truth.units)
    lacking = _answered(before, base) - _answered(after, new)
    trials = []
    for name, rows in {"": np.arange(len(units)), **dict(slices_of(gate.slices, truth, archive))}.items():
        for metric in metrics:
            first, second = before.tally(metric.name)[rows], after.tally(metric.name)[rows]
            if first.whole.any() or second.whole.any():
                trials.append(Trial(metric, name, first, second, units[rows], gate.tolerance(metric.name)))
                check = trials[-1].check
                check.floor = None if name else gate.floors.get(metric.name)
                if not name and metric.field in lacking:
                    check.verdict, check.reason = "missing", f"{new.info.name} predicts no {metric.field}"
    if not trials:
        raise CurateError(f"The truth has nothing to score {base.info.name} and {new.info.name} against.")
    checks = decide(trials, gate.level)

    regressed = any(check.failed for check in checks)
    too_few = any(check.verdict == "too_few_units" and not check.slice for check in checks)
    result = Comparison(
        base.info,
        new.info,
        truth.version,
        len(truth.ids),
        len(np.unique(units)),
        str(truth.normalization),
        gate.level,
        "regression" if regressed else "too_few_units" if too_few else "pass",
        regressed or (too_few and gate.fail_on_too_few is not False),
        checks,
        unreviewed=unreviewed(truth, before.fields),
    )
    for name in before.fields:
        if name != "regions":
            _add_changes(result, before, after, name, hide=redact and name == "text")
    _attribute(result, archive, base, ids, before)
    if base.info.details.get("final") or new.info.details.get("final"):
        result.final_uses = archive.final_uses(base.info.split)
    result.notes = _notes(result, base, new, truth, gate, where)
    if gone := len(shared) - len(truth.ids):
        result.notes.append(f"Items left out, as excluded or joined to a model's training data since: {gone:,}.")
    return result


def _shared(archive: Archive, base: Run, new: Run, where: str) -> list[str]:
    wanted = set(new.ids).intersection(archive.matching(where)) if where else set(new.ids)
    if ids := [item for item in base.ids if item in wanted]:
        return ids
    those = f" that pass the filter {where!r}" if where else ""
    raise CurateError(f"The runs {base.info.name} and {new.info.name} share no items{those}. Score both on one part.")


def _scorings(truth: Truth, base: Run, new: Run) -> tuple[Scoring, Scoring]:
    """Both on what the baseline predicts, so that a run cannot pass by ceasing to answer."""
    before, after = (Scoring(truth, run.readings, base.info.predicts) for run in (base, new))
    if "regions" in before.fields:
        before.granularity = after.granularity = common_granularity(*before.granularities, after.granularities[1])
    return before, after


def _answered(scoring: Scoring, run: Run) -> set[str]:
    """The scored fields that the run gives for at least one item."""
    return {
        name
        for name in set(scoring.fields).intersection(run.info.predicts)
        if (scoring.granularities[1] if name == "regions" else any(scoring.values(name)[1]))
    }


def _gated(scoring: Scoring, gate: Gate) -> list[Metric]:
    available = [metric.name for metric in scoring.metrics]
    if absent := [name for name in (*gate.metrics, *gate.floors) if name not in available]:
        raise CurateError(f"{absent[0]} cannot be scored on these runs. They have: {', '.join(available) or 'none'}.")
    named = {*gate.metrics, *gate.tolerances, *gate.floors}
    return [metric for metric in scoring.metrics if metric.name in named or (metric.headline and not gate.metrics)]


def _add_changes(result: Comparison, before: Scoring, after: Scoring, name: str, hide: bool) -> None:
    (true, old), new = before.values(name), after.values(name)[1]
    was, now = before.right(name).part, after.right(name).part
    errors = after.tally("cer").part - before.tally("cer").part if name == "text" else np.zeros_like(was)
    ids = before.truth.ids

    def listed(chosen: np.ndarray, limit: int | None = None) -> list[Change]:
        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(-np.abs(errors[rows]), kind="stable")][:limit]
        return [
            Change(ids[row], name, None, None, None, more)
            if hide
            else Change(ids[row], name, true[row], old[row], new[row], more)
            for row, more in zip(rows.tolist(), errors[rows].tolist(), strict=True)
        ]

    result.broken += listed(was > now)
    result.fixed += listed(was < now)
    result.worse += listed((was == now) & (errors > 0), MAX_MOVED)
    result.better += listed((was == now) & (errors < 0), MAX_MOVED)


def _attribute(result: Comparison, archive: Archive, base: Run, ids: Sequence[str], old: Scoring) -> None:
    """Only the corrected items are scored a second time, against what their truth was."""
    corrected, earlier = archive.corrected(base.info, ids)
    if earlier is None:
        return
    result.corrected_items = len(corrected)
    then = Scoring(earlier, base.readings, old.fields)
    if "regions" in old.fields:
        then.granularity = old.granularity
    rows = old.truth.rows(corrected)
    for check in result.checks:
        if not check.slice:
            today = old.tally(check.metric)
            part, whole = today.part.sum() - today.part[rows].sum(), today.whole.sum() - today.whole[rows].sum()
            if METRICS[check.metric].field in then.fields:
                part, whole = part + then.tally(check.metric).part.sum(), whole + then.tally(check.metric).whole.sum()
            if whole:
                rate = float(part / whole)
                result.attribution[check.metric] = Attribution(rate, check.base - rate, check.new - check.base)


def _notes(result: Comparison, base: Run, new: Run, truth: Truth, gate: Gate, where: str) -> list[str]:
    notes = []
    if not where and (apart := len(set(base.ids).symmetric_difference(new.ids))):
        notes.append(f"Items that only one of the runs was asked about are left out: {apart:,}.")
    known = truth.known()
    for run, other in ((base, new), (new, base)):
        if absent := sum(item not in run.readings for item in truth.ids):
            notes.append(f"Items with no prediction in {run.info.name} count as failures: {absent:,}.")
        if lacking := [name for name in other.info.predicts if name in known and name not in run.info.predicts]:
            notes.append(f"{run.info.name} predicts no {' or '.join(lacking)}, though {other.info.name} does.")
    if "text" in base.info.predicts and "text" not in known:
        notes.append("Text is not gated: the truth has none, or the pack is redacted.")
    tested = {check.slice for check in result.checks}
    notes += [f"The slice {name} holds no item to score." for name in gate.slices if "=" in name and name not in tested]
    return notes + unreviewed_notes(result.unreviewed)

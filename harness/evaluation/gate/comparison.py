"""The regression gate: a baseline and new runs on the same items, against the same truth."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from curate.core.errors import CurateError
from harness.evaluation.diagnosis.summary import unreviewed, unreviewed_notes
from harness.evaluation.gate.settings import Gate, is_filter, slices_of
from harness.evaluation.gate.significance import Check, Trial, decide
from harness.evaluation.metrics.rates import Metric
from harness.evaluation.metrics.scoring import Scoring, score_together, shared_items
from harness.evaluation.runs.data import Archive, Run, RunInfo, Truth

MAX_MOVED = 100
Outcome = Literal["regression", "too_few_units", "pass"]
"""The worst first."""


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
    """One new run against the baseline."""

    base: RunInfo
    new: RunInfo
    truth_version: int
    items: int
    units: int
    normalization: str
    level: float
    verdict: Outcome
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


@dataclass
class Comparisons:
    """Several new runs against one baseline, on the items that all of them share."""

    base: RunInfo
    verdict: Outcome
    """The worst of the runs'."""
    failed: bool
    rates: dict[str, dict[str, float]]
    """By gated metric and run name, the baseline included."""
    comparisons: list[Comparison]


def compare_runs(
    archive: Archive, base: Run, new: Sequence[Run], gate: Gate, *, where: str = "", redact: bool = False
) -> Comparisons:
    """All the runs' checks are one family of tests, so that more runs bring no more false alarms."""
    truth, left_out = shared_items(archive, [base, *new], where)
    # All on what the baseline predicts, so that a run cannot pass by ceasing to answer.
    before, *scorings = score_together(truth, [base, *new], base.info.predicts)
    slices = {"": np.arange(len(truth.ids)), **dict(slices_of(gate.slices, truth, archive))}
    trials = [_trials(base, before, run, after, gate, slices) for run, after in zip(new, scorings, strict=True)]
    decide([trial for own in trials for trial in own], gate.level)

    corrected, earlier = archive.corrected(base.info, truth.ids)
    then = _earlier_rates(base, before, _gated(before, gate), corrected, earlier) if earlier else {}
    results, rates = [], defaultdict[str, dict[str, float]](dict)
    for run, after, own in zip(new, scorings, trials, strict=True):
        results.append(result := _comparison(base, run, before, gate, [trial.check for trial in own]))
        for name in before.fields:
            if name != "regions":
                _add_changes(result, before, after, name, hide=redact and name == "text")
        result.corrected_items = len(corrected)
        for check in (check for check in result.checks if not check.slice):
            rates[check.metric] |= {base.info.name: check.base, run.info.name: check.new}
            if (rate := then.get(check.metric)) is not None:
                result.attribution[check.metric] = Attribution(rate, check.base - rate, check.new - check.base)
        if base.info.details.get("final") or run.info.details.get("final"):
            result.final_uses = archive.final_uses(base.info.split)
        result.notes = left_out + _notes(result, base, run, truth, gate)
    verdict = min((result.verdict for result in results), key=get_args(Outcome).index)
    return Comparisons(base.info, verdict, any(result.failed for result in results), dict(rates), results)


def _trials(
    base: Run, before: Scoring, new: Run, after: Scoring, gate: Gate, slices: Mapping[str, np.ndarray]
) -> list[Trial]:
    metrics, units = _gated(before, gate), np.asarray(before.truth.units)
    lacking = _answered(before, base) - _answered(after, new)
    trials = []
    for name, rows in slices.items():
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
    return trials


def _comparison(base: Run, new: Run, before: Scoring, gate: Gate, checks: list[Check]) -> Comparison:
    truth = before.truth
    regressed = any(check.failed for check in checks)
    too_few = any(check.verdict == "too_few_units" and not check.slice for check in checks)
    return Comparison(
        base.info,
        new.info,
        truth.version,
        len(truth.ids),
        len(set(truth.units)),
        str(truth.normalization),
        gate.level,
        "regression" if regressed else "too_few_units" if too_few else "pass",
        regressed or (too_few and gate.fail_on_too_few is not False),
        checks,
        unreviewed=unreviewed(truth, before.fields),
    )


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


def _earlier_rates(
    base: Run, today: Scoring, metrics: list[Metric], corrected: set[str], earlier: Truth
) -> dict[str, float]:
    """The baseline's rates when it was made. Only the corrected items are scored a second time."""
    then = Scoring(earlier, base.readings, today.fields)
    if "regions" in today.fields:
        then.granularity = today.granularity
    rows, rates = today.truth.rows(corrected), {}
    for metric in metrics:
        tally = today.tally(metric.name)
        part, whole = tally.part.sum() - tally.part[rows].sum(), tally.whole.sum() - tally.whole[rows].sum()
        if metric.field in then.fields:
            part, whole = part + then.tally(metric.name).part.sum(), whole + then.tally(metric.name).whole.sum()
        if whole:
            rates[metric.name] = float(part / whole)
    return rates


def _notes(result: Comparison, base: Run, new: Run, truth: Truth, gate: Gate) -> list[str]:
    notes = []
    known = truth.known()
    for run, other in ((base, new), (new, base)):
        if absent := sum(item not in run.readings for item in truth.ids):
            notes.append(f"Items with no prediction in {run.info.name} count as failures: {absent:,}.")
        if lacking := [name for name in other.info.predicts if name in known and name not in run.info.predicts]:
            notes.append(f"{run.info.name} predicts no {' or '.join(lacking)}, though {other.info.name} does.")
    if "text" in base.info.predicts and "text" not in known:
        notes.append("Text is not compared: the truth has none, or the pack is redacted.")
    tested = {check.slice for check in result.checks}
    notes += [
        f"The slice {name} holds no item to score." for name in filter(is_filter, gate.slices) if name not in tested
    ]
    return notes + unreviewed_notes(result.unreviewed)

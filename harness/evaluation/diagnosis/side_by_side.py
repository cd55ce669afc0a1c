"""Several runs on the same items: how they differ, and where. The gate gives the verdicts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.diagnosis.summary import unreviewed_notes
from harness.evaluation.metrics.breakdowns import PRIOR_ITEMS, shares
from harness.evaluation.metrics.rates import METRICS, Metric
from harness.evaluation.metrics.scoring import Scoring

MAX_GROUPS = 8
MAX_DISAGREEMENTS = 100


@dataclass(frozen=True)
class Difference:
    """A run's rate less the first run's, with its paired 95% interval."""

    change: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Group:
    """One writer, source or class, with each run's rate on it."""

    name: str
    items: int
    rates: dict[str, float | None]


@dataclass(frozen=True)
class Agreement:
    """How many items have one field right in every run that predicts it, in some, and in none."""

    right_in_all: int
    right_in_some: int
    right_in_none: int


@dataclass(frozen=True)
class Disagreement:
    """An item that some runs do better on than others. Texts are None when redacted."""

    id: str
    field: str
    truth: str | None
    answers: dict[str, str | None]
    right: list[str]


@dataclass
class SideBySide:
    """Several runs, scored on the items that they all share. Inner dictionaries are by run name."""

    runs: list[Scores]
    best: dict[str, list[str]] = field(default_factory=dict)
    """For each metric, the runs with the best value, which may lead by chance."""
    differences: dict[str, dict[str, Difference]] = field(default_factory=dict)
    groups: dict[str, list[Group]] = field(default_factory=dict)
    """For each kind of group or class, the values on which the runs differ most."""
    groups_by: str | None = None
    """The metric that `groups` gives."""
    agreement: dict[str, Agreement] = field(default_factory=dict)
    disagreements: list[Disagreement] = field(default_factory=list)
    """Up to 100 for each field."""
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [scores.run.name for scores in self.runs]

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"runs": [scores.to_json() for scores in self.runs]}


def side_by_side(scores: Sequence[Scores], scorings: Sequence[Scoring], *, redact: bool) -> SideBySide:
    """The scorings share one truth."""
    result = SideBySide(list(scores))
    for metric in METRICS.values():
        having = {name: own for name, own in zip(result.names, scorings, strict=True) if metric.field in own.fields}
        if len(having) < 2:
            continue
        _add_rates(result, metric, having)
        if metric.headline and not result.groups and (groups := _groups(metric, having)):
            result.groups, result.groups_by = groups, metric.name
        if metric.name in ("country_accuracy", "label_accuracy", "cer"):
            _add_items(result, metric, having, hide=redact and metric.field == "text")
    for own in scores:
        if own.without_prediction:
            result.notes.append(
                f"Items with no prediction in {own.run.name} count as failures: {own.without_prediction:,}."
            )
    result.notes += unreviewed_notes({name: count for own in scores for name, count in own.unreviewed.items()})
    return result


def _add_rates(result: SideBySide, metric: Metric, scorings: dict[str, Scoring]) -> None:
    tallies = {name: scoring.tally(metric.name) for name, scoring in scorings.items()}
    rates = {name: tally.rate for name, tally in tallies.items() if tally.rate is not None}
    least = min(map(metric.loss, rates.values()), default=0)
    result.best[metric.name] = [name for name, rate in rates.items() if metric.loss(rate) <= least + 1e-12]
    if (first := result.names[0]) in rates:
        resampler = scorings[first].resampler
        result.differences[metric.name] = {
            name: Difference(rate - rates[first], resampler.difference(tallies[first], tallies[name]))
            for name, rate in rates.items()
            if name != first
        }


def _groups(metric: Metric, scorings: dict[str, Scoring]) -> dict[str, list[Group]]:
    truth, found = next(iter(scorings.values())).truth, {}
    for kind in (*truth.groups, "country", "label"):
        rows, column = truth.memberships(kind)
        groups: dict[str, Group] = {}
        for run, scoring in scorings.items():
            for share in shares(scoring.tally(metric.name)[rows], column):
                group = groups.setdefault(share.name, Group(share.name, share.count, dict.fromkeys(scorings)))
                group.rates[run] = share.rate
        if ranked := sorted(filter(_spread, groups.values()), key=_spread, reverse=True):
            found[kind] = ranked[:MAX_GROUPS]
    return found


def _spread(group: Group) -> float:
    """Shrunk for small groups, so that one miss in one does not head the list."""
    rates = [rate for rate in group.rates.values() if rate is not None]
    return (max(rates) - min(rates)) * group.items / (group.items + PRIOR_ITEMS)


def _add_items(result: SideBySide, metric: Metric, scorings: dict[str, Scoring], hide: bool) -> None:
    first = next(iter(scorings.values()))
    right = np.array([scoring.right(metric.field).part for scoring in scorings.values()], bool)
    every, some, known = int(right.all(0).sum()), int(right.any(0).sum()), int(first.right(metric.field).whole.sum())
    result.agreement[metric.field] = Agreement(every, some - every, known - some)
    # For texts this is in characters, so pages that no run has wholly right are listed too.
    spread = np.ptp([scoring.tally(metric.name).part for scoring in scorings.values()], axis=0)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(spread))
    true = first.values(metric.field)[0]
    answers = {name: scoring.values(metric.field)[1] for name, scoring in scorings.items()}
    result.disagreements += [
        Disagreement(
            first.truth.ids[row],
            metric.field,
            None if hide else true[row],
            {name: None if hide else column[row] for name, column in answers.items()},
            [name for name, own in zip(scorings, right, strict=True) if own[row]],
        )
        for row in rows[np.argsort(-spread[rows], kind="stable")][:MAX_DISAGREEMENTS].tolist()
    ]

"""Where the losses are: failures by stage, the funnel, and what each oracle gains."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from harness.evaluation.metrics.rates import Metric
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.metrics.statistics import Tally
from harness.evaluation.metrics.words import CATEGORIES
from harness.evaluation.runs.data import Run

STAGES = {"detect": "detection", "segment": "segmentation", "recognize": "recognition", "order": "reading order"}
# Only whole pieces of mail have a layout.
ORACLES = {"layout": "layout", **STAGES}
COUNTRY_STAGES = {
    "wrong_block": "finding the destination block",
    "line_not_found": "finding the address lines",
    "name_not_located": "locating the country name",
    "name_misread": "reading the country name",
    "classifier_wrong": "the country classifier",
    "no_name": "routing pieces that name no country",
    "rejected": "the pieces that are rejected",
}
TRUE_CROPS = "detect+segment"


@dataclass(frozen=True)
class Funnel:
    """Each stage's success among the words that reached it, or None if none did. Their product is `end_to_end`."""

    detected: float | None
    segmented: float | None
    recognized: float | None
    ordered: float | None
    end_to_end: float | None


@dataclass(frozen=True)
class Gain:
    """What the truth brings in place of one stage. Gains are improvements, and may be negative."""

    stage: str
    unavailable: str = ""
    alone: float | None = None
    interval: tuple[float, float] | None = None
    cumulative: float | None = None
    """With the truth in place of the earlier stages too."""
    overlap: float | None = None
    """How much of `alone` the earlier stages had already brought. Negative where they unlock more."""


@dataclass(frozen=True)
class Ceiling:
    baseline: float
    gains: list[Gain]
    together: float
    """The gain with every oracle at once."""
    overlap: float


@dataclass(frozen=True)
class Crops:
    """The share of words read rightly from either kind of crop, among those that were found and cut in both."""

    words: int
    true: float
    detected: float


def word_failures(scoring: Scoring) -> dict[str, int]:
    counts = Counter(failure.category for found in scoring.failures.values() for failure in found)
    failed = {category: counts[category] for category in CATEGORIES}
    return {
        "correct": int(scoring.word_edits.length.sum()) - sum(failed.values()),
        **failed,
        "spurious": counts["spurious"],
    }


def funnel(failures: Mapping[str, int]) -> Funnel:
    left = words = failures["correct"] + sum(failures[category] for category in CATEGORIES)
    rates = []
    for category in CATEGORIES:
        rates.append((left - failures[category]) / left if left else None)
        left -= failures[category]
    detected, segmented, recognized, ordered = rates
    return Funnel(detected, segmented, recognized, ordered, left / words if words else None)


def wrong_countries(scoring: Scoring) -> dict[int, str]:
    """Why each row's country is wrong. With no stage outputs, all that shows is the classifier's answer or none."""
    tally, causes = scoring.right("country"), {}
    for row in (tally.whole - tally.part).nonzero()[0].tolist():
        reading, cause = scoring.by_row[row], "unexplained"
        if reading.text is not None or "mail" in reading.stages:
            from harness.mail.routing.failures import classify

            cause = classify(scoring.truth.record(scoring.truth.ids[row]), reading)
        if cause == "unexplained":
            cause = "rejected" if reading.rejected or not reading.country else "classifier_wrong"
        causes[row] = cause
    return causes


def ceilings(scoring: Scoring, run: Run) -> tuple[dict[str, Ceiling], Crops | None]:
    """Oracle gains on each headline metric that the stages feed, and the recognizer on true crops."""
    if not run.oracles:
        return {}, None
    fed = [metric for metric in scoring.metrics if metric.name in ("country_accuracy", "cer")]
    metrics = [metric for metric in fed if scoring.tally(metric.name).whole.any()]
    tallies: dict[Metric, dict[str, Tally]] = {metric: {} for metric in metrics}
    crops = None
    # One at a time, since each holds the texts of every item.
    for name, readings in run.oracles.items():
        oracle = Scoring(scoring.truth, readings, scoring.fields)
        for metric in metrics:
            tallies[metric][name] = oracle.tally(metric.name)
        if name.removeprefix("layout+") == TRUE_CROPS and "text" in scoring.fields:
            crops = _crops(scoring, oracle)
    unavailable = run.info.details.get("unavailable", {})
    return {metric.name: _ceiling(metric, scoring, tallies[metric], unavailable) for metric in metrics}, crops


def _ceiling(metric: Metric, run: Scoring, oracles: Mapping[str, Tally], unavailable: Mapping[str, str]) -> Ceiling:
    baseline = run.tally(metric.name)

    def gain(name: str) -> float:
        return metric.gain(baseline.rate or 0, oracles[name].rate or 0)

    gains, so_far, reached = [], [], 0.0
    for stage in ORACLES if "layout" in {*oracles, *unavailable} else STAGES:
        if stage not in oracles:
            gains.append(Gain(stage, unavailable.get(stage, "not run")))
            continue
        so_far.append(stage)
        tallies = (baseline, oracles[stage])
        interval = run.resampler.difference(*(tallies[::-1] if metric.is_error else tallies))
        cumulative = gain("+".join(so_far))
        gains.append(Gain(stage, "", gain(stage), interval, cumulative, gain(stage) - (cumulative - reached)))
        reached = cumulative
    return Ceiling(baseline.rate or 0, gains, reached, sum(gain.overlap or 0 for gain in gains))


def _crops(detected: Scoring, true: Scoring) -> Crops | None:
    def words(scoring: Scoring, *categories: str) -> set[tuple[int, int | None]]:
        return {(row, f.word) for row, found in scoring.failures.items() for f in found if f.category in categories}

    lost = words(detected, "missed", "missegmented") | words(true, "missed", "missegmented")
    shown = int(detected.word_edits.length.sum()) - len(lost)
    if not shown:
        return None
    return Crops(shown, *(1 - len(words(scoring, "misread") - lost) / shown for scoring in (true, detected)))

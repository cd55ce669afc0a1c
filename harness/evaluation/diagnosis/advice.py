"""The one sentence that a report ends with: which stage to work on, and the most that it can bring."""

from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.diagnosis.stages import COUNTRY_STAGES, ORACLES, STAGES
from harness.evaluation.metrics.rates import points
from harness.evaluation.metrics.words import CATEGORIES

THE_TRUTH = "the truth that the audit flags"


def advise(scores: Scores, scored: dict[str, int]) -> str:
    """`scored` is how many items have a true `country` and `label`. The first measure with room to gain decides."""
    for measure, bounds in (
        ("country accuracy", _countries(scores, scored.get("country", 0))),
        ("label accuracy", _labels(scores, scored.get("label", 0))),
        ("character error rate", _oracles(scores, "cer")),
        ("words correct", _words(scores)),
        ("detection F1", {"detection": 1 - scores.detection.f1} if scores.detection else {}),
    ):
        if bounds and bounds[stage := max(bounds, key=bounds.__getitem__)] > 1e-9:
            return f"Work on {stage}: that can gain at most {points(bounds[stage]).lstrip('+')} points of {measure}."
    if scores.failures and scores.failures["spurious"]:
        return f"Work on detection: it can at most remove the spurious words ({scores.failures['spurious']:,})."
    return "No stage failed on these items, so they cannot show an improvement."


def _oracles(scores: Scores, metric: str) -> dict[str, float]:
    gains = scores.oracles[metric].gains if metric in scores.oracles else []
    # With no oracle for the recognizer, the others would point away from what may matter most.
    if not any(gain.stage == "recognize" and not gain.unavailable for gain in gains):
        return {}
    return {ORACLES[gain.stage]: gain.alone for gain in gains if gain.alone is not None}


def _countries(scores: Scores, total: int) -> dict[str, float]:
    if not scores.country_failures:
        return {}
    doubted = scores.truth_in_doubt["country"] / total
    if bounds := _oracles(scores, "country_accuracy"):
        ceiling = scores.oracles["country_accuracy"]
        bounds["the country classifier"] = 1 - ceiling.baseline - ceiling.together - doubted
    else:
        bounds = {stage: scores.country_failures[cause] / total for cause, stage in COUNTRY_STAGES.items()}
    return {THE_TRUTH: doubted} | bounds


def _labels(scores: Scores, total: int) -> dict[str, float]:
    if scores.label_accuracy is None:
        return {}
    doubted = scores.truth_in_doubt["label"] / total
    return {THE_TRUTH: doubted, "the label classifier": 1 - scores.label_accuracy - doubted}


def _words(scores: Scores) -> dict[str, float]:
    if not (scores.failures and scores.words):
        return {}
    counts = {stage: scores.failures[category] for category, stage in zip(CATEGORIES, STAGES.values(), strict=True)}
    return {
        stage: count / scores.words for stage, count in ({THE_TRUTH: scores.truth_in_doubt["words"]} | counts).items()
    }

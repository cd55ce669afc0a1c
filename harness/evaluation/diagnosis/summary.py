"""From a run and the truth to its `Scores`."""

from collections import Counter

import numpy as np

from harness.evaluation.diagnosis import stages
from harness.evaluation.diagnosis.advice import advise
from harness.evaluation.diagnosis.scores import Detection, Scores
from harness.evaluation.metrics import breakdowns
from harness.evaluation.metrics.edits import character_confusions
from harness.evaluation.metrics.rates import counted
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.runs.data import Run, Training, Truth

MAX_CHARACTER_CONFUSIONS = 50
SURE = 0.98


def summarize(scoring: Scoring, run: Run, training: Training | None = None, *, redact: bool = False) -> Scores:
    truth = scoring.truth
    scores = Scores(run.info, truth.version, len(truth.ids), len(set(truth.units)), str(truth.normalization))
    scores.without_prediction = sum(item not in run.readings for item in truth.ids)
    for metric in scoring.metrics:
        scores.intervals[metric.name] = scoring.resampler.interval(scoring.tally(metric.name))
        if metric.field != "regions":
            setattr(scores, metric.name, scoring.tally(metric.name).rate)
    classes = [name for name in ("country", "label") if name in scoring.fields]
    for name in classes:
        _add_classes(scores, scoring, name)
    if "country" in scoring.fields:
        _add_countries(scores, scoring, training)
    if "text" in scoring.fields:
        _add_text(scores, scoring, training, redact)
    if "regions" in scoring.fields:
        _add_detection(scores, scoring)
    if scoring.fields:
        failing = (
            metric for metric in scoring.metrics if metric.headline and metric.loss(scores.rate(metric.name) or 0)
        )
        ranked_by = next(failing, scoring.metrics[0])
        scores.worst, scores.worst_by = breakdowns.worst(scoring, ranked_by), ranked_by.name
        if scoring.fields[0] != "regions":
            scores.rejection = breakdowns.rejection(scoring, scoring.fields[0])
    scores.oracles, scores.crops = stages.ceilings(scoring, run)
    scores.unreviewed = unreviewed(truth, scoring.fields)
    scores.notes[:0] = _notes(scores, scoring, run)
    scores.advice = advise(scores, {name: int(scoring.right(name).whole.sum()) for name in classes})
    return scores


def unreviewed(truth: Truth, fields: list[str]) -> dict[str, int]:
    return {name: len(truth.unreviewed[name]) for name in fields if truth.unreviewed.get(name)}


def unreviewed_notes(counts: dict[str, int]) -> list[str]:
    return [
        f"The true {name} of {_items(count)} was accepted from a model and never reviewed, which may favour models "
        "like it. The filter by=model lists them."
        for name, count in counts.items()
    ]


def _add_classes(scores: Scores, scoring: Scoring, name: str) -> None:
    tally, column = scoring.right(name), scoring.truth.column(name)
    setattr(scores, f"{name}_macro_accuracy", float(np.mean([s.rate or 0 for s in breakdowns.shares(tally, column)])))
    scores.intervals[f"{name}_macro_accuracy"] = scoring.resampler.macro_interval(tally, breakdowns.codes(column)[1])
    scores.confusions[name] = breakdowns.class_confusions(scoring, name)
    wrong = np.flatnonzero(tally.whole - tally.part).tolist()
    scores.truth_in_doubt[name] = sum(scoring.truth.doubt(name, scoring.truth.ids[row]) is not None for row in wrong)
    sure = sum(SURE <= (scoring.by_row[row].confidence or 0) <= 1 for row in wrong)
    if name not in scoring.truth.audited and 2 * sure > len(wrong):
        scores.notes.append(
            f"The model was confident of the {name} in {sure:,} of its {counted(len(wrong), 'failure')}, so the truth "
            "may be wrong. Run `curate audit` to check it."
        )


def _add_countries(scores: Scores, scoring: Scoring, training: Training | None) -> None:
    causes = Counter(stages.wrong_countries(scoring).values())
    scores.country_failures = {"correct": int(scoring.right("country").part.sum())}
    scores.country_failures |= {cause: causes[cause] for cause in stages.COUNTRY_STAGES}
    scores.routing = breakdowns.routing(scoring)
    if causes and not scores.routing:
        scores.notes.append(
            "The run has no output from its stages, so a wrong country is attributed to the classifier unless the "
            "text shows another cause. A missing answer counts as rejected."
        )
    if training and training.countries:
        scores.by_training_pieces = breakdowns.by_training_pieces(scoring, training)
        scores.few_samples = breakdowns.few_samples(scoring, training)


def _add_text(scores: Scores, scoring: Scoring, training: Training | None, redact: bool) -> None:
    truth = scoring.truth
    scores.character_edits, scores.word_edits = scoring.character_edits.totals(), scoring.word_edits.totals()
    scores.words = scores.word_edits["length"]
    scores.failures = stages.word_failures(scoring)
    scores.funnel = stages.funnel(scores.failures)
    failed = [
        (row, failure) for row, found in scoring.failures.items() for failure in found if failure.word is not None
    ]
    details = Counter(failure.detail for _, failure in failed)
    scores.missegmented = {detail: details[detail] for detail in ("split", "merged", "clipped")}
    scores.truth_in_doubt["words"] = sum(truth.doubt("text", truth.ids[row], f.region) is not None for row, f in failed)
    recased = sum(f.category == "misread" and f.true.lower() == f.predicted.lower() for _, f in failed)
    if recased > max(5, scores.failures["misread"] / 4):
        scores.notes.append(
            f"{recased:,} of the misread words differ only in case. If the truth does not keep case, `curate "
            "conventions` can declare that case is to be ignored."
        )
    if not redact:
        pairs = character_confusions(*scoring.texts)
        scores.confusions["character"] = breakdowns.confusions(pairs)[:MAX_CHARACTER_CONFUSIONS]
    if training and training.texts:
        scores.seen_in_training = breakdowns.seen_in_training(scoring, training)
    if scoring.matched_without_boxes:
        scores.notes.append(
            f"There are no boxes, so the words of {_items(scoring.matched_without_boxes)} were matched by spelling. A "
            "word with no reading counts as missed, and a clipped word as misread. Split and merged words are "
            "detected only from spaces."
        )
    elif "regions" in scoring.fields and not all("word" in granularities for granularities in scoring.granularities):
        scores.notes.append(
            "The truth or the run has boxes for lines only. Within a line, words are matched by spelling and their "
            "places are "
            "estimated, so split and merged words are detected only from spaces."
        )


def _add_detection(scores: Scores, scoring: Scoring) -> None:
    precision, recall, f1 = (scoring.tally(f"detection_{name}").rate or 0.0 for name in ("precision", "recall", "f1"))
    scores.detection = Detection(precision, recall, f1, scoring.granularity, *scoring.detections.sum(axis=1).tolist())
    if (theirs := scoring.granularities[1]) and scoring.granularity not in theirs:
        scores.notes.append(
            f"The truth has {scoring.granularity} boxes and the run has {next(iter(theirs))} boxes. Detection scores "
            "match boxes one to one, so they are too low; the failures by stage allow for the difference."
        )


def _notes(scores: Scores, scoring: Scoring, run: Run) -> list[str]:
    notes = list(run.info.details.get("notes", ()))
    if scores.without_prediction:
        notes.append(f"There is no prediction for {_items(scores.without_prediction)}. Each counts as a failure.")
    for name in scoring.fields:
        if name != "regions" and (unknown := scores.items - int(scoring.right(name).whole.sum())):
            notes.append(f"The true {name} of {_items(unknown)} is not known, and is not scored.")
    for name in scoring.truth.known():
        if name not in (*scoring.fields, "regions"):
            notes.append(f"The truth has a {name} too, but the run predicts none, so that is not scored.")
    if gone := len(run.ids) - scores.items:
        notes.append(
            f"Left out, since they are now excluded or share a unit with the model's training data: {_items(gone)}."
        )
    if scores.truth_version != run.info.version:
        notes.append(
            f"The run was made at truth version {run.info.version}, and is scored against {scores.truth_version}."
        )
    if (then := run.info.details.get("normalization", scores.normalization)) != scores.normalization:
        notes.append(f"The text conventions have changed since the run, when they were: {then}.")
    return notes + unreviewed_notes(scores.unreviewed)


def _items(count: int) -> str:
    return counted(count, "item")

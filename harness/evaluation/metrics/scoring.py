"""One run's readings against one truth, item by item. Each part is worked out when first asked for."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from curate.core.errors import CurateError
from curate.core.progress import track
from harness.evaluation.metrics import edits
from harness.evaluation.metrics.pages import Judge, Page, Survey, page_of, survey
from harness.evaluation.metrics.rates import METRICS, Metric
from harness.evaluation.metrics.statistics import Resampler, Tally
from harness.evaluation.metrics.words import Failure, failures_by_text
from harness.evaluation.runs.data import Archive, Run, Truth, predicted_fields, predicted_text
from harness.evaluation.runs.granularity import Kinds, common_granularity, kinds_at
from harness.evaluation.runs.spool import SpooledReading
from harness.stages.protocols import Reading

NO_READING = Reading()


class Scoring:
    """Every array has an entry for each of the truth's items. One with no truth for a field adds 0 of 0.

    `fields` are those to score (default: whatever both sides have); an item with no reading fails on each.
    """

    def __init__(self, truth: Truth, readings: Mapping[str, Reading], fields: Collection[str] | None = None) -> None:
        self.truth = truth
        wanted = predicted_fields(readings.values()) if fields is None else fields
        self.fields = [name for name in truth.known() if name in wanted]
        self.by_row = [readings.get(item, NO_READING) for item in truth.ids]
        self._run_key = getattr(readings, "key", "")
        self._tallies: dict[str, Tally] = {}

    @property
    def metrics(self) -> list[Metric]:
        return [metric for metric in METRICS.values() if metric.field in self.fields]

    @property
    def headlines(self) -> dict[str, float | None]:
        return {metric.name: self.tally(metric.name).rate for metric in self.metrics if metric.headline}

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler(np.asarray(self.truth.units))

    def tally(self, metric: str) -> Tally:
        if metric not in self._tallies:
            self._tallies[metric] = self._count(metric)
        return self._tallies[metric]

    def values(self, field: str) -> tuple[Sequence[str | None], Sequence[str | None]]:
        """The true and the predicted values of a field, as they are compared."""
        if field == "text":
            references, predictions = self.texts
            return [
                text if known else None for text, known in zip(references, self._has_text, strict=True)
            ], predictions
        return self.truth.column(field), [getattr(reading, field) for reading in self.by_row]

    def right(self, field: str) -> Tally:
        """Which items have the field wholly right."""
        return self.tally("exact" if field == "text" else f"{field}_accuracy")

    @cached_property
    def texts(self) -> tuple[list[str], list[str]]:
        """References and predictions, normalized. Both are empty where the text is not known."""
        normalize = self.truth.normalization
        references, predictions = [], []
        for reference, prediction in zip(*self._raw_texts, strict=True):
            references.append(tidy := normalize(reference) if reference else "")
            same = reference is None or prediction == reference
            predictions.append(tidy if same else normalize(prediction or ""))
        return references, predictions

    @cached_property
    def character_edits(self) -> edits.Edits:
        return edits.character_edits(*self.texts)

    @cached_property
    def word_edits(self) -> edits.Edits:
        return edits.word_edits(*self.texts)

    @cached_property
    def granularity(self) -> str:
        """The kind of box that detection is scored on. Set it to score two runs alike."""
        return common_granularity(*self.granularities)

    @property
    def granularities(self) -> tuple[Kinds, Kinds]:
        return self._survey.true_granularities, self._survey.predicted_granularities

    @cached_property
    def detections(self) -> np.ndarray:
        """Three rows: matches, true regions and detections."""
        kinds = kinds_at(self.granularity, *self.granularities)
        found = self._survey if self._survey.kinds == kinds else self._surveyed(kinds)
        counts = np.zeros((len(self.truth.ids), 3), dtype=int)
        counts[self._page_rows] = np.reshape(found.matches, (-1, 3))
        return counts.T

    @property
    def failures(self) -> dict[int, list[Failure]]:
        """The failed and the spurious words of each row that has any. To spare memory they have no boxes."""
        return self._failures[0]

    @property
    def matched_without_boxes(self) -> int:
        """How many items' words could be matched by spelling only."""
        return self._failures[1]

    @cached_property
    def _failures(self) -> tuple[dict[int, list[Failure]], int]:
        failures, unboxed = {}, 0
        (references, predictions), pages = self.texts, self.truth.regions
        rows = [row for row, known in enumerate(self._has_text) if known]
        paged = (row for row in rows if self.truth.ids[row] in pages)
        judged = self._judge.each((self._page(row), references[row], predictions[row]) for row in paged)
        for row in track(rows, "Finding failed stages"):
            if self.truth.ids[row] in pages:
                found, boxed = next(judged)
            else:
                true, read = references[row], predictions[row]
                found, boxed = [] if true == read else failures_by_text(true.split(), read.split()), False
            unboxed += not boxed
            if found:
                failures[row] = found
        return failures, unboxed

    def failures_with_boxes(self, row: int) -> list[Failure]:
        if self.truth.ids[row] not in self.truth.regions:
            return self.failures[row]
        return self._judge.failures(self._page(row), self.texts[0][row], self.texts[1][row])[0]

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.truth.normalization, "regions" in self.fields, self.granularities[1].get("line") == "word")

    @cached_property
    def _page_rows(self) -> list[int]:
        return [self.truth.row[item] for item in self.truth.regions]

    def _page(self, row: int) -> Page:
        return page_of(self.truth.regions, self.truth.ids[row], self.by_row[row])

    @cached_property
    def _survey(self) -> Survey:
        return self._surveyed(None)

    def _surveyed(self, kinds: list[str] | None) -> Survey:
        return survey(self.truth.regions, lambda item: self.by_row[self.truth.row[item]], self._run_key, kinds)

    @cached_property
    def _raw_texts(self) -> tuple[list[str | None], list[str | None]]:
        references = list(self.truth.column("text"))
        # A kept reading with no text has none in its regions either, and looking would fetch them.
        predictions = [one.text if isinstance(one, SpooledReading) else predicted_text(one) for one in self.by_row]
        found = self._survey
        for row, reference, prediction in zip(self._page_rows, found.references, found.predictions, strict=True):
            predictions[row] = prediction
            if references[row] is None:
                references[row] = reference
        return references, predictions

    @cached_property
    def _has_text(self) -> list[bool]:
        return [reference is not None for reference in self._raw_texts[0]]

    def _count(self, metric: str) -> Tally:
        match metric:
            case "cer" | "cer_per_item" | "wer" | "wer_per_item":
                counts = self.character_edits if metric.startswith("cer") else self.word_edits
                return counts.per_item if metric.endswith("item") else counts.pooled
            case "order_free_wer":
                return Tally(edits.order_free_errors(*self.texts), self.word_edits.length)
            case "detection_f1":
                return Tally(2 * self.detections[0], self.detections[1] + self.detections[2])
            case "detection_precision" | "detection_recall":
                return Tally(self.detections[0], self.detections[2 if metric.endswith("precision") else 1])
        true, predicted = self.values(METRICS[metric].field)
        right = [
            wanted is not None and wanted == given and reading is not NO_READING
            for wanted, given, reading in zip(true, predicted, self.by_row, strict=True)
        ]
        return Tally(np.array(right, dtype=int), np.array([wanted is not None for wanted in true], dtype=int))


def score_today(archive: Archive, run: Run) -> Scoring:
    return Scoring(archive.truth(run.info, archive.unseen([run.info], run.ids)), run.readings, run.info.predicts)


def shared_items(archive: Archive, runs: Sequence[Run], where: str = "") -> tuple[Truth, list[str]]:
    """Today's truth of the items that every run can be scored on, and notes on those that are left out."""
    everyone = set(runs[0].ids).intersection(*(run.ids for run in runs[1:]))
    wanted = everyone.intersection(archive.matching(where)) if where else everyone
    if not wanted:
        *others, last = (run.info.name for run in runs)
        those = f" that match the filter {where!r}" if where else ""
        raise CurateError(f"The runs {', '.join(others)} and {last} share no items{those}. Score them on one part.")
    ids = archive.unseen([run.info for run in runs], [item for item in runs[0].ids if item in wanted])
    truth, notes = archive.truth(runs[0].info, ids), []
    if not where and (apart := len(set().union(*(run.ids for run in runs))) - len(everyone)):
        notes.append(f"Items that are missing from some of the runs are left out: {apart:,}.")
    if gone := len(wanted) - len(truth.ids):
        notes.append(
            f"Items left out, since they are now excluded or share a unit with a model's training data: {gone:,}."
        )
    return truth, notes


def score_together(truth: Truth, runs: Sequence[Run], fields: Collection[str] | None = None) -> list[Scoring]:
    """Each run on `fields`, or else on what it predicts. Boxes are scored at one granularity for all."""
    scorings = [Scoring(truth, run.readings, run.info.predicts if fields is None else fields) for run in runs]
    if boxed := [scoring for scoring in scorings if "regions" in scoring.fields]:
        shared = common_granularity(boxed[0].granularities[0], *(scoring.granularities[1] for scoring in boxed))
        for scoring in boxed:
            scoring.granularity = shared
    return scorings

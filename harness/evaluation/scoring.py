"""One run's readings against one truth, item by item. Each part is worked out when first asked for."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from curate.progress import track
from curate.records import Region
from harness.evaluation import edits
from harness.evaluation.data import Archive, Run, Truth, page_text, predicted_fields, predicted_text
from harness.evaluation.metrics import METRICS, Metric
from harness.evaluation.statistics import Resampler, Tally
from harness.evaluation.words import Failure, failures_by_text
from harness.stages.protocols import Reading

NO_READING = Reading()


class _Page(NamedTuple):
    true: list[Region]
    cared_for: list[Region]
    text: str | None


class Scoring:
    """Every array has an entry for each of the truth's items. One with no truth for a field adds 0 of 0.

    `fields` are those to score (default: whatever both sides have); an item with no reading fails on each.
    """

    def __init__(self, truth: Truth, readings: Mapping[str, Reading], fields: Collection[str] | None = None) -> None:
        self.truth = truth
        wanted = predicted_fields(readings.values()) if fields is None else fields
        self.fields = [name for name in truth.known() if name in wanted]
        self.by_row = [readings.get(item, NO_READING) for item in truth.ids]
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
            predictions.append(
                tidy
                if prediction == reference
                else normalize(prediction)
                if prediction and reference is not None
                else ""
            )
        return references, predictions

    @cached_property
    def character_edits(self) -> edits.Edits:
        return edits.character_edits(*self.texts)

    @cached_property
    def word_edits(self) -> edits.Edits:
        return edits.word_edits(*self.texts)

    @cached_property
    def grain(self) -> str:
        """The kind of box that detection is scored on. Set it to score two runs alike."""
        from harness.evaluation.detection import common_grain

        return common_grain(*self.grains)

    @cached_property
    def grains(self) -> tuple[dict[str, str], dict[str, str]]:
        from harness.evaluation.detection import grains

        predicted = (self.by_row[self.truth.row[item]].regions for item in self.truth.regions)
        return grains(self.truth.regions.values()), grains(predicted)

    @cached_property
    def detections(self) -> np.ndarray:
        """Three rows: matches, true regions and detections."""
        from harness.evaluation.detection import boxes, count_matches

        ours, theirs = self.grains
        true_kind, kind = ours.get(self.grain, self.grain), theirs.get(self.grain) or next(iter(theirs.values()), "")
        counts = np.zeros((len(self.truth.ids), 3), dtype=int)
        for item, regions in track(self.truth.regions.items(), "Matching boxes"):
            row = self.truth.row[item]
            wanted = boxes(regions, true_kind)
            # An item that is boxed only at another grain says nothing about this one.
            if wanted or not regions:
                counts[row] = count_matches(wanted, boxes(self.by_row[row].regions, kind))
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
        pairs = zip(self.truth.ids, *self.texts, self._has_text, strict=True)
        for row, (item, true, read, known) in enumerate(track(pairs, "Finding failed stages", len(self.by_row))):
            if known and item in self.truth.regions:
                found, boxed = self._page_failures(row)
                unboxed += not boxed
                for failure in found:
                    failure.true_box = failure.predicted_boxes = ()
            else:
                found = [] if true == read else failures_by_text(true.split(), read.split())
                unboxed += known
            if found:
                failures[row] = found
        return failures, unboxed

    def failures_with_boxes(self, row: int) -> list[Failure]:
        return self._page_failures(row)[0] if self.truth.ids[row] in self.truth.regions else self.failures[row]

    def _page_failures(self, row: int) -> tuple[list[Failure], bool]:
        """The failures, and whether boxes decided them."""
        from harness.evaluation.matching import failures_by_boxes
        from harness.evaluation.shapes import patches

        page, (reference, prediction) = self._page(row), (texts[row].split() for texts in self.texts)
        true = patches(page.true, self.truth.normalization, is_truth=True)
        if true is None or [word for patch in true for word in patch.words] != reference:
            return failures_by_text(reference, prediction), False
        predicted = patches(page.cared_for, self.truth.normalization, is_truth=False)
        if boxed := "regions" in self.fields and predicted is not None and bool(predicted or not prediction):
            for patch in predicted or ():
                patch.coarse |= self.grains[1].get("line") == "word"
            found = failures_by_boxes(true, predicted or [], self.by_row[row].stages)
        else:
            found = failures_by_text(reference, prediction)
        owners = [patch.region for patch in true for _ in patch.words]
        for failure in found:
            if failure.word is not None:
                failure.region, failure.true_box = owners[failure.word].id, owners[failure.word].polygon
        return found, boxed

    def _page(self, row: int) -> _Page:
        """A row that has true regions, once don't-care and unordered ones are allowed for."""
        from harness.evaluation.detection import cared_for, in_predicted_order

        reading, true = self.by_row[row], self.truth.regions[self.truth.ids[row]]
        regions, text = reading.regions, predicted_text(reading)
        if (cared := cared_for(true, regions)) is not None:
            regions, text = cared, page_text(cared)
        return _Page(in_predicted_order(true, text or ""), regions, text)

    @cached_property
    def _raw_texts(self) -> tuple[list[str | None], list[str | None]]:
        references, predictions = list(self.truth.column("text")), list(map(predicted_text, self.by_row))
        for row in map(self.truth.row.__getitem__, self.truth.regions):
            page = self._page(row)
            predictions[row] = page.text
            if references[row] is None:
                empty = all(region.attributes.get("ignore") for region in page.true)
                references[row] = "" if empty else page_text(page.true)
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

"""Every failure of a run as one list, whatever the field: for galleries, tables and the review page."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from curate.core.records import Polygon
from harness.evaluation.diagnosis.stages import wrong_countries
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.metrics.words import Failure

IN_DOUBT = "truth_in_doubt"
TITLES = {
    "wrong_block": "Wrong block",
    "line_not_found": "Line not found",
    "name_not_located": "Name not located",
    "name_misread": "Name misread",
    "classifier_wrong": "Classifier wrong",
    "no_name": "No name on the piece",
    "rejected": "Rejected",
    "wrong_label": "Wrong label",
    "missed": "Missed",
    "missegmented": "Missegmented",
    "misread": "Misread",
    "misordered": "Misordered",
    "spurious": "Spurious",
    IN_DOUBT: "Truth in doubt",
}


@dataclass(slots=True)
class Failed:
    id: str
    field: str
    category: str
    true: str
    predicted: str
    confidence: float | None = None
    doubt: str | None = None
    """The audit's reason, if it thinks the truth wrong here."""
    detail: str = ""
    region: str = ""
    true_box: Polygon = ()
    predicted_boxes: tuple[Polygon, ...] = ()
    follows: tuple[str, str] | None = None

    @property
    def shown_as(self) -> str:
        return self.category if self.doubt is None else IN_DOUBT


def failed(scoring: Scoring) -> list[Failed]:
    truth, found = scoring.truth, []
    for field in ("country", "label"):
        if field not in scoring.fields:
            continue
        tally, (true, predicted) = scoring.right(field), scoring.values(field)
        wrong = np.flatnonzero(tally.whole - tally.part).tolist()
        for row, cause in (
            wrong_countries(scoring) if field == "country" else dict.fromkeys(wrong, "wrong_label")
        ).items():
            item, confidence = truth.ids[row], scoring.by_row[row].confidence
            values = true[row] or "", predicted[row] or ""
            found.append(Failed(item, field, cause, *values, confidence, truth.doubt(field, item)))
    for row, words in scoring.failures.items() if "text" in scoring.fields else ():
        found += failed_words(scoring, row, words)
    return found


def failed_words(scoring: Scoring, row: int, words: list[Failure]) -> Iterator[Failed]:
    item, confidence = scoring.truth.ids[row], scoring.by_row[row].confidence
    for word in words:
        place = word.detail, word.region, word.true_box, word.predicted_boxes, word.follows
        doubt = scoring.truth.doubt("text", item, word.region)
        yield Failed(item, "text", word.category, word.true, word.predicted, confidence, doubt, *place)

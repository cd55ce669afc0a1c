"""Which stage lost each true word: the earliest of detection, segmentation, recognition and order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from curate.core.records import Polygon
from harness.evaluation.metrics.alignment import align, out_of_order

CATEGORIES = ("missed", "missegmented", "misread", "misordered")


@dataclass(slots=True)
class Failure:
    """One true word that is not correct, or one spurious word."""

    category: str
    word: int | None
    """Its place among the item's true words. None for a spurious word."""
    true: str
    predicted: str
    detail: str = ""
    """How it was missegmented: `split`, `merged` or `clipped`."""
    region: str = ""
    true_box: Polygon = ()
    predicted_boxes: tuple[Polygon, ...] = ()
    follows: tuple[str, str] | None = None
    """For a misordered word, the one before it in the truth and in the prediction."""


def failures_by_text(true: Sequence[str], predicted: Sequence[str]) -> list[Failure]:
    """Without boxes, a dropped word counts as missed, and a space too many or too few as missegmented."""
    ledger = Ledger(true, predicted)
    for ours, theirs in align(true, predicted):
        ledger.judge(ours, theirs)
    return ledger.close()


class Ledger:
    """Collects a verdict on each group of words, then finds which of the right ones are out of order."""

    def __init__(self, true: Sequence[str], predicted: Sequence[str], boxes: Sequence[Polygon] = ()) -> None:
        self.true, self.predicted, self.boxes = true, predicted, boxes
        self.right: list[tuple[int, int]] = []
        self.failures: list[Failure] = []

    def same(self, ours: Sequence[int], theirs: Sequence[int]) -> bool:
        return len(ours) == len(theirs) == 1 and self.true[ours[0]] == self.predicted[theirs[0]]

    def judge(self, ours: Sequence[int], theirs: Sequence[int]) -> None:
        if self.same(ours, theirs):
            self.right.append((ours[0], theirs[0]))
        elif not ours:
            for index in theirs:
                self.fail([None], [index], "spurious")
        elif not theirs:
            self.fail(ours, theirs, "missed")
        elif len(ours) == len(theirs) == 1:
            self.fail(ours, theirs, "misread")
        else:
            self.fail(ours, theirs, "missegmented", "merged" if len(ours) > 1 else "split")

    def fail(self, ours: Iterable[int | None], theirs: Sequence[int], category: str, detail: str = "") -> None:
        text = " ".join([self.predicted[index] for index in theirs])
        boxes = tuple(dict.fromkeys(self.boxes[index] for index in theirs)) if self.boxes else ()
        for index in ours:
            true = "" if index is None else self.true[index]
            self.failures.append(Failure(category, index, true, text, detail, predicted_boxes=boxes))

    def close(self) -> list[Failure]:
        self.right.sort()
        positions = [position for _, position in self.right]
        if positions != sorted(positions):
            for moved in out_of_order(positions):
                ours, theirs = self.right[moved]
                self.fail([ours], [theirs], "misordered")
                self.failures[-1].follows = (
                    "".join(self.true[ours - 1 : ours]),
                    "".join(self.predicted[theirs - 1 : theirs]),
                )
        return sorted(self.failures, key=lambda failure: len(self.true) if failure.word is None else failure.word)

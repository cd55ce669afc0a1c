"""Everything that is reported about one run."""

from dataclasses import asdict, dataclass, field
from typing import Any

from harness.evaluation.diagnosis.stages import Ceiling, Crops, Funnel
from harness.evaluation.metrics.breakdowns import Confusion, Rejection, Routing, Share
from harness.evaluation.runs.data import RunInfo


@dataclass(frozen=True)
class Detection:
    precision: float
    recall: float
    f1: float
    grain: str
    matched: int
    true: int
    detected: int


@dataclass
class Scores:
    """Rates are fractions. Whatever does not apply is None or empty."""

    run: RunInfo
    truth_version: int
    items: int
    units: int
    normalization: str
    without_prediction: int = 0

    cer: float | None = None
    wer: float | None = None
    cer_per_item: float | None = None
    wer_per_item: float | None = None
    order_free_wer: float | None = None
    exact: float | None = None
    country_accuracy: float | None = None
    country_macro_accuracy: float | None = None
    label_accuracy: float | None = None
    label_macro_accuracy: float | None = None
    detection: Detection | None = None
    intervals: dict[str, tuple[float, float] | None] = field(default_factory=dict)
    """95% intervals, from resampling units."""
    character_edits: dict[str, int] | None = None
    word_edits: dict[str, int] | None = None

    words: int | None = None
    failures: dict[str, int] | None = None
    missegmented: dict[str, int] | None = None
    funnel: Funnel | None = None
    country_failures: dict[str, int] | None = None
    truth_in_doubt: dict[str, int] = field(default_factory=dict)
    """How many failed countries, labels and words the audit doubts. They still count as failures."""
    oracles: dict[str, Ceiling] = field(default_factory=dict)
    crops: Crops | None = None

    confusions: dict[str, list[Confusion]] = field(default_factory=dict)
    worst: dict[str, list[Share]] = field(default_factory=dict)
    worst_by: str | None = None
    """The metric that `worst` gives: the first headline one that has errors."""
    rejection: Rejection | None = None
    routing: Routing | None = None
    by_training_pieces: list[Share] = field(default_factory=list)
    few_samples: list[Share] = field(default_factory=list)
    seen_in_training: dict[str, list[Share]] = field(default_factory=dict)

    unreviewed: dict[str, int] = field(default_factory=dict)
    final_uses: int | None = None
    notes: list[str] = field(default_factory=list)
    advice: str = ""

    def rate(self, metric: str) -> float | None:
        if metric.startswith("detection_"):
            return getattr(self.detection, metric.removeprefix("detection_"), None)
        return getattr(self, metric)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, {}, [])}

"""The rates that can be reported and gated, by name."""

from collections.abc import Iterable
from dataclasses import dataclass

from curate.core.errors import CurateError


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    field: str
    is_error: bool = False
    """Whether lower is better."""
    headline: bool = False
    line: int = 1
    """How many of the things that it counts make about a line's worth, which one mishap can take out together."""

    def loss(self, rate: float) -> float:
        return rate if self.is_error else 1 - rate

    def gain(self, before: float, after: float) -> float:
        return before - after if self.is_error else after - before


METRICS = {
    metric.name: metric
    for metric in (
        Metric("country_accuracy", "Country accuracy", "country", headline=True),
        Metric("label_accuracy", "Label accuracy", "label", headline=True),
        Metric("cer", "Character error rate", "text", is_error=True, headline=True, line=50),
        Metric("wer", "Word error rate", "text", is_error=True, headline=True, line=10),
        Metric("order_free_wer", "Order-free word error rate", "text", is_error=True, line=10),
        Metric("cer_per_item", "Character error rate, mean of items", "text", is_error=True),
        Metric("wer_per_item", "Word error rate, mean of items", "text", is_error=True),
        Metric("exact", "Exact matches", "text"),
        Metric("detection_f1", "Detection F1", "regions", headline=True, line=10),
        Metric("detection_precision", "Detection precision", "regions", line=5),
        Metric("detection_recall", "Detection recall", "regions", line=5),
    )
}


def metric_named(name: str) -> Metric:
    if metric := METRICS.get(name.strip().lower().replace("-", "_").replace(".", "_")):
        return metric
    raise CurateError(f"There is no metric {name!r}. Choose from: {', '.join(METRICS)}.")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def decimals(rates: Iterable[float | None]) -> int:
    """For figures that are shown together: two if any is within a point of none or all, else one."""
    return 1 + any(rate is not None and 1e-12 < min(abs(rate), abs(1 - rate)) < 0.01 - 1e-12 for rate in rates)


def percent(rate: float | None, places: int = 1) -> str:
    """Never rounded to 0 or 100 unless it is."""
    return "–" if rate is None else f"{rate:.{_enough(min(abs(rate), abs(1 - rate)), places)}%}"


def points(change: float | None, places: int = 1) -> str:
    """A difference between rates, in percentage points."""
    if change is None:
        return "–"
    return f"{100 * change:+.{_enough(abs(change), places)}f}".replace("-", "−") if abs(change) > 1e-12 else "0"


def _enough(size: float, places: int) -> int:
    return next((more for more in range(places, 5) if round(100 * size, more)), places)

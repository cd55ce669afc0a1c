"""Setting aside the least confident readings, so that the rest have a chosen error rate."""

import numpy as np
from numpy.typing import ArrayLike

from curate.core.errors import CurateError

# Accepting a reading that is likelier wrong than right is never worth it, whatever the error rate allows.
LEAST_CONFIDENCE = 0.5
# Fewer confidences than this say too little about the images to come.
LEAST_FOR_THRESHOLD = 100
MOST_KEPT = 500


def require_error_rate(error_rate: float | None) -> None:
    if error_rate is not None and not 0 < error_rate < 1:
        raise CurateError(f"The error rate is a share above 0 and below 1, such as 0.01, not {error_rate}.")


def threshold_for(error_rate: float, confidences: ArrayLike = ()) -> float:
    """The lowest confidence at which the expected error among the accepted is within the rate.

    `confidences` are calibrated, and of items that the model had not seen. With too few, each reading must meet the
    rate by itself.
    """
    ranked = -np.sort(-np.asarray(confidences, float))
    within = np.cumsum(1 - ranked) <= error_rate * np.arange(1, len(ranked) + 1)
    lowest = ranked[within & (len(ranked) >= LEAST_FOR_THRESHOLD)].min(initial=1 - error_rate)
    return max(LEAST_CONFIDENCE, float(lowest))


def summarized(confidences: ArrayLike) -> tuple[float, ...]:
    """As many evenly spread ones as a model need keep for `threshold_for`."""
    ranked = np.sort(np.asarray(confidences, float))
    count = min(len(ranked), MOST_KEPT)
    return tuple(ranked[((np.arange(count) + 0.5) * len(ranked) / max(1, count)).astype(int)].round(6).tolist())

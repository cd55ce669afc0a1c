"""Images that are upside down: a few letters at a time are read as they stand, and then turned."""

from collections.abc import Iterator, Sequence

import numpy as np

from curate.audit.contract import LISTED, AuditContext, Finding, NotApplicable
from curate.cache import Arrays
from curate.store import Store
from harness.checks.legibility import is_latin, legible, per_image
from harness.stages.neural.ink import Ink, survey

# In letter heights, to either side of a window's middle.
ACROSS, DOWN = 5.0, 1.2
WINDOWS, MARKS_TRIED = 3, 200
# A lone 6 or a `pod` is as good either way up.
FEWEST_LETTERS = 3
NARROWEST = 36
"""Pixels. An image that is too narrow for so many legible letters is not even decoded."""
# Upside-down writing is read too, but with probabilities of about a half.
GUESSED, LEGIBLE = 0.7, 0.85
# By how many surely read letters one way up must lead to settle it, and to be worth a person's time.
SETTLED, WORTHWHILE = 4.0, 1.5


def find(context: AuditContext) -> Iterator[Finding]:
    if not context.store.tally("image"):
        raise NotApplicable("no item has an image")
    # Turned over, other scripts can pass for Latin letters.
    rows = [
        (record.id, record.image)
        for record in context.records("image!=")
        if record.image and record.id not in context.upright and is_latin(record.fields.get("text", ""))
        if not record.size or record.size[0] >= NARROWEST
    ]
    for (item, _), probability in zip(rows, probabilities(context.store, [image for _, image in rows]), strict=True):
        if probability >= LISTED:
            yield Finding(
                item, "upside_down", probability, "the writing reads far better when the image is turned over"
            )


def probabilities(store: Store, images: Sequence[str]) -> list[float]:
    """For each image key, the probability that the image is upside down."""
    found = per_image(store, _look, [(image, "") for image in images], batch=32)
    return [float(0.99 / (1 + np.exp(1.5 * (WORTHWHILE - own["lead"][0])))) if own else 0.0 for own in found]


def _look(image: np.ndarray, _: str) -> Arrays:
    """How many more letters are surely read with the image turned."""
    lead, is_legible = 0.0, False
    for window in _windows(survey(image)):
        upright = legible(window)[1]
        if _sure_letters(upright) >= SETTLED and _is_legible(upright) and lead <= 0:
            return {}
        turned = legible(window[::-1, ::-1])[1]
        is_legible |= _is_legible(turned)
        lead += _sure_letters(turned) - _sure_letters(upright)
        if abs(lead) > SETTLED:
            break
    return {"lead": np.array([lead])} if is_legible else {}


def _is_legible(probabilities: np.ndarray) -> bool:
    return len(probabilities) >= FEWEST_LETTERS and probabilities.mean() >= LEGIBLE


def _sure_letters(probabilities: np.ndarray) -> float:
    return float((probabilities - GUESSED).clip(0).sum() / (1 - GUESSED))


def _windows(ink: Ink) -> Iterator[np.ndarray]:
    """Pieces of lines that do not overlap, those with the most letters in a row first."""
    size = ink.letter_height
    marks = ink.marks[ink.marks[:, 3] < 2 * DOWN * size]
    if not len(marks) or np.ptp([marks[:, 0], marks[:, 0] + marks[:, 2]]) < 1.5 * size:
        return
    middles = marks[:, :2] + marks[:, 2:4] / 2
    tried = middles[:: 1 + len(middles) // MARKS_TRIED]
    near = (abs(tried[:, None] - middles) < (ACROSS * size, size / 2)).all(2)
    widths = near @ marks[:, 2].clip(max=ACROSS * size)
    for _ in range(WINDOWS):
        if widths[best := widths.argmax()] <= size:
            return
        x, y = tried[best, 0], middles[near[best], 1].mean()
        left, top = max(0, int(x - ACROSS * size)), max(0, int(y - DOWN * size))
        yield ink.small[top : int(y + DOWN * size) + 1, left : int(x + ACROSS * size) + 1]
        widths[(abs(tried - (x, y)) < (1.5 * ACROSS * size, size)).all(1)] = 0

"""Why a piece was not routed rightly: the earliest stage that failed, from a stored reading and the truth."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from curate.core.geometry import bounds, box_iou, box_polygon
from curate.core.records import Polygon, Record, Region, lines_of, text_of
from curate.countries import fold, resolve
from harness.mail.layout.truth import MOST_LINES, destination_of
from harness.mail.routing.reasons import LEGIBLE
from harness.stages.protocols import Reading

Failure = Literal[
    "wrong_block",
    "line_not_found",
    "name_not_located",
    "name_misread",
    "classifier_wrong",
    "no_name",
    "rejected",
    "unexplained",
]

LONGEST_NAME = 7
SAME_LINE, SAME_BLOCK = 0.4, 0.3


def classify(truth: Record, reading: Reading) -> Failure:
    """For a piece that was rejected or given a wrong country.

    Transcribed lines in the truth make this exact. Without them it rests on what the reader itself saw, and for
    another engine's bare country it is `unexplained`.
    """
    country = truth.fields.get("country", "")
    mail = reading.stages.get("mail") or {}
    if mail.get("blocks") and (true := true_block(truth.regions)) and not _is_block(mail["block"], true):
        return "wrong_block"
    if reading.rejected:
        return "rejected"
    true_text = text_of(truth)
    if true_text is not None and not names(true_text, country):
        return "no_name"
    if mail.get("reader") == country or (mail and "lines" not in mail):
        return "classifier_wrong"
    named = [
        region.polygon for region, text in lines_of(truth.regions or ()) if region.polygon and names(text, country)
    ]
    if named and (found := _found_lines(reading)) and not any(_overlaps(line, found, SAME_LINE) for line in named):
        return "line_not_found"
    if not mail:
        return _of_other_engine(reading, country, true_text is not None)
    if not mail["lines"]:
        return "line_not_found"
    if names(reading.text or "", country):
        return "name_not_located"
    return _by_position(mail, reading, named) if named else _by_reading(mail, true_text is not None)


def true_block(regions: Sequence[Region] | None) -> Polygon | None:
    """The destination as it was drawn, or else around the transcribed lines, if they are few enough to be it alone."""
    if drawn := destination_of(regions):
        return drawn
    lines = [region.polygon for region in regions or () if region.kind == "line" and region.polygon]
    if not 0 < len(lines) <= MOST_LINES:
        return None
    return box_polygon(*bounds(tuple(point for line in lines for point in line)))


def _is_block(chosen: Polygon, true: Polygon) -> bool:
    """Either may be drawn more loosely than the other, but a block that is a small part of the other is not it."""
    return box_iou(bounds(chosen), bounds(true)) >= SAME_BLOCK


def names(text: str, country: str) -> bool:
    """Whether some run of words in the text names the country. A code counts only at the end of a line."""
    for words in (line.split() for line in text.splitlines()):
        for start in range(len(words)):
            for end in range(start + 1, min(len(words), start + LONGEST_NAME) + 1):
                run = " ".join(words[start:end])
                if any(map(str.isdigit, run)) or (len(fold(run)) <= 3 and end < len(words)):
                    continue
                found = resolve(run)
                if found.status in ("known", "ambiguous", "former") and country in found.candidates:
                    return True
    return False


def _by_position(mail: dict[str, Any], reading: Reading, named: list[Polygon]) -> Failure:
    if mail["name"]:
        return "name_misread" if _overlaps(mail["name"]["polygon"], named, 0.05, rows=True) else "name_not_located"
    read = [region.polygon for region in reading.regions if region.kind == "line" and region.polygon]
    return "name_misread" if any(_overlaps(line, read, SAME_LINE) for line in named) else "name_not_located"


def _by_reading(mail: dict[str, Any], surely_named: bool) -> Failure:
    if mail["name"]:
        return "name_misread"
    return "name_not_located" if surely_named or mail["legibility"] < LEGIBLE else "no_name"


def _of_other_engine(reading: Reading, country: str, surely_named: bool) -> Failure:
    if reading.text is None:
        return "unexplained"
    if names(reading.text, country):
        return "classifier_wrong"
    if not reading.text.strip():
        return "line_not_found"
    return "name_misread" if surely_named else "unexplained"


def _found_lines(reading: Reading) -> list[Polygon]:
    lines = [region.polygon for region in reading.regions if region.kind == "line"]
    return [line for line in [*lines, *reading.stages.get("detect", ()), *reading.stages.get("segment", ())] if line]


def _overlaps(polygon: Polygon, others: Iterable[Polygon], least: float, rows: bool = False) -> bool:
    """With `rows`, the polygon's middle must also lie in the other's box, as a word's does in its line's."""
    box = bounds(polygon)
    x, y = np.mean(polygon, axis=0)
    return any(
        box_iou(box, other) >= least and (not rows or (other[0] <= x <= other[2] and other[1] <= y <= other[3]))
        for other in map(bounds, others)
    )

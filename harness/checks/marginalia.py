"""Stamps and marginalia that a corpus leaves out throughout, and which are therefore no faults."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from curate.core.geometry import bounds
from curate.core.records import Polygon

# All chosen. Something is left out by design if that happens on so many pages, and so many times as often as not.
MARGIN_PAGES, STAMP_PAGES, OFTENER = 3, 2, 2
# A line above or below the text is in the margin if it is so many line heights away, or indented by this share.
APART, INDENTED = 1.5, 0.4
# A line is in a side margin if less than this share of it is within the width of the text.
INSIDE = 0.25
SAME_TEXT, SHORTEST, MOST_STAMPS = 0.7, 4, 2000
Lines = Mapping[str, list[dict]]
"""For each page, its uncovered lines, with their `text` and `margin`."""


def margin_of(polygon: Polygon, boxes: np.ndarray) -> str:
    """The margin that it lies in, given the bounds of the page's other writing. Empty if it is in the text."""
    left, top, right, bottom = bounds(polygon)
    widths, height = boxes[:, 2] - boxes[:, 0], np.median(boxes[:, 3] - boxes[:, 1])
    # Short lines may be marginalia themselves.
    long = boxes[widths >= np.median(widths)]
    start, end = long[:, 0].min(), long[:, 2].max()
    if min(right, end) - max(left, start) < INSIDE * (right - left):
        return "side"
    is_indented = left - start > INDENTED * (end - start)
    for name, gap in (("top", boxes[:, 1].min() - bottom), ("bottom", top - boxes[:, 3].max())):
        if gap > APART * height or (is_indented and gap > -height / 2):
            return name
    return ""


def transcribed_margins(outlines: Sequence[Polygon], boxes: np.ndarray) -> set[str]:
    """The margins in which a page's own regions lie."""
    outermost = {*boxes[:, :2].argmin(0).tolist(), *boxes[:, 2:].argmax(0).tolist()} if len(boxes) > 1 else ()
    return {margin_of(outlines[at], np.delete(boxes, at, 0)) for at in outermost} - {""}


def without_usual_omissions(
    lines: Lines, transcribed: Counter[str], texts: Callable[[], Iterable[str]]
) -> tuple[Lines, list[str]]:
    """The lines less those of a kind that the corpus leaves out, and a description of each such kind.

    `transcribed` counts the pages that have a region in each margin. `texts` gives every transcribed line.
    """
    left_out = Counter(margin for own in lines.values() for margin in {line["margin"] for line in own} if margin)
    margins = [
        name for name, pages in sorted(left_out.items()) if pages >= max(MARGIN_PAGES, OFTENER * transcribed[name])
    ]
    stamps = _recurring(lines)
    typed = Counter(_like(text, list(stamps)) for text in texts()) if stamps else Counter()
    omitted = [text for text, pages in stamps.items() if pages >= OFTENER * typed[text]]
    kept = {
        page: [line for line in own if line["margin"] not in margins and not _like(line["text"], omitted)]
        for page, own in lines.items()
    }
    described = [f"writing in the {name} margin ({left_out[name]:,} pages)" for name in margins]
    return kept, described + [f"“{text}” ({stamps[text]:,} pages)" for text in omitted]


def _recurring(lines: Lines) -> dict[str, int]:
    """Texts that are uncovered on several pages, and on how many."""
    pages: dict[str, set[str]] = defaultdict(set)
    for page, own in lines.items():
        for text in (line["text"] for line in own if len(line["text"]) >= SHORTEST):
            if (known := _like(text, list(pages))) or len(pages) < MOST_STAMPS:
                pages[known or text].add(page)
    return {text: len(own) for text, own in pages.items() if len(own) >= STAMP_PAGES}


def _like(text: str, others: list[str]) -> str:
    scorer = Levenshtein.normalized_similarity
    found = process.extractOne(text, others, scorer=scorer, processor=str.casefold, score_cutoff=SAME_TEXT)
    return found[0] if found else ""

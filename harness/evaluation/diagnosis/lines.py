"""What a run read on each true line, so that its prediction can be compared, and taken, line by line."""

from collections.abc import Sequence

import shapely

from curate.core.records import Region, lines_of
from curate.formats.levels import children_of, spread

MIN_SHARE = 0.3
"""Of a predicted word's area, that must lie on a true line for the word to belong to it."""


def predicted_lines(true: Sequence[Region], text: str | None, predicted: Sequence[Region]) -> dict[str, str]:
    """By the true line's id. Words go to lines by their boxes if both sides have them, else by aligning texts."""
    texts = {region.id: line for region, line in lines_of(true)}
    lines = [r for r in true if r.id in texts or (r.kind == "line" and not r.attributes.get("ignore"))]
    if not lines:
        return {}
    words = _boxed_words(predicted)
    if not words or any(len(region.polygon) < 3 for region in (*lines, *words)):
        text = " ".join((text or " ".join(line for _, line in lines_of(predicted))).split())
        return dict(zip(texts, map(str.strip, spread(list(texts.values()), text)), strict=False))
    outlines = [shapely.make_valid(shapely.Polygon(line.polygon)) for line in lines]
    found: dict[str, list[str]] = {line.id: [] for line in lines}
    for word in words:
        box = shapely.MultiPoint(word.polygon).convex_hull
        shared = shapely.area(shapely.intersection(outlines, box))
        if shared.max() > MIN_SHARE * box.area:
            found[lines[shared.argmax()].id].append(word.text or "")
    return {name: " ".join(own) for name, own in found.items()}


def _boxed_words(predicted: Sequence[Region]) -> list[Region]:
    """Each predicted line's words, or the line itself where they have no boxes. One line may span two true ones."""
    children = children_of(predicted)
    found = []
    for line, text in lines_of(predicted):
        words = [word for word in children.get(line.id, ()) if word.kind == "word" and word.text]
        whole = Region(line.id, line.kind, line.polygon, text)
        found += words if words and all(word.polygon for word in words) else [whole]
    return found

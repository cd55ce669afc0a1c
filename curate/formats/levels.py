"""Keeping the texts of a line, its words and their glyphs in agreement when one of them is corrected."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from curate.core.records import Region

JOINERS = {"block": "\n", "line": " ", "word": ""}


def children_of(regions: Sequence[Region]) -> dict[str | None, list[Region]]:
    children: dict[str | None, list[Region]] = {}
    for region in regions:
        children.setdefault(region.parent, []).append(region)
    return children


def spread(parts: Sequence[str], text: str, joiner: str = " ") -> list[str]:
    """Cut a text into one piece for each of the parts that it was edited from. The pieces keep their spaces."""
    from rapidfuzz.distance import Levenshtein

    old = joiner.join(parts)
    places = [len(text)] * (len(old) + 1)
    for edit in Levenshtein.opcodes(old, text):
        for offset in range(edit.src_end - edit.src_start):
            places[edit.src_start + offset] = min(edit.dest_start + offset, edit.dest_end)
    cuts, position = [0], 0
    for part in parts[:-1]:
        position += len(part) + len(joiner)
        # Cutting at the joiner gives letters that were put before a word to that word.
        cuts.append(max(cuts[-1], places[position - len(joiner)]))
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


def agreeing(before: Mapping[str, Region], regions: Sequence[Region]) -> list[Region]:
    """Copies in which each correction has reached the levels above and below it that were left as they were."""
    regions = [replace(region) for region in regions]
    children, earlier = children_of(regions), children_of(list(before.values()))

    def texts(family: Mapping[str | None, list[Region]], id: str) -> list[str]:
        return [inner.text or "" for inner in family.get(id, ())]

    known = [region for region in regions if region.id in before and region.kind in ("line", "word")]
    for region in reversed(known):
        old, new = texts(earlier, region.id), texts(children, region.id)
        # Drawing, deleting or moving a box corrects no text.
        same_boxes = [r.id for r in earlier.get(region.id, ())] == [r.id for r in children.get(region.id, ())]
        if region.text and region.text == before[region.id].text and same_boxes and old != new and all(new):
            region.text = _respelt(region.text, old, new, JOINERS[region.kind])
    for region in known:
        old = texts(earlier, region.id)
        if region.text != before[region.id].text and any(old) and old == texts(children, region.id):
            pieces = spread(old, region.text or "", JOINERS[region.kind])
            for inner, piece in zip(children[region.id], pieces, strict=True):
                inner.text = piece.strip()
    return regions


def _respelt(text: str, old: list[str], new: list[str], joiner: str) -> str:
    """The text with each old part replaced where it stands, so that the spacing between them stays."""
    if all(old):
        pieces, position = [], 0
        for was, now in zip(old, new, strict=True):
            start = text.find(was, position)
            if start < 0:
                break
            pieces += [text[position:start], now]
            position = start + len(was)
        else:
            return "".join(pieces) + text[position:]
    return joiner.join(new)

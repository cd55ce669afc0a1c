"""Keeping the texts of a line, its words and their glyphs in agreement when one of them is corrected."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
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


def moved_span(old: str, new: str, start: int, end: int) -> tuple[int, int] | None:
    """Where `old[start:end]` is in the corrected text; None if it is gone. Whole words stay whole."""
    places = [place for place in _aligned(old, new)[start:end] if place is not None]
    if not places:
        return None
    first, last = places[0], places[-1] + 1
    while not _within_word(old, start) and _within_word(new, first):
        first -= 1
    while not _within_word(old, end) and _within_word(new, last):
        last += 1
    return first, last


def _within_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isalnum()


def _aligned(old: str, new: str) -> list[int | None]:
    """Each old character's place in the new text. Whole words are paired first, so a new word takes no old letters."""
    from rapidfuzz.distance import Levenshtein

    was, now = (list(re.finditer(r"\w+|\S", text)) for text in (old, new))
    same = SequenceMatcher(None, [word[0] for word in was], [word[0] for word in now], autojunk=False)
    anchors = [(was[a + n].span(), now[b + n].span()) for a, b, size in same.get_matching_blocks() for n in range(size)]
    places: list[int | None] = [None] * len(old)
    source = target = 0
    for (start, end), (new_start, new_end) in [*anchors, ((len(old),) * 2, (len(new),) * 2)]:
        for edit in Levenshtein.opcodes(old[source:start], new[target:new_start]):
            for offset in range(min(edit.src_end - edit.src_start, edit.dest_end - edit.dest_start)):
                places[source + edit.src_start + offset] = target + edit.dest_start + offset
        places[start:end] = range(new_start, new_end)
        source, target = end, new_end
    return places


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
        if region.text and region.text == before[region.id].text and same_boxes and old != new:
            region.text = _respelt(region.text, old, new, JOINERS[region.kind])
    for region in known:
        old = texts(earlier, region.id)
        if region.text != before[region.id].text and any(old) and old == texts(children, region.id):
            pieces = _pieces(old, before[region.id].text or "", region.text or "", JOINERS[region.kind])
            for inner, piece in zip(children[region.id], pieces, strict=True):
                inner.text = piece
    return regions


def _pieces(parts: list[str], old: str, new: str, joiner: str) -> list[str | None]:
    """Each part's share of a corrected text. Where only some words have boxes, the others' text goes to none."""
    spans, rest, position = [], "", 0
    for part in parts:
        if (start := old.find(part, position)) < 0:
            break
        spans.append((start, start + len(part)))
        rest, position = rest + old[position:start], start + len(part)
    if len(spans) < len(parts) or not re.search(r"\w", rest + old[position:]):
        return [piece.strip() for piece in spread(parts, new, joiner)]
    return [moved and new[slice(*moved)].strip() for moved in (moved_span(old, new, *span) for span in spans)]


def _respelt(text: str, old: list[str], new: list[str], joiner: str) -> str:
    """The text with each old part replaced where it stands, so that the spacing between them stays.

    A part that has no text is unknown, and not empty: it changes nothing.
    """
    pieces, position = [], 0
    for was, now in zip(old, new, strict=True):
        start = text.find(was, position)
        if start < 0 or (now and not was):
            # Fewer boxes than the text has words, or characters, stand for only a part of it.
            whole = joiner.join(new)
            covers = len(whole.split()) >= len(text.split()) if joiner else len(whole) >= len(text)
            return whole if all(new) and covers else text
        pieces += [text[position:start], now or was]
        position = start + len(was)
    return "".join(pieces) + text[position:]

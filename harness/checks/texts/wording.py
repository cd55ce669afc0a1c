"""Saying what differs, and mending a stored text without losing its markup, case or line breaks."""

import unicodedata

from rapidfuzz.distance import Levenshtein

from curate.core.bidi import is_right_to_left, isolated
from curate.core.text import Normalization, differences, marked
from harness.checks.texts.error_model import ErrorKind, error_between

CONTEXT = 12


def mended(stored: str, wanted: str, conventions: Normalization, capitals: bool = False) -> str:
    """`stored`, edited only where its normal form differs from `wanted`. Empty if that would lose its markup.

    `capitals` says that new letters are to be capitals, where case is not judged.
    """
    stored, text = unicodedata.normalize("NFC", stored), conventions(stored)
    cased = str.upper if capitals else str
    if text in (stored, "") or error_between(conventions(wanted), text)[0] == ErrorKind.UNRELATED:
        return cased(wanted)
    wanted = conventions(wanted)
    # Where in the stored text each character of the normal form starts.
    plain = "".join(" " if one.isspace() else one.lower()[0] for one in stored)
    starts = [len(stored)] * (len(text) + 1)
    lowered = "".join(one.lower()[0] for one in text)
    for block in Levenshtein.opcodes(lowered, plain):
        for step in range(block.src_end - block.src_start):
            starts[block.src_start + step] = min(block.dest_start + step, block.dest_end)
    result = stored
    for block in reversed(list(Levenshtein.opcodes(text, wanted))):
        if block.tag != "equal":
            start = starts[block.src_start]
            end = max(start, starts[block.src_end - 1] + 1) if block.src_end > block.src_start else start
            result = result[:start] + cased(wanted[block.dest_start : block.dest_end]) + result[end:]
    if conventions(result) == wanted:
        return result
    return "" if conventions.has_markup(stored) else cased(wanted)


def reason_for(text: str, shown: str, opening: str = "the image reads") -> str:
    """Why `text` is suspected, given what the image seems to show."""
    if not shown:
        return "nothing legible is written there"
    if not text or error_between(shown, text)[0] == ErrorKind.UNRELATED:
        return f"{opening} “{isolated(_brief(shown))}”"
    pieces = differences(text, shown)
    changed = [at for at, piece in enumerate(pieces) if not piece.same]
    before = "".join(piece.first for piece in pieces[: changed[0]])
    after = "".join(piece.first for piece in pieces[changed[-1] + 1 :])
    middle = marked(text[len(before) : len(text) - len(after)], shown[len(before) : len(shown) - len(after)])
    before = before if len(before) <= 2 * CONTEXT else f"…{before[-CONTEXT:]}"
    after = after if len(after) <= 2 * CONTEXT else f"{after[:CONTEXT]}…"
    if is_right_to_left(before + middle + after):
        # Unlike a bracket, an arrow does not turn with its text.
        middle = middle.replace("→", "←")
    return f"{opening} {isolated(before + middle + after)}"


def _brief(text: str) -> str:
    return text if len(text) <= 6 * CONTEXT else f"{text[: 5 * CONTEXT]}…"

"""What a reader makes of one piece of writing: of its text, and of copies of the text with errors planted in them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.cache import Arrays, pack_json, unpack_json
from curate.core.bidi import to_logical, to_visual
from curate.core.text import Normalization
from harness.checks.texts.entries import Writing
from harness.checks.texts.error_model import ErrorKind, changed, error_between
from harness.checks.texts.measuring import Comparison, Measures, Site, replaced
from harness.checks.texts.planting import Planter
from harness.checks.texts.reading import Reader
from harness.checks.texts.spans import Line
from harness.learning.ctc import Frames, encode
from harness.stages.crops import frame_of
from harness.stages.scripts import layouts_of

# A look-alike is drawn with the reader's own odds, raised to this power.
LOOK_ALIKE = 0.3
ILLEGIBLE = 0.3
"""A line is not judged if its reading differs by more than this share even from the text as it would be mended."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """Texts are normalized. The arrays have a row for each candidate: the stored text's first, then the copies'."""

    reading: str
    confidence: float
    """The log probability of the reading, not yet calibrated."""
    gap: float
    """By how many nats the reading beats the text."""
    distance: float
    """The share of the text that the reading does not bear out."""
    visual: str
    right_to_left: bool
    edits: list[tuple[int, int, str]]
    """The stored text's candidates, as edits of `visual`."""
    frame: list[list[float]]
    """The line's corners on the image, if they are known."""
    measures: np.ndarray
    sites: np.ndarray
    """Candidates for one span of one text have one number. They count up from 0."""
    confusions: np.ndarray
    mends: np.ndarray
    """Whether a copy's candidate is the text that the copy was made from."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Judgement":
        return cls(**{name: own for name, own in arrays.items() if name != "meta"} | unpack_json(arrays["meta"]))

    @property
    def is_far(self) -> bool:
        """Whether the text is so unlike the reading, beyond one character, that it is wrong or illegible."""
        return self.distance > max(ILLEGIBLE, 1.5 / max(len(self.visual), len(self.reading), 2))

    def edited(self, candidates: Sequence[int]) -> str:
        """The text with these candidates taken, in logical order."""
        return to_logical(replaced(self.visual, [self.edits[at] for at in candidates]), self.right_to_left).text


def judgement_arrays(reader: Reader, stored: str | None, writing: Writing) -> Arrays:
    """A `Judgement`, as the cache keeps it."""
    text = reader.conventions(stored or "")
    right_to_left = reader.right_to_left(text)
    # Laid end to end, the lines make one long line of their own direction.
    lines = writing.lines[::-1] if right_to_left else writing.lines
    frames = reader.frames(lines, "".join(layouts_of(text)))
    if len(layouts_of(text)) > 1:
        right_to_left = bool(frames([to_visual(text, False).text, to_visual(text, True).text]).argmax())
    visual, hidden = to_visual(text, right_to_left), _hidden_places(stored or "", reader.conventions)
    places = [*visual.restored(), 0 if right_to_left else len(text)]
    line = Line(reader, frames)
    own = Comparison(line, visual.text, [places[min(place, len(text))] for place in hidden])

    whole = line.whole(visual.text)
    sites = [] if stored is None else [site for site in (*map(own.local, own.spans), own.whole()) if site]
    if stored is None or any(site.measures[0].whole for site in sites):
        reading = line.stretch(whole).readings[0] if stored is None else own.best(whole)[0]
    else:
        reading = replaced(own.text, [(span.start, span.end, own.best(span)[0]) for span in own.spans])
    planted = list(_planted(line, own.text)) if text and not hidden else []
    every = [*sites, *(site for site, _ in planted)]
    mends = [False] * sum(len(site.pieces) for site in sites) + [one for _, found in planted for one in found]
    meta = {
        "reading": _broken(reading, frames, [len(one.values) for one in lines], right_to_left),
        "confidence": float(line.stretch(whole).fits([reading])[0]),
        "gap": float(max(own.best(whole)[1], sum(own.best(span)[1] for span in own.spans))),
        "distance": own.distance(reading),
        "visual": own.text,
        "right_to_left": right_to_left,
        "edits": [(site.span.start, site.span.end, piece) for site in sites for piece in site.pieces],
        "frame": _frame(frames, writing) if sites else [],
    }
    measures = np.array([row for site in every for row in site.measures]).reshape(-1, len(Measures._fields))
    return {
        "meta": pack_json(meta),
        "measures": measures.clip(-1e4, 1e4).astype(np.float16),
        "sites": np.array([number for number, site in enumerate(every) for _ in site.pieces], np.int16),
        "confusions": np.array([one for site in every for one in site.confusions], np.uint32),
        "mends": np.array(mends, bool),
    }


def _planted(line: Line, text: str) -> Iterator[tuple[Site, list[bool]]]:
    """For each copy, the site that holds its error, and which candidates there undo it."""
    reader, frames = line.reader, line.frames
    draw = random.Random(f"{text} {frames.best_path()}")

    def look_alike(at: int) -> str:
        first, last = frames.align(text)[at]
        odds = np.exp(LOOK_ALIKE * frames.log_probs[first:last, 1:].max(0, initial=-30))
        odds[encode(text[at], frames.alphabet)[0] - 1] = 0
        return draw.choices(frames.alphabet, (odds * [one.isalnum() for one in frames.alphabet] + 1e-9).tolist())[0]

    planter = Planter(text, reader.texts, reader.words, look_alike, frames, draw)
    for _ in range(int(reader.plants + draw.random())):
        if (copy := reader.conventions(planter.planted())) in (text, ""):
            continue
        trial, (start, gained, _) = Comparison(line, copy), changed(copy, text)
        # A word that is added or dropped brings a space, which may lie on either side of it.
        holding = [span for span in trial.spans if span.start <= start + 1 and start + len(gained) <= span.end + 1]
        is_local = holding and error_between(text, copy)[0] != ErrorKind.UNRELATED
        site = trial.local(max(holding, key=lambda span: trial.misfits[span][0])) if is_local else trial.whole()
        if site:
            yield site, [replaced(copy, [(site.span.start, site.span.end, new)]) == text for new in site.pieces]


def _hidden_places(stored: str, conventions: Normalization) -> list[int]:
    """Where in the normalized text the image shows something that is skipped, such as a crossed-out word."""
    if not (conventions.skip and Normalization(skip=conventions.skip).has_markup(stored)):
        return []
    edits = Levenshtein.editops(stored.lower(), conventions(stored).lower())
    return sorted({edit.dest_pos for edit in edits if stored[edit.src_pos : edit.src_pos + 1] in _marks(conventions)})


def _marks(conventions: Normalization) -> set[str]:
    return {example[0] for example in conventions.skip} | {example[-1] for example in conventions.skip}


def _frame(frames: Frames, writing: Writing) -> list[list[float]]:
    """The corners of what the frames cover, which may be less or more than the crop."""
    if not writing.outline[0]:
        return []
    corners, (first, last) = frame_of(*writing.outline), np.clip(frames.extent, 0, 1)
    top, bottom = corners[1] - corners[0], corners[2] - corners[3]
    found = [corners[0] + first * top, corners[0] + last * top, corners[3] + last * bottom, corners[3] + first * bottom]
    return np.round(found, 1).tolist()


def _broken(visual: str, frames: Frames, lengths: Sequence[int], right_to_left: bool) -> str:
    """A reading in logical order, with a line break for each space that stands between two lines."""
    reading, sources = to_logical(visual, right_to_left)
    if len(lengths) < 2:
        return reading
    seams = np.cumsum(np.add(lengths, 2)) - 2
    runs = zip(reading, frames.align(visual)[list(sources)], strict=True)
    return "".join("\n" if one == " " and ((a <= seams) & (seams < b)).any() else one for one, (a, b) in runs)

"""Reading an address from the bottom up, through any pipeline, no further than is needed to route it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np

from curate.core.geometry import as_polygon
from curate.core.records import Polygon
from curate.imaging.ink import Ink, analyse
from curate.imaging.raster import scaled
from harness.mail.layout.placement import Placement
from harness.mail.parsing.gazetteer import default_priors
from harness.mail.parsing.grammar import Address, Line, interpret, probabilities_from
from harness.mail.parsing.posteriors import posteriors_of
from harness.mail.parsing.shapes import Shapes, shapes_in
from harness.stages.crops import cut, frame_of
from harness.stages.pipeline import Pipeline
from harness.stages.protocols import Crop, Recognition

# Reading stops at the first of these probabilities. Below the second, the last lines are read again in other ways.
SURE, SURE_ENOUGH = 0.998, 0.95
USUAL_LINES, MOST_LINES = 3, 6
# In nats: how much better another way up must read than the one that the layout suggests.
TURNING_COST = 3.0
LEGIBLE = 0.8
# The share of a stroke's width that thinning takes away.
THINNING = 0.35


class Augmentation(NamedTuple):
    """Another way to show a line to the recognizer."""

    stretch: float = 1.0
    """Parts crowded letters."""
    thinned: bool = False
    """Opens the loops of a broad pen."""
    uncleaned: bool = False
    """Gives back strokes that went with a postmark or an underline."""


AUGMENTATIONS = (
    Augmentation(uncleaned=True),
    Augmentation(2.0, thinned=True),
    Augmentation(3.5),
    Augmentation(thinned=True),
    Augmentation(2.0, uncleaned=True),
)


@dataclass
class Parse:
    """One way up of one block, as far as it has been read."""

    placement: Placement
    view: np.ndarray
    pipeline: Pipeline
    detected: list[Polygon]
    crops: list[list[Crop]]
    """Line by line from the top. All coordinates here are the view's."""
    read: dict[int, list[tuple[Crop, Recognition]]] = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)
    address: Address = field(default_factory=cache(lambda: Address((), 0)))
    augmentations: list[Address] = field(default_factory=list)
    """Of a piece that was in doubt. `address` is the one that best supports the country that they give."""
    others: list[Address] = field(default_factory=list)
    """Readings of the same block with its lines found in other ways."""

    @property
    def evidence(self) -> np.ndarray:
        """Of all its readings together."""
        return mean_evidence([address.evidence for address in (*(self.augmentations or [self.address]), *self.others)])

    @cached_property
    def ink(self) -> Ink:
        left, top, right, bottom = self.placement.window(self.view)
        return analyse(self.view[top:bottom, left:right])

    def shapes(self, outline: Polygon) -> Shapes:
        return shapes_in(self.ink, outline, self.placement.window(self.view)[:2])

    def address_of(self, lines: Sequence[Line]) -> Address:
        return Address(lines, len(self.crops), whole=bool(self.placement.lines))

    @cached_property
    def outlines(self) -> list[Polygon]:
        points = [[point for crop in line for point in crop.region.polygon] for line in self.crops]
        return [as_polygon(frame_of(as_polygon(own)).round(1)) if own else () for own in points]

    @cached_property
    def last_shapes(self) -> list[Shapes]:
        """Of the last three lines, from the top."""
        return [self.shapes(outline) for outline in self.outlines[-USUAL_LINES:]]

    @property
    def sure(self) -> bool:
        return self.address.probabilities().max() >= SURE

    @property
    def legibility(self) -> float:
        """The recognizer's mean confidence in the characters that it found."""
        peaks = [line.letters.confidences for line in self.lines]
        return float(np.concatenate(peaks).mean()) if sum(map(len, peaks)) else 0.0

    @property
    def support(self) -> float:
        """How much more this looks like an address than like any text, in nats."""
        return float(np.logaddexp.reduce(np.log(default_priors()) + self.address.evidence.sum(0)))

    def recognize(self, number: int) -> list[tuple[Crop, Recognition]]:
        if number not in self.read:
            self.read[number] = [(crop, self.pipeline.recognizer.recognize(crop)) for crop in self.crops[number]]
        return self.read[number]

    def route(self) -> None:
        for number in range(len(self.crops))[: -MOST_LINES - 1 : -1]:
            self.lines.append(interpret(number, posteriors_of(self.recognize(number))))
            self.address = self.address_of(self.lines)
            complete = self.address.coded or self.lines[-1].street or len(self.lines) >= USUAL_LINES
            if complete and self.sure:
                return

    def reread(self) -> None:
        """Try more words, and then augmentations of the last lines, while the country is in doubt."""
        first = [interpret(line.number, line.letters, at < USUAL_LINES) for at, line in enumerate(self.lines)]
        self.augmentations = [self.address_of(first)]
        readings = [self.read]
        telling = [line.number for at, line in enumerate(first[:USUAL_LINES]) if self._may_tell(line, at)]
        for augmentation in AUGMENTATIONS if telling else ():
            if probabilities_from(self.evidence).max() >= SURE_ENOUGH:
                break
            if augmentation.uncleaned and (self.placement.lines or not self.ink.rules.any()):
                continue
            read = {
                number: [self._recognize_as(augmentation, crop) for crop in self.crops[number]] for number in telling
            }
            again = {number: interpret(number, posteriors_of(own), True) for number, own in read.items()}
            self.augmentations.append(self.address_of([again.get(line.number, line) for line in first]))
            readings.append(self.read | read)
        country = int(probabilities_from(self.evidence).argmax())
        best = best_for(country, [address.evidence for address in self.augmentations])
        self.address, self.read = self.augmentations[best], readings[best]
        self.lines = list(self.address.lines)

    def _may_tell(self, line: Line, from_bottom: int) -> bool:
        """Whether the line is not plainly an endorsement, the street or the addressee."""
        endorsement = line.aside and len(line.letters.text) > 2
        return not (endorsement or (from_bottom and line.street) or (line.number == 0 and len(self.crops) > 2))

    def _recognize_as(self, augmentation: Augmentation, crop: Crop) -> tuple[Crop, Recognition]:
        pixels = cut(self.view, crop.region).pixels if augmentation.uncleaned else crop.pixels
        if pixels.size:
            if augmentation.thinned:
                size = round(2 * THINNING * self.ink.stroke) + 1
                pixels = cv2.dilate(scaled(pixels, 2), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)))
            pixels = cv2.resize(pixels, None, fx=augmentation.stretch, fy=1)
        return crop, self.pipeline.recognizer.recognize(Crop(crop.region, pixels))


def mean_evidence(readings: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of the likelihood ratios, so that one lucky reading among several counts for less."""
    return np.logaddexp.reduce(readings) - np.log(len(readings))


def best_for(country: int, readings: Sequence[np.ndarray]) -> int:
    """Which reading best supports a country. A later one may do so by accident, so it must win by a nat."""
    return int(np.argmax([evidence[:, country].sum() + (at == 0) for at, evidence in enumerate(readings)]))


def parse_plain(image: np.ndarray, turns: Sequence[int], pipeline: Pipeline) -> Parse:
    """An image that is all address, read the way up in which it makes most sense. `turns` are the ways to try."""
    first, *others = map(Placement, turns)
    best = read_placed(first.view(image), first, pipeline)
    lead = TURNING_COST
    for placement in others:
        # Some letters read as well upside down, but no line does on its side.
        if best.legibility > LEGIBLE and (best.sure or (placement.turns - best.placement.turns) % 2):
            continue
        other = read_placed(placement.view(image), placement, pipeline)
        if _plausibility(other) > _plausibility(best) + lead and other.support > best.support + 2:
            best, lead = other, 0.0
    if not best.sure:
        best.reread()
    return best


def read_placed(view: np.ndarray, placement: Placement, pipeline: Pipeline) -> Parse:
    """The address, through all of a pipeline's stages, which see nothing else of the piece."""
    view = placement.isolated(view)
    regions = pipeline.detector.detect(view)
    crops = pipeline.segmenter.segment(view, regions)
    lines = [[crops[index] for index in line] for line in pipeline.orderer.order([crop.region for crop in crops])]
    parsed = Parse(placement, view, pipeline, [region.polygon for region in regions], lines)
    parsed.route()
    return parsed


def _plausibility(parsed: Parse) -> float:
    return parsed.support + 30 * parsed.legibility

"""Reading an address from the bottom up, through any pipeline, no further than is needed to route it."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from curate.geometry import as_polygon
from curate.records import Polygon
from harness.mail.envelope import Placement, placements
from harness.mail.gazetteer import default_priors
from harness.mail.grammar import Address, Line, interpret
from harness.mail.ink import Ink, analyse
from harness.mail.letters import letters_of
from harness.mail.shapes import Shapes, shapes_in
from harness.stages.crops import cut, frame_of
from harness.stages.pipeline import Pipeline
from harness.stages.protocols import Crop, Recognition

SURE = 0.998
USUAL_LINES, MOST_LINES = 3, 6
# In nats: how much better another way up must read than the one that the layout suggests.
TURNING_COST = 3.0
LEGIBLE = 0.8
SECOND_LOOK_STRETCH = 2.0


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
    address: Address = field(default_factory=lambda: Address([], 0))

    @cached_property
    def ink(self) -> Ink:
        return analyse(self.view)

    @cached_property
    def outlines(self) -> list[Polygon]:
        points = [[point for crop in line for point in crop.region.polygon] for line in self.crops]
        return [as_polygon(frame_of(as_polygon(own)).round(1)) if own else () for own in points]

    @cached_property
    def last_shapes(self) -> list[Shapes]:
        """Of the last three lines, from the top."""
        return [shapes_in(self.ink, outline) for outline in self.outlines[-USUAL_LINES:]]

    @property
    def sure(self) -> bool:
        return self.address.chances().max() >= SURE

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
            self.lines.append(interpret(number, letters_of(self.recognize(number))))
            self.address = Address(self.lines, len(self.crops))
            complete = self.address.coded or self.lines[-1].street or len(self.lines) >= USUAL_LINES
            if complete and self.sure:
                return

    def look_again(self) -> None:
        """Try more words. Then read the last lines stretched, to part crowded letters, and uncleaned."""
        self.lines = [interpret(line.number, line.letters, at < USUAL_LINES) for at, line in enumerate(self.lines)]
        self.address = Address(self.lines, len(self.crops))
        for at, line in enumerate(self.lines[:USUAL_LINES]):
            crops = self.crops[line.number]
            looks = [[Crop(crop.region, _stretched(crop.pixels)) for crop in crops]]
            if self.ink.rules.any() and shapes_in(self.ink, self.outlines[line.number]).ruled:
                looks.append([cut(self.view, crop.region) for crop in crops])
            for look in looks:
                if self.sure:
                    return
                read = [(crop, self.pipeline.recognizer.recognize(crop)) for crop in look]
                before = self.lines, self.address, self.support
                self.lines = [*self.lines[:at], interpret(line.number, letters_of(read), True), *self.lines[at + 1 :]]
                self.address = Address(self.lines, len(self.crops))
                # Every further try is a further chance of an accident.
                if self.support > before[2] + 1:
                    self.read[line.number] = read
                else:
                    self.lines, self.address, _ = before


def parse(image: np.ndarray, pipeline: Pipeline) -> Parse:
    """The piece, read the way up in which it makes most sense."""
    first, *others = placements(image)
    best = _read(image, first, pipeline)
    lead = TURNING_COST
    for placement in others:
        # Some letters read as well upside down, but no line does on its side.
        if best.legibility > LEGIBLE and (best.sure or (placement.turns - best.placement.turns) % 2):
            continue
        other = _read(image, placement, pipeline)
        if _sense(other) > _sense(best) + lead and other.support > best.support + 1:
            best, lead = other, 0.0
    if not best.sure:
        best.look_again()
    return best


def _sense(parsed: Parse) -> float:
    return parsed.support + 30 * parsed.legibility


def _read(image: np.ndarray, placement: Placement, pipeline: Pipeline) -> Parse:
    view = placement.view(image)
    regions = [region for region in pipeline.detector.detect(view) if placement.holds(region.polygon, image.shape)]
    crops = pipeline.segmenter.segment(view, regions)
    lines = [[crops[index] for index in line] for line in pipeline.orderer.order([crop.region for crop in crops])]
    parsed = Parse(placement, view, pipeline, [region.polygon for region in regions], lines)
    parsed.route()
    return parsed


def _stretched(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=SECOND_LOOK_STRETCH, fy=1) if pixels.size else pixels

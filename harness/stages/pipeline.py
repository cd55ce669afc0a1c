"""Detect, segment, recognize, order: four objects, any of which can be swapped with `dataclasses.replace`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from math import prod

import numpy as np

from curate.core.bidi import even_spans
from curate.core.geometry import as_polygon
from curate.core.records import Region
from curate.core.text import graphemes
from harness.stages.crops import cut, frame_of, slice_of, whole
from harness.stages.order import LineOrder
from harness.stages.protocols import Crop, Detector, Orderer, Reading, Recognition, Recognizer, Segmenter

# Each stage, with the method that it must have.
STAGES = {"detector": "detect", "segmenter": "segment", "recognizer": "recognize", "orderer": "order"}
Line = Sequence[tuple[Crop, Recognition]]


@dataclass(frozen=True)
class WholeImage:
    """The detector for images that are already one line, word or character."""

    def detect(self, image: np.ndarray) -> list[Region]:
        return [whole(image)]


@dataclass(frozen=True)
class Cutter:
    """The segmenter that takes each region as it is."""

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        return [cut(image, region) for region in regions]


@dataclass(frozen=True)
class Pipeline:
    detector: Detector
    segmenter: Segmenter
    recognizer: Recognizer
    orderer: Orderer = field(default_factory=LineOrder)

    def read(self, image: np.ndarray) -> Reading:
        detected = self.detector.detect(image)
        crops = self.segmenter.segment(image, detected)
        found = [(crop, self.recognizer.recognize(crop)) for crop in crops]
        # Only the texts can say which way the lines and columns run.
        order = self.orderer.order([replace(crop.region, text=read.text) for crop, read in found])
        reading = assemble([[found[index] for index in line] for line in order])
        reading.stages = {
            "detect": [region.polygon for region in detected],
            "segment": [crop.region.polygon for crop in crops],
        }
        return reading


def assemble(lines: Sequence[Line]) -> Reading:
    """The text, regions and confidence of recognized crops, given line by line in reading order.

    A crop of a line becomes a line region, whose words are placed by their characters' spans. Smaller crops
    become the words of one line region. A word's `cuts` attribute holds the borders between its graphemes,
    from the left.
    """
    lines = [kept for line in lines if (kept := [(crop, read) for crop, read in line if read.text.strip()])]
    regions: list[Region] = []
    number = 0
    for line in lines:
        for group in [[part] for part in line] if line[0][0].region.kind in ("line", "block") else [line]:
            number += 1
            regions += _line_regions(f"l{number}", group)
    return Reading(
        text="\n".join(map(_text, lines)),
        confidence=prod(read.confidence for line in lines for _, read in line) if lines else 0.0,
        regions=regions,
    )


def _text(line: Line) -> str:
    return " ".join(read.text.strip() for _, read in line)


def _line_regions(name: str, line: Line) -> list[Region]:
    points = [point for crop, _ in line for point in crop.region.polygon]
    polygon = as_polygon(points if len(line) == 1 or not points else frame_of(as_polygon(points)))
    regions = [Region(name, "line", polygon, _text(line), confidence=prod(read.confidence for _, read in line))]
    for crop, read in line:
        frame = frame_of(*crop.region.outline) if crop.region.polygon else None
        spans = read.spans or even_spans(read.text)
        words = list(re.finditer(r"\S+", read.text))
        for found in words:
            inside = sorted(spans[at] for at in accumulate(map(len, graphemes(found[0])[:-1]), initial=found.start()))
            word = Region(f"{name}w{len(regions)}", "word", (), found[0], name, confidence=read.confidence)
            if read.confidences and len(words) > 1:
                word.confidence = prod(read.confidences[found.start() : found.end()])
            if crop.region.kind == "word" and len(words) == 1:
                word.polygon = crop.region.polygon
            elif frame is not None:
                word.polygon = slice_of(frame, inside[0][0], inside[-1][1])
            if frame is not None and read.spans:
                shares = np.array([start for start, _ in inside[1:]])[:, None, None]
                word.attributes["cuts"] = np.round((1 - shares) * frame[[0, 3]] + shares * frame[[1, 2]]).tolist()
            regions.append(word)
    return regions

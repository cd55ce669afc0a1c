"""A worker's part in training: finding a picture's lines, distorting them if asked, and computing their features."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.cache import Arrays
from curate.core.geometry import bounds
from curate.core.records import Outline, Region
from curate.imaging.clean_line import CleanLine, whitened
from curate.imaging.distortions.rendering import render
from curate.imaging.picture import Picture
from curate.views.sampling import draw_recipes
from harness.stages.backbones.line_normalization import Framing, Strip, strip_of
from harness.stages.backbones.protocol import Backbone
from harness.stages.crops import cut
from harness.stages.layout import layout_for
from harness.stages.order import LineOrder
from harness.stages.protocols import CROPS, Crop, InputKind

DISTORTIONS = ("rotate", "elastic", "stroke", "blur")
# A detected line is given its share of a text only if the pretrained reader finds this much of it there.
MIN_SIMILARITY = 0.5


@dataclass(frozen=True)
class Job:
    picture: Picture
    kind: InputKind
    outlines: tuple[Outline, ...]
    variant: int
    right_to_left: bool = False
    """Whether detected lines are put in that order."""

    @property
    def detects(self) -> bool:
        return not self.outlines and self.kind not in CROPS

    @property
    def redetects(self) -> bool:
        """Truth is outlined more tidily than the detector will do it, so every other variant takes its crops."""
        return bool(self.outlines) and self.kind not in CROPS and self.variant % 2 == 1

    def key(self) -> tuple[str, str]:
        found_by = self.detects or self.redetects, self.detects and self.right_to_left
        layout = (self.kind, *found_by) if any(found_by) else ()
        return self.picture.image, repr((self.picture.recipe, self.outlines, self.variant, layout))


def strips_of(job: Job) -> list[Strip]:
    image = job.picture.gray()
    if job.detects:
        crops = _detected(image, job)
    else:
        crops = [cut(image, Region("", "line", own, baseline=baseline)) for own, baseline in job.outlines or [((), ())]]
    if job.redetects:
        detected = _detected(image, job)
        crops = [next((other for other in detected if _same_line(crop, other)), crop) for crop in crops]
    seed = zlib.crc32(f"{job.picture.image} {job.picture.recipe} {job.variant}".encode())
    framed = (
        _distorted(crop.pixels, seed + number) if job.variant else (crop.pixels, Framing())
        for number, crop in enumerate(crops)
    )
    return [strip_of(CleanLine(pixels), framing) for pixels, framing in framed]


def extract(backbone: Backbone, with_strips: bool, job: Job) -> Arrays:
    strips = strips_of(job)
    found = [backbone.features(strip) for strip in strips]
    return {f"strip {number}": strip.pixels for number, strip in enumerate(strips) if with_strips} | {
        "values": np.concatenate([np.empty((0, backbone.width), np.float16), *(line.values for line in found)]),
        "frames": np.array([len(line.values) for line in found], np.int32),
        "extents": np.array([line.extent for line in found], np.float32),
    }


def share_out(truth: Sequence[str], readings: Sequence[str]) -> list[str]:
    """For each detected line, given roughly what it says, its part of the true lines; empty where that is unsure."""
    if len(truth) == len(readings):
        return list(truth)
    whole = " ".join(truth) + " "
    # Where each character of the readings falls in the truth.
    places = [
        min(block.dest_start + step, block.dest_end)
        for block in Levenshtein.opcodes("".join(f"{line.lower():.{len(line)}} " for line in readings), whole.lower())
        for step in range(block.src_end - block.src_start)
    ]
    spaces = np.array([-1, *(at for at, character in enumerate(whole) if character == " ")])
    ends = [places[end - 1] for end in accumulate(len(line) + 1 for line in readings)]
    cuts = [0, *(int(spaces[abs(spaces - end).argmin()]) + 1 for end in ends)]
    shares = [whole[start:end].strip() for start, end in pairwise(cuts)]
    return [
        share if Levenshtein.normalized_similarity(share.lower(), line.lower()) >= MIN_SIMILARITY else ""
        for share, line in zip(shares, readings, strict=True)
    ]


def _detected(image: np.ndarray, job: Job) -> list[Crop]:
    detector, segmenter = layout_for(job.kind)
    crops = segmenter.segment(image, detector.detect(image))
    orderer = LineOrder(True) if job.right_to_left else LineOrder()
    return [crops[index] for line in orderer.order([crop.region for crop in crops]) for index in line]


def _same_line(true: Crop, detected: Crop) -> bool:
    if (baseline := true.region.baseline) and baseline[-1][0] - baseline[0][0] < abs(baseline[-1][1] - baseline[0][1]):
        return False  # The detector takes every line to be upright.
    offsets = np.subtract(bounds(true.region.polygon), bounds(detected.region.polygon)) / len(detected.pixels)
    return bool(abs(offsets[[0, 2]]).max() < 0.8 and abs(offsets[[1, 3]].mean()) < 0.3)


def _distorted(pixels: np.ndarray, seed: int) -> tuple[np.ndarray, Framing]:
    random, usual = np.random.default_rng(seed), Framing()
    pixels = whitened(pixels)
    for recipe in draw_recipes(pixels, 1, seed, operations=DISTORTIONS):
        pixels = render(pixels, recipe)
    reach = random.uniform(0.85, 1.2)
    return pixels, Framing(
        usual.reach * reach, usual.widen * reach**0.4 * random.uniform(0.85, 1.15), random.normal(0, 0.12)
    )

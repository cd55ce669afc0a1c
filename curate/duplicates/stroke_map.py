"""An image reduced to its ink: no paper, no lighting, and strokes of about one width whatever the resolution."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from curate.imaging.binarization import binarize
from curate.imaging.components import grown, pen_width
from curate.imaging.raster import reduced, scaled

MAX_PIXELS = 1_500_000
STROKE = 2.0
# The longer side of a lone character is never reduced below this.
MIN_SIDE = 40
FEATURE_PIXELS = 120_000
FEATURE_INK = 550
FEATURE_STROKES = 0.7, 2.0
FORM_INK, FORM_STROKE = 2000, 1.2
# Less ink than this, in stroke widths, is a lone character, and too plain to have features.
LONE = 40
# Writing this much paler than the rest, such as pencil on a printed form, still counts in full.
PALEST = 0.35
FEATURE_MARGIN = 4
MAX_FEATURES = 500
NO_FEATURES = np.empty((0, 4), np.float32), np.empty((0, 128), np.float32)


@dataclass(frozen=True)
class StrokeMap:
    darkness: np.ndarray
    """uint8, from 0 for paper to 255 for the core of a typical stroke."""
    stroke: float
    """A stroke's width there."""

    @cached_property
    def features(self) -> tuple[np.ndarray, np.ndarray]:
        """Letter-sized blobs, strongest first: their x, y, size and angle, and unit-length SIFT descriptors."""
        if self.length < LONE:
            return NO_FEATURES
        # The less ink there is, the closer it is looked at, so that a word has as many features as an address.
        return self._features_at(np.clip((FEATURE_INK / self.length) ** 0.5, *FEATURE_STROKES))

    def telling_features(self) -> tuple[np.ndarray, np.ndarray]:
        """For the index. More ink than an address has may be a form, whose few entries need features of their own."""
        return self._features_at(FORM_STROKE) if self.length > FORM_INK else self.features

    def _features_at(self, stroke: float) -> tuple[np.ndarray, np.ndarray]:
        left, top, width, height = cv2.boundingRect((self.darkness > 100).view(np.uint8))
        scale = min(stroke / self.stroke, (FEATURE_PIXELS / (width * height)) ** 0.5)
        small = scaled(self.darkness[top : top + height, left : left + width], scale)
        stretch = np.array([width / small.shape[1], height / small.shape[0]])
        small = cv2.normalize(small, small.copy(), 0, 255, cv2.NORM_MINMAX)
        small = np.pad(small, FEATURE_MARGIN)
        points, descriptors = cv2.SIFT.create(MAX_FEATURES, 3, 0.05, 10, 1.6, True).detectAndCompute(small, None)
        if not points:
            return NO_FEATURES
        strongest = np.argsort([-point.response for point in points], kind="stable")
        places = np.array([(*point.pt, point.size, point.angle) for point in points], np.float32)[strongest]
        descriptors = descriptors[strongest]
        places[:, :2] = (places[:, :2] + 0.5 - FEATURE_MARGIN) * stretch + (left - 0.5, top - 0.5)
        places[:, 2] /= scale
        places[:, 3] *= np.pi / 180
        return places, np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))

    @cached_property
    def length(self) -> float:
        """Of all the strokes together, in stroke widths: about 15 for a digit, and 200 for a word."""
        return np.count_nonzero(self.darkness > 127) / self.stroke**2

    @cached_property
    def spread(self) -> tuple[float, float, float]:
        """The ink's centre, and its mean distance from it."""
        m = cv2.moments(np.maximum(self.darkness, 40) - 40)
        mass = max(m["m00"], 1)
        return m["m10"] / mass, m["m01"] / mass, max(1.0, ((m["mu20"] + m["mu02"]) / mass) ** 0.5)


def stroke_map(pixels: np.ndarray) -> StrokeMap | None:
    """None if no ink stands out from the paper."""
    found = binarize(reduced(pixels, MAX_PIXELS)[0])
    if cv2.countNonZero(found.mask) < 3:
        return None
    stroke, darkness = pen_width(found.mask), ~found.gray
    scale = min(1, max(STROKE / stroke, MIN_SIDE / max(darkness.shape)))
    gain = 255 / cv2.mean(darkness, found.mask)[0]
    darkness = scaled(cv2.convertScaleAbs(darkness, alpha=gain), scale)
    nearby = cv2.blur(grown(darkness, 11, 11), (5, 5))
    floor = min(255, max(255 * PALEST, 1.5 * gain * found.noise))
    return StrokeMap(cv2.divide(darkness, np.maximum(nearby, int(floor)), scale=255), stroke * scale)

"""An image reduced to its ink: no paper, no lighting, and strokes of about one width whatever the resolution."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from curate.duplicates.features import MAX_SIDE, NO_FEATURES, features_of
from curate.imaging.binarization import binarize
from curate.imaging.components import grown, pen_width
from curate.imaging.raster import reduced, scaled

MAX_PIXELS = 1_500_000
STROKE = 2.0
# The longer side of a lone character is never reduced below this.
MIN_SIDE = 40
FEATURE_PIXELS = 170_000
FEATURE_INK = 800
FEATURE_STROKES = 0.85, 2.4
FORM_INK, FORM_STROKE = 2000, 1.45
# Less ink than this, in stroke widths, is a lone character, and too plain to have features.
LONE = 40
# Writing this much paler than the rest, such as pencil on a printed form, still counts in full.
PALEST = 0.35


@dataclass(frozen=True)
class StrokeMap:
    darkness: np.ndarray
    """uint8, from 0 for paper to 255 for the core of a typical stroke."""
    stroke: float
    """A stroke's width there."""

    @cached_property
    def features(self) -> tuple[np.ndarray, np.ndarray]:
        """As `features_of` gives them, placed on `darkness`."""
        if self.length < LONE:
            return NO_FEATURES
        # The less ink there is, the closer it is looked at, so that a word has as many features as an address.
        return self._features_at(np.clip((FEATURE_INK / self.length) ** 0.5, *FEATURE_STROKES))

    def telling_features(self) -> tuple[np.ndarray, np.ndarray]:
        """For the index. More ink than an address has may be a form, whose few entries need features of their own."""
        return self._features_at(FORM_STROKE) if self.length > FORM_INK else self.features

    def _features_at(self, stroke: float) -> tuple[np.ndarray, np.ndarray]:
        left, top, width, height = cv2.boundingRect((self.darkness > 100).view(np.uint8))
        scale = min(stroke / self.stroke, (FEATURE_PIXELS / (width * height)) ** 0.5, MAX_SIDE / max(width, height))
        small = scaled(self.darkness[top : top + height, left : left + width], scale)
        stretch = np.array([width / small.shape[1], height / small.shape[0]])
        places, descriptors = features_of(small)
        places[:, :2] = (places[:, :2] + 0.5) * stretch + (left - 0.5, top - 0.5)
        places[:, 2] /= scale
        return places, descriptors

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

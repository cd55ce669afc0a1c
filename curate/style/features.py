"""An image's style features: the shapes of its strokes, the backbone's view of them, and the pen and paper."""

from collections.abc import Sequence

import cv2
import numpy as np

from curate.cache import Arrays
from curate.core.records import Outline
from curate.imaging.components import grown, pen_width
from curate.imaging.crops import cut_out
from curate.imaging.decode import UnreadableImage
from curate.imaging.picture import Picture
from curate.imaging.raster import quantiles
from curate.style import backbone, contours
from curate.style.fitted import CODEBOOKS, fitted
from curate.style.sampling import Sample, sample_of

# Windows that are sampled from a word, a line or a block; and from a page, which is rarer and has more to give.
WINDOWS, PAGE_WINDOWS, PAGE_PIXELS = 8, 32, 700_000
MOST_LINES = 12
MATERIALS = 12
# Less contour than this is a speck.
FEWEST_POINTS = 12
# The pooled contours are kept in bytes, with this many steps to 1.
STEPS = 1000


def features_of(source: tuple[Picture, Sequence[Outline]]) -> Arrays:
    """Empty where there is no writing. A page whose lines are given pools them."""
    picture, lines = source
    try:
        image = picture.gray()
    except UnreadableImage:
        return {}
    most = PAGE_WINDOWS if image.size > PAGE_PIXELS else WINDOWS
    crops = [cut_out(image, *outline) for outline in lines] or [image]
    return pooled_features([own for crop in crops if (own := sample_of(crop, -(-most // len(crops))))])


def pooled_features(samples: Sequence[Sample]) -> Arrays:
    if not samples:
        return {}
    windows = np.concatenate([sample.windows for sample in samples])
    effort = max(1, len(windows) // WINDOWS)
    described = contours.descriptors(windows, effort * contours.MOST_POINTS)
    if len(described[0]) < FEWEST_POINTS:
        return {}
    fullest = np.argsort(np.concatenate([np.arange(len(own.windows)) for own in samples]), kind="stable")
    return {
        "contours": (contours.pooled(described, fitted(CODEBOOKS)) * STEPS).round().clip(-127, 127).astype(np.int8),
        "layers": backbone.layer_statistics(windows[fullest[: effort * backbone.WINDOWS]]).astype(np.float16),
        "materials": np.mean([_materials(sample) for sample in samples], axis=0, dtype=np.float32),
        "points": np.array(len(described[0]), np.float32),
    }


def _materials(sample: Sample) -> list[float]:
    """The greys of paper and ink, the paper's grain, the strokes' sharpness, the writing's size and the pen's width."""
    pixels, ink = sample.found.pixels, sample.found.mask
    paper = 1 - grown(ink, 5, 5)
    dark, usual, light = quantiles(cv2.calcHist([pixels], [0], paper, [256], [0, 256]).ravel(), 0.05, 0.5, 0.95)
    inks = quantiles(cv2.calcHist([pixels], [0], ink, [256], [0, 256]).ravel(), 0.05, 0.3, 0.7)
    fine, coarse = (cv2.absdiff(pixels, cv2.blur(pixels, (side, side))) for side in (3, 9))
    grain = [2 + usual - dark, 2 + light - usual, *(0.2 + cv2.mean(own, paper)[0] for own in (fine, coarse))]
    sharpness, pen = 0.01 + cv2.mean(fine, ink)[0] / (8 + abs(usual - inks[0])), pen_width(ink)
    # A step of 0.05 is barely visible in each.
    return [*(np.array([usual, *inks]) / 40), *np.log([*grain, sharpness, sample.scale, pen, pen * sample.scale])]

"""What the index knows of a picture."""

import hashlib
from functools import cache

import cv2
import numpy as np

from curate.duplicates.features import NO_FEATURES
from curate.duplicates.stroke_map import StrokeMap, stroke_map
from curate.imaging.decode import UnreadableImage
from curate.imaging.picture import Picture
from curate.imaging.raster import gaussian

BLANK_SPREAD = 16
TABLES = 4
HASHES_PER_CODE = 4
DIRECTIONS = 128
# Unrelated patches share their coarse shape, so fine detail counts for more. 0.5 would make all count alike, noise too.
WHITENING = 0.15
# Less ink than this, in stroke widths, has too few features to be found by them alone.
SHORT = 120
THUMBNAIL = 24
SHAPE_ORDER = 7
_ORDERS = np.add.outer(np.arange(THUMBNAIL), np.arange(THUMBNAIL))
_LOW = (_ORDERS > 0) & (_ORDERS <= SHAPE_ORDER)
UPSIDE_DOWN = np.where(_ORDERS[_LOW] % 2, -1, 1).astype(np.float32)
"""A shape times this is the shape of the same ink turned half round."""


def fingerprint(picture: Picture) -> dict[str, np.ndarray]:
    """`pixels`, a digest; `codes` and `places`, a row for each feature; and, for little ink, its whole `shape`.

    A blank picture has none of them.
    """
    try:
        pixels = picture.gray()
    except UnreadableImage:
        return {}
    ink = stroke_map(pixels)
    if ink is None and cv2.meanStdDev(pixels)[1].item() < BLANK_SPREAD:
        return {}
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(pixels.tobytes())
    # A photograph may have no strokes to go by, and still be a copy.
    places, descriptors = ink.telling_features() if ink else NO_FEATURES
    arrays = {
        "pixels": np.frombuffer(digest.digest()[:16], np.uint8),
        "codes": _codes(descriptors),
        "places": places.astype(np.float16),
    }
    return arrays | ({"shape": _shape(ink)} if ink and ink.length < SHORT else {})


def _codes(descriptors: np.ndarray) -> np.ndarray:
    """Cross-polytope hashing: each byte names the random direction that a descriptor lies nearest to."""
    if not len(descriptors):
        return np.empty((0, TABLES), "<u4")
    centre, directions = _hashing()
    projected = ((descriptors - centre) @ directions).reshape(-1, DIRECTIONS)
    nearest = np.abs(projected).argmax(axis=1)
    negative = projected[np.arange(len(nearest)), nearest] < 0
    return (2 * nearest + negative).astype(np.uint8).view("<u4").reshape(-1, TABLES)


@cache
def _hashing() -> tuple[np.ndarray, np.ndarray]:
    """The mean descriptor of some scribbles; and directions that divide theirs evenly, and so real ones too."""
    random = np.random.RandomState(0)
    descriptors = []
    for stride in (3, 6):
        page = np.zeros((150, 300), np.uint8)
        for start in random.uniform(0, (300, 150), (300 // stride, 2)):
            heading = random.uniform(0, 7) + random.normal(0, 0.7, 14).cumsum()
            path = start + stride * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(axis=0)
            cv2.polylines(page, [path.astype(np.int32)], False, 255, 1, cv2.LINE_AA)
        descriptors.append(StrokeMap(page, 0.7).features[1])
    centre = np.vstack(descriptors).mean(axis=0)
    directions = random.normal(size=(len(centre), TABLES * HASHES_PER_CODE * DIRECTIONS)).astype(np.float32)
    variances, axes = np.linalg.eigh(np.cov(np.vstack(descriptors).T))
    whitening = axes * (variances + 0.1 * variances.mean()) ** -WHITENING @ axes.T
    return centre, (whitening @ (directions / np.linalg.norm(directions, axis=0))).astype(np.float32)


def _shape(ink: StrokeMap) -> np.ndarray:
    """The low frequencies of the ink, centred and scaled by its moments."""
    x, y, radius = ink.spread
    scale = THUMBNAIL / (4.4 * radius)
    sigma = 0.6 / scale
    bell = gaussian(sigma, round(3 * sigma))
    soft = cv2.sepFilter2D(ink.darkness, cv2.CV_32F, bell, bell, borderType=cv2.BORDER_CONSTANT)
    middle = (THUMBNAIL - 1) / 2
    onto = np.array([[scale, 0, middle - scale * x], [0, scale, middle - scale * y]])
    shape = cv2.dct(cv2.warpAffine(soft, onto, (THUMBNAIL, THUMBNAIL)))[_LOW]
    return (shape / max(float(np.linalg.norm(shape)), 1e-6)).astype(np.float16)

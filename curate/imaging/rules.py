"""Finding the marks that are laid over writing: rules, a cancellation's wavy lines, and a postmark's ring.

Each mask leaves out the places where a pen stroke crosses the mark, so that letters stay whole without it.
"""

import cv2
import numpy as np

from curate.imaging.components import AREA, HEIGHT, WIDTH, grown, inked, select

# In heights of the writing: no pen stroke of a word runs sideways for so long, or clear of other strokes for so long.
RULE_LENGTH, CLEAR_LENGTH = 2.5, 2.0
# A ring is at least so many heights across, and has this share on the image, and is inked along this share of that.
RING_SIZE, RING_SHOWN, RING_INKED = 2.0, 0.35, 0.85
MOST_RINGS, RING_TRIES = 6, 150


def straight_rules(darkness: np.ndarray, length: float) -> np.ndarray:
    """What runs level for so many pixels, give or take one up or down. `darkness` is a mask, or grey with paper 0."""
    bar = np.ones((1, int(length) | 1), np.uint8)
    return cv2.morphologyEx(grown(darkness, 1, 3), cv2.MORPH_OPEN, bar, borderValue=0)


def without_rules(pixels: np.ndarray) -> np.ndarray:
    """A line's crop, dark on white, without long thin level lines, but with the strokes that cross them."""
    height, width = pixels.shape
    if width < 2 * height or (rules := ~straight_rules(~pixels, max(height, 32))).min() >= 225:
        return pixels
    bridged = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, np.ones((max(3, height // 18) | 1, 1), np.uint8))
    return np.where((rules < 225) & (cv2.subtract(rules, pixels) < 70), bridged, pixels)


def rules_in(labels: np.ndarray, stats: np.ndarray, height: float) -> np.ndarray:
    """Lines among an image's components, straight or wavy, beside writing of this height."""
    rules = np.zeros(labels.shape, np.uint8)
    wide = stats[:, WIDTH] >= RULE_LENGTH * height
    if not wide.any():
        return rules
    left, top = stats[wide, :2].min(0)
    right, bottom = (stats[wide, :2] + stats[wide, 2:4]).max(0)
    ink = select(labels[top:bottom, left:right], wide)
    thickness = _vertical_runs(ink)
    # Joined-up writing can be followed sideways too, but only by way of its upright strokes.
    flat = (ink > 0) & (thickness <= 0.25 * height)
    credit = np.where(flat, np.float32(1), np.float32(-0.5))
    credit[ink == 0] = -np.inf
    # The time goes by columns, so both directions share one pass, with a row between them that no path crosses.
    paths = _longest_paths(np.vstack([credit, np.full_like(credit[:1], -np.inf), credit[:, ::-1]]))
    long = flat & (paths[: len(credit)] + paths[-len(credit) :, ::-1] >= RULE_LENGTH * height)
    if not long.any():
        return rules
    thin = long & (thickness <= np.median(thickness[long]) + 1)
    # A flowing hand passes that test too. A mark also runs clear of all letters for a stretch, or dead straight.
    clear = _longest_paths(np.where(thin, np.float32(1), -np.inf)) >= CLEAR_LENGTH * height
    straight = straight_rules(ink, RULE_LENGTH * height) > 0
    pieces = labels[top:bottom, left:right]
    marks = np.bincount(pieces[thin & (clear | straight)], minlength=len(stats) + 1)[1:] > 0
    rules[top:bottom, left:right] = select(pieces, marks) & thin
    return rules


def _vertical_runs(ink: np.ndarray) -> np.ndarray:
    """For each pixel of ink, the length of the upright run that it is part of."""
    columns = np.pad(ink.T, ((0, 0), (1, 0))).ravel()
    runs = np.cumsum(np.diff(columns, prepend=0) == 1) * columns
    return np.bincount(runs)[runs].reshape(ink.shape[1], -1)[:, 1:].T


def _longest_paths(credit: np.ndarray) -> np.ndarray:
    """The most credit that a path from the left, climbing or falling a pixel at a time, can bring to each pixel."""
    best = np.zeros((credit.shape[1] + 1, len(credit) + 2), np.float32)
    columns = best[:, :-2], best[:, 1:-1], best[:, 2:], best[1:, 1:-1], np.ascontiguousarray(credit.T)
    for above, level, below, here, gain in zip(*columns, strict=False):
        np.maximum(np.maximum(np.maximum(above, below), level) + gain, 0, out=here)
    return best[1:, 1:-1].T


def rings_in(labels: np.ndarray, stats: np.ndarray, height: float) -> np.ndarray:
    rings = np.zeros(labels.shape, np.uint8)
    sizes = stats[:, WIDTH : HEIGHT + 1]
    hollow = np.flatnonzero(
        (sizes[:, 1] > 0.8 * RING_SIZE * height)
        & (sizes[:, 0] > 0.6 * height)
        & (stats[:, AREA] < 0.35 * sizes.prod(1))
    )
    for index in hollow[np.argsort(-sizes[hollow].min(1))][:MOST_RINGS]:
        left, top, width, tall = stats[index, :4]
        ink = (labels[top : top + tall, left : left + width] == index + 1).view(np.uint8)
        image = np.array([[0, 0], labels.shape[::-1]]) - (left, top)
        if (circle := _circle(ink, image, RING_SIZE * height / 2)) is not None:
            rings[top : top + tall, left : left + width] |= _ring(ink, circle[:2], circle[2], height)
    return rings


def _circle(ink: np.ndarray, image: np.ndarray, least_radius: float) -> np.ndarray | None:
    """The centre and radius of the best-inked circle through three corners of the ink's hull, if it is a ring.

    `image` holds the image's two corners, since its edge may have cut much of the ring away.
    """
    hull = cv2.convexHull(cv2.findNonZero(ink)).reshape(-1, 2).astype(float)
    trios = hull[np.random.default_rng(0).integers(len(hull), size=(RING_TRIES, 3))]
    sides = 2 * (trios[:, 1:] - trios[:, :1])
    trios, sides = (part[abs(np.linalg.det(sides)) > 1] for part in (trios, sides))
    squares = np.square(trios).sum(2)
    centres = np.linalg.solve(sides, (squares[:, 1:] - squares[:, :1])[:, :, None])[:, :, 0]
    radii = np.hypot(*(trios[:, 0] - centres).T) - 1
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    points = centres[:, None] + radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    shown = ((points >= image[0]) & (points < image[1])).all(2).mean(1)
    drawn = _at(grown(ink, 3, 3), points).mean(1) / np.maximum(shown, RING_SHOWN) * (radii >= least_radius)
    return np.array([*centres[drawn.argmax()], radii[drawn.argmax()]]) if drawn.max(initial=0) >= RING_INKED else None


def _ring(ink: np.ndarray, centre: np.ndarray, radius: float, height: float) -> np.ndarray:
    points = inked(ink).T
    distances = np.hypot(*(points - centre).T) + 1e-6
    near = abs(distances - radius) < 0.15 * height + 2
    radius = float(np.median(distances[near]))
    reach = 1.2 + 1.5 * float(np.median(abs(distances[near] - radius)))
    on_ring = abs(distances - radius) <= reach
    points, outwards = points[on_ring], (points - centre)[on_ring] / distances[on_ring, None]
    inside, outside = (_at(ink, centre + outwards * (radius + side * (reach + 1))) for side in (-1, 1))
    ring = np.zeros_like(ink)
    ring[points[:, 1], points[:, 0]] = ~(inside & outside)
    return ring


def _at(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether there is ink at each (x, y). There is none beyond the mask."""
    x, y = np.moveaxis((points.round() + 1).clip(0, np.array(mask.shape[::-1]) + 1).astype(int), -1, 0)
    return np.pad(mask, 1)[y, x] > 0

"""The shapes of strokes: histograms of gradients around points of the ink's contour, pooled by VLAD."""

import cv2
import numpy as np

from curate.cache import Arrays
from curate.style.sampling import HEIGHT, MARGIN

# A descriptor has 4 by 4 cells of so many pixels: about half a letter, and a whole one.
CELLS = (3, 6)
DIMENSIONS, WORDS = 32, 48
WIDTH = len(CELLS) * DIMENSIONS * WORDS
MOST_POINTS = 700
INK = 105


def descriptors(windows: np.ndarray, most: int = MOST_POINTS) -> list[np.ndarray]:
    """For each size of cell, points by 128: RootSIFT without its turning, since slant is part of a hand."""
    strip, reach = np.hstack(list(windows)), 2 * max(CELLS)
    mask = (strip > INK).view(np.uint8)
    contour = mask - cv2.erode(mask, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    edges = contour.reshape(HEIGHT, len(windows), -1)
    edges[:, :, :MARGIN] = edges[:, :, -MARGIN:] = edges[:3] = edges[-3:] = 0
    points = np.flatnonzero(contour.view(bool))
    if len(points) > most:
        points = np.random.default_rng(0).choice(points, most, replace=False)
    ys, xs = np.divmod(points, strip.shape[1])
    maps = _directions(cv2.copyMakeBorder(strip, reach, reach, reach, reach, cv2.BORDER_CONSTANT))
    found, stride = [], maps.shape[1]
    for cell in CELLS:
        maps = cv2.GaussianBlur(maps, (cell | 1, cell | 1), 0.42 * cell)
        steps = np.arange(4) * cell - 3 * cell // 2 + reach
        places = (ys * stride + xs)[:, None] + (steps[:, None] * stride + steps).ravel()
        # A pixel's eight directions are fetched as one number.
        counts = maps.view(np.uint64).ravel().take(places).view(np.uint8).astype(np.float32)
        found.append(np.sqrt(counts * (1 / (counts @ np.ones(128, np.float32) + 1))[:, None]))
    return found


def pooled(described: list[np.ndarray], codebooks: Arrays) -> np.ndarray:
    """For each word of each codebook, the direction in which its points differ from it. Each half has length 1."""
    halves = []
    for number, points in enumerate(described):
        axes, words = codebooks["axes"][number], codebooks["words"][number]
        points = points @ axes
        nearest = (points @ words.T - 0.5 * np.square(words).sum(1)).argmax(1)
        points -= words[nearest]
        votes = np.zeros((len(words), len(points)), np.float32)
        votes[nearest, np.arange(len(points))] = 1 / (np.sqrt(np.einsum("ij,ij->i", points, points)) + 1e-6)
        sums = (votes @ points).ravel()
        # The root keeps a shape that is repeated often from outweighing the rest.
        halves.append(np.sign(sums) * np.sqrt(abs(sums) / (abs(sums).sum() + 1e-6)))
    return np.concatenate(halves)


def _directions(strip: np.ndarray) -> np.ndarray:
    """The gradient, shared between the nearest two of eight directions, in saturating arithmetic on bytes."""
    smooth = cv2.copyMakeBorder(cv2.GaussianBlur(strip, (3, 3), 0.7), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    left, right, up, down = smooth[1:-1, :-2], smooth[1:-1, 2:], smooth[:-2, 1:-1], smooth[2:, 1:-1]
    across, along = (
        [cv2.subtract(right, left), cv2.subtract(left, right)],
        [cv2.subtract(down, up), cv2.subtract(up, down)],
    )
    straight = [
        cv2.subtract(own, cv2.max(other[0], other[1]))
        for pair, other in ((across, along), (along, across))
        for own in pair
    ]
    return cv2.merge([*straight, *(cv2.min(first, second) for first in across for second in along)])

"""Masks of ink, uint8 with 0 for paper: their connected components and their strokes."""

import cv2
import numpy as np

LEFT, TOP, WIDTH, HEIGHT, AREA = range(5)


def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label image, where 0 is paper, and the LEFT, TOP, WIDTH, HEIGHT and AREA of labels 1 and up."""
    count, labels = cv2.connectedComponents(mask, connectivity=8)
    # OpenCV would measure the paper too, which takes three times as long.
    at = np.flatnonzero(mask != 0)
    owners = labels.take(at).astype(np.intp) - 1
    ys, xs = np.divmod(at.astype(np.int32), np.int32(mask.shape[1]))
    stats = np.zeros((5, count - 1), np.int32)
    for start, size, places in ((stats[LEFT], stats[WIDTH], xs), (stats[TOP], stats[HEIGHT], ys)):
        start[:] = max(mask.shape)
        np.minimum.at(start, owners, places)
        np.maximum.at(size, owners, places)
        size += 1 - start
    stats[AREA] = np.bincount(owners, minlength=count - 1)
    return labels, stats.T


def select(labels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The mask of the components for which `chosen` holds."""
    return np.concatenate([[0], chosen]).astype(np.uint8).take(labels)


def inked(mask: np.ndarray) -> np.ndarray:
    """The x and the y of every pixel of ink, as two rows."""
    points = cv2.findNonZero(mask)
    return np.asarray(() if points is None else points, np.intp).reshape(-1, 2).T


def runs_in(marked: np.ndarray) -> np.ndarray:
    """A row for each run of true values: its start, and the place after its end."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def grown(mask: np.ndarray, width: float, height: float) -> np.ndarray:
    return cv2.dilate(mask, np.ones((int(height) | 1, int(width) | 1), np.uint8))


def pen_width(mask: np.ndarray) -> float:
    """A long stroke's area is its width times half its outline."""
    edges = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    # Counting edges across and down overstates a curved outline by 4 / pi.
    return max(1.0, 8 / np.pi * int(np.count_nonzero(mask)) / max(1, int(edges)))

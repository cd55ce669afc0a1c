"""Connected components of a mask of ink."""

import cv2
import numpy as np

LEFT, TOP, WIDTH, HEIGHT, AREA = range(5)


def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label image, where 0 is paper, and the LEFT, TOP, WIDTH, HEIGHT and AREA of labels 1 and up."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=8)
    return labels, stats[1:]


def select(labels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The mask of the components for which `chosen` holds."""
    return np.concatenate([[0], chosen]).astype(np.uint8).take(labels)


def inked(mask: np.ndarray) -> np.ndarray:
    """The x and the y of every pixel of ink, as two rows. There must be some."""
    return np.asarray(cv2.findNonZero(mask), np.intp).reshape(-1, 2).T


def grown(mask: np.ndarray, width: float, height: float) -> np.ndarray:
    return cv2.dilate(mask, np.ones((int(height) | 1, int(width) | 1), np.uint8))

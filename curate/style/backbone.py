"""What the early layers of the pretrained recognizer make of a sample. Its later ones know the text, not the hand."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from curate.cache import recall, remember
from curate.core.cache_keys import cache_key
from curate.imaging import networks

LAYERS = ("p2o.pd_op.add.18.0", "p2o.pd_op.add.27.0")
WIDTH = 2 * (96 + 192)
# Two windows at two thirds of their size cost about what the contours do.
WINDOWS, HEIGHT = 2, 32


def layer_statistics(windows: np.ndarray) -> np.ndarray:
    """The mean and the standard deviation of each channel, where the ink is."""
    strip = np.hstack(list(windows))
    strip = cv2.resize(strip, (strip.shape[1] * HEIGHT // len(strip), HEIGHT), interpolation=cv2.INTER_AREA)
    found = []
    for (layer,) in networks.run(_early_layers(), 255 - strip):
        weights = cv2.resize(strip, layer.shape[:0:-1], interpolation=cv2.INTER_AREA).ravel() + np.float32(0.01)
        weights /= weights.sum()
        values = layer.reshape(len(layer), -1)
        mean = values @ weights
        found += [mean, np.sqrt((np.square(values) @ weights - mean**2).clip(0))]
    return np.concatenate(found)


@cache
def _early_layers() -> Any:
    """The cut graph is cached, since importing onnx is slow."""
    what, key = cache_key(layer_statistics), (networks.RECOGNIZER, "")
    if (arrays := next(recall(what, [key]))) is None:
        import onnx

        arrays = {"graph": networks.cut(onnx.load(networks.path_of(networks.RECOGNIZER)), LAYERS)}
        remember(what, {key: arrays})
    return networks.session(arrays["graph"])

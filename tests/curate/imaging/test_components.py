import cv2
import numpy as np
import pytest

from curate.imaging.components import components
from curate.imaging.raster import histogram


@pytest.mark.parametrize("share", [0, 0.02, 0.4, 1])
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (150, 90)])
def test_components_and_histograms_of_a_mask_are_opencvs(shape, share):
    mask = (np.random.default_rng(0).random(shape) < share) * np.uint8(255)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    assert all(map(np.array_equal, components(mask), (labels, stats[1:])))
    assert histogram(mask).tolist() == np.bincount(mask.ravel(), minlength=256).tolist()

import cv2
import numpy as np
import pytest

from curate.duplicates.features import MAX_SIDE, features_of
from curate.imaging.raster import scaled
from harness.synth import write_lines


@pytest.mark.parametrize(("degrees", "zoom"), [(0, 0.8), (33, 1), (180, 1), (-100, 1.25)])
def test_features_turn_and_grow_with_the_ink(degrees, zoom):
    ink = ~write_lines(["Marie Dupont", "12 Rue des Lilas", "75011 Paris"])[0]
    ink = np.pad(scaled(ink - ink.min(), 220 / ink.shape[1]), 100)
    onto = cv2.getRotationMatrix2D((ink.shape[1] / 2, len(ink) / 2), degrees, zoom)
    (here, ours), (there, theirs) = map(features_of, (ink, cv2.warpAffine(ink, onto, ink.shape[::-1])))
    there = there[(ours @ theirs.T).argmax(axis=1)]
    right = np.hypot(*(here[:, :2] @ onto[:, :2].T + onto[:, 2] - there[:, :2]).T) < 1
    assert right.sum() > max(10, len(here) / 4)
    assert np.median(there[right, 2] / here[right, 2]) == pytest.approx(zoom, rel=0.1)
    assert np.median(np.cos(here[right, 3] - there[right, 3] - np.radians(degrees))) > 0.98


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("shape", [(1, 1), (1, MAX_SIDE), (MAX_SIDE, 1), (30, 30)])
def test_an_even_image_has_only_finite_features(shape, level):
    assert all(np.isfinite(part).all() for part in features_of(np.full(shape, level, np.uint8)))

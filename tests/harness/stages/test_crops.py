import numpy as np
import pytest

from curate.core.geometry import box_polygon
from curate.core.records import Region
from harness.stages.crops import cut, whole
from harness.stages.pipeline import Cutter

IMAGE = np.random.default_rng(0).integers(0, 256, (60, 80), dtype=np.uint8)


@pytest.mark.parametrize("first", range(4))
@pytest.mark.parametrize("direction", [1, -1])
def test_a_narrow_box_stays_upright_whichever_corner_comes_first(first, direction):
    corners = box_polygon(10, 5, 16, 35)[::direction]
    crop = cut(IMAGE, Region("i", "word", corners[first:] + corners[:first]))
    assert np.array_equal(crop.pixels, IMAGE[5:35, 10:16])


def test_what_lies_outside_a_polygon_becomes_paper():
    image = np.full((60, 80), 255, np.uint8)
    image[2:8, 50:70] = 0
    notched = ((0, 0), (40, 0), (40, 12), (80, 12), (80, 30), (0, 30))
    assert cut(image, Region("l", "line", notched)).pixels.min() == 255


@pytest.mark.parametrize("polygon", [((5, 5),), ((5, 5), (9, 5)), box_polygon(500, 500, 1e9, 600)])
def test_odd_outlines_still_give_a_small_crop(polygon):
    assert 0 < cut(IMAGE, Region("l", "line", polygon)).pixels.size <= 16 * 80 * 80


def test_a_recognizer_may_write_on_its_crop_of_a_whole_image():
    image = IMAGE.copy()
    (crop,) = Cutter().segment(image, [whole(image)])
    assert np.array_equal(crop.pixels, IMAGE)
    crop.pixels[:] = 0
    assert np.array_equal(image, IMAGE)

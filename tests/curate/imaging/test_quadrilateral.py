import cv2
import numpy as np
import pytest

from curate.imaging.quadrilateral import quadrilaterals

CORNERS = np.array([(130, 90), (700, 140), (670, 500), (90, 440)])


@pytest.mark.parametrize(("table", "paper"), [(30, 230), (170, 220), (245, 150)])
def test_a_sheet_is_found_under_uneven_light(table, paper):
    image = cv2.fillPoly(np.full((600, 800), table, np.uint8), [CORNERS], (paper,))
    found = quadrilaterals((image * np.linspace(0.6, 1, 800)).astype(np.uint8))
    assert abs(found[0] - CORNERS).max() < 16


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (600, 800)])
def test_bare_paper_has_no_outline(shape):
    assert quadrilaterals(np.full(shape, 240, np.uint8)) == []

import numpy as np
import pytest

from harness.learning.ctc import Frames
from harness.stages.backbones.line_normalization import Strip
from harness.stages.neural.spaces import with_spaces


@pytest.mark.parametrize(("gap", "text"), [(6, "ab"), (16, "a b")])
def test_a_space_that_the_network_half_sees_is_read_only_in_a_wide_gap(gap, text):
    pixels = np.zeros((48, 24), np.uint8)
    pixels[:, 12 - gap // 2 : 12 + gap // 2] = 255
    frames = Frames(np.log(np.array([[0, 0, 1, 0], [0.9, 0.1, 0, 0], [0, 0, 0, 1]]) + 1e-9), " ab")
    assert with_spaces(frames, Strip(pixels, (0, 1))).best_path() == text

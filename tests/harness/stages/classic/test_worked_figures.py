"""The photo OCR method's worked examples. Its digits split is with the image classifier's tests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.stages.classic.splitting import ink_spans
from harness.stages.classic.windows import expand, overlaps, suppress, window_origins
from harness.stages.classifier.learners import fit_learner

GLYPHS = {
    "I": np.array([[1, 1, 1], [0, 1, 0], [1, 1, 1.0]]),
    "L": np.array([[1, 0, 0], [1, 0, 0], [1, 1, 1.0]]),
    "T": np.array([[1, 1, 1], [0, 1, 0], [0, 1, 0.0]]),
}
STRIP = np.hstack([np.pad(glyph, ((0, 0), (0, 1))) for glyph in GLYPHS.values()])
PROTOTYPES = np.array([glyph.ravel() for glyph in GLYPHS.values()])


def noisy_glyphs():
    return (PROTOTYPES.repeat(30, axis=0) + np.random.default_rng(0).normal(0, 0.08, (90, 9))).clip(0, 1)


def test_the_strip_is_cut_by_projection_and_reads_ilt():
    spans = ink_spans(STRIP)
    assert spans.tolist() == [[0, 3], [4, 7], [8, 11]]
    nearest = fit_learner("nearest", noisy_glyphs(), np.arange(3).repeat(30), 3, seed=0)
    crops = np.array([STRIP[:, left:right].ravel() for left, right in spans])
    assert "".join("ILT"[at] for at in nearest.scores(crops).argmax(axis=1)) == "ILT"


def test_a_patch_classifier_tells_the_glyphs_from_a_blank():
    rows = np.vstack([noisy_glyphs(), np.random.default_rng(1).uniform(0, 0.1, (90, 9))])
    patches = fit_learner("network", rows, np.repeat([1, 0], 90), 2, seed=0)
    assert patches.scores(np.vstack([PROTOTYPES, np.zeros(9)])).argmax(axis=1).tolist() == [1, 1, 1, 0]


def test_window_counts():
    origins = window_origins((8, 12), (3, 3), 2)
    assert (len(origins), origins[0].tolist(), origins[-1].tolist()) == (15, [0, 0], [4, 8])
    assert len(window_origins((100, 200), (20, 40), 10)) == 153
    assert len(window_origins((81, 200), (82, 36), 6)) == 0


@given(*[st.integers(1, 40)] * 3, st.integers(0, 60), st.integers(0, 60))
def test_window_count_formula(height, width, stride, more_rows, more_columns):
    origins = window_origins((height + more_rows, width + more_columns), (height, width), stride)
    assert len(origins) == (more_rows // stride + 1) * (more_columns // stride + 1)


def test_overlaps_of_half_open_boxes():
    others = np.array([[2, 0, 6, 4], [1, 0, 5, 4], [4, 0, 8, 4]])
    assert overlaps(np.array([0, 0, 4, 4]), others) == pytest.approx([1 / 3, 0.6, 0])


@pytest.mark.parametrize(("cutoff", "groups"), [(0.5, [[1, 0]]), (0.7, [[1], [0]])])
def test_suppression_keeps_the_better_box(cutoff, groups):
    found = suppress(np.array([[0, 0, 4, 4], [1, 0, 5, 4]]), np.array([0.6, 0.9]), cutoff)
    assert [group.tolist() for group in found] == groups


def test_dilation_makes_one_region_of_three_letters():
    assert expand(STRIP > 0.5, 1).max() == 3
    regions = expand(STRIP > 0.5, 3)
    rows, columns = np.nonzero(regions)
    assert regions.max() == 1
    assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == (0, 0, 12, 3)

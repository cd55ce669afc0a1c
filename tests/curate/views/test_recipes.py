import hashlib
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate import CurateError, Region
from curate.core.geometry import bounds, box_polygon
from curate.imaging.distortions.motion import move_regions, view_size
from curate.imaging.distortions.recipe import OPERATIONS, as_recipe
from curate.views import Recipe, render
from curate.views.sampling import draw_recipes, loses_ink


def inked(size, box, paper=230):
    pixels = np.full(size[::-1], paper, np.uint8)
    pixels[box[1] : box[3], box[0] : box[2]] = 20
    return pixels, [Region("w", "word", box_polygon(*box))]


def word():
    pixels = np.full((50, 170), 230, np.uint8)
    for left in range(2, 160, 22):
        cv2.ellipse(pixels, (left + 9, 25), (8, 15), 10, 0, 300, 20, 2)
    return pixels


def test_a_box_follows_a_quarter_turn_of_an_oblong_image():
    pixels, regions = inked((60, 20), (5, 2, 25, 8))
    recipe = Recipe((("rotate", (90,)),))
    assert [bounds(region.polygon) for region in move_regions(regions, (60, 20), recipe)] == [(12, 5, 18, 25)]
    assert np.array_equal(render(pixels, recipe), np.rot90(pixels, -1))


def test_a_turn_and_its_reverse_give_the_box_back():
    pixels, regions = inked((140, 140), (20, 65, 120, 75))
    there = move_regions(regions, (140, 140), Recipe((("rotate", (30,)),), grow=False))
    back = move_regions(there, (140, 140), Recipe((("rotate", (-30,)),), grow=False))
    assert np.allclose(back[0].polygon, regions[0].polygon, atol=0.02)
    assert np.array_equal(render(pixels, Recipe((("rotate", (30,)), ("rotate", (-30,))))), pixels)


@given(st.integers(0, 999), st.floats(-15, 15), st.integers(-9, 9), st.floats(0, 3))
def test_ink_at_the_edge_stays_whole_and_inside_its_polygon(seed, angle, shift, bend):
    pixels, regions = inked((120, 40), (0, 0, 70, 12))
    steps = (
        ("scale", (1.1, 0.9)),
        ("slant", (angle,)),
        ("rotate", (15,)),
        ("shift", (shift, 3)),
        ("elastic", (bend, 50)),
    )
    recipe = Recipe(steps, seed)
    view = render(pixels, recipe)
    outline = np.float32(move_regions(regions, (120, 40), recipe)[0].polygon)
    assert view.shape[::-1] == view_size((120, 40), recipe)
    rows, columns = np.nonzero(view < 125)
    assert (
        min(cv2.pointPolygonTest(outline, (x + 0.5, y + 0.5), True) for x, y in zip(columns, rows, strict=True)) > -0.6
    )
    assert len(rows) == pytest.approx(cv2.contourArea(outline), rel=0.04)


@pytest.mark.parametrize("inverted", [False, True])
def test_a_shift_brings_in_paper(inverted):
    pixels, expected = inked((30, 10), (20, 2, 30, 6))[0], inked((30, 10), (25, 2, 30, 6))[0]
    pixels, expected = (~pixels, ~expected) if inverted else (pixels, expected)
    recipe = Recipe((("shift", (5, 0)),), grow=False)
    assert np.array_equal(render(pixels, recipe), expected)
    assert loses_ink(pixels, recipe)


def test_thinning_a_stroke_away_loses_ink():
    assert loses_ink(word(), Recipe((("stroke", (-2,)),)))
    assert not loses_ink(word(), Recipe((("stroke", (-0.3,)),)))


@pytest.mark.parametrize("operation", OPERATIONS)
def test_each_operation_changes_the_picture_and_keeps_its_letters(operation):
    recipes = draw_recipes(word(), 4, operations=[operation])
    assert len(recipes) == 4
    for recipe in recipes:
        view = render(word(), str(recipe))
        assert not np.array_equal(view, word())
        areas = cv2.connectedComponentsWithStats((view < 140).astype(np.uint8))[2][1:, 4]
        assert (areas > 60).sum() == 8


def test_noise_is_bounded():
    assert np.abs(render(word(), Recipe((("noise", (9,)),))).astype(int) - word()).max() == 9


def test_another_process_draws_the_same_pixels(tmp_path):
    steps = tuple(draw_recipes(word(), 1, operations=[name])[0].steps[0] for name in OPERATIONS)
    recipe = str(Recipe(steps, 5))
    np.save(tmp_path / "word.npy", word())
    script = (
        "import sys, hashlib, numpy; from curate.views import render;"
        "print(hashlib.sha256(render(numpy.load(sys.argv[1]), sys.argv[2])).hexdigest())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "word.npy", recipe], text=True)
    assert printed.strip() == hashlib.sha256(render(word(), recipe)).hexdigest()


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2), (40, 40)])
def test_blank_and_tiny_images_have_views(shape):
    pixels = np.full(shape, 255, np.uint8)
    assert all(render(pixels, recipe).size for recipe in draw_recipes(pixels, 30))


def test_a_recipe_from_a_later_release_is_refused():
    with pytest.raises(CurateError, match="Upgrade"):
        as_recipe('{"version": 99}')


def test_an_image_too_wide_to_bend_gets_its_other_views():
    scroll = inked((33_000, 20), (10, 8, 32_990, 12))[0]
    recipes = draw_recipes(scroll, 4, operations=["elastic", "rotate", "scale"])
    assert [render(scroll, recipe).min() < 128 for recipe in recipes] == [True] * 4
    assert draw_recipes(scroll, 4, operations=["elastic"]) == []

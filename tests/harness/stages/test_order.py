import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Region
from harness.stages.order import LineOrder


def order(*boxes):
    return LineOrder().order([Region(str(n), "word", box_polygon(*box)) for n, box in enumerate(boxes)])


def test_a_slanted_line_is_not_sorted_by_its_tops():
    assert order((110, 26, 300, 56), (0, 40, 90, 70)) == [[1, 0]]


@given(st.floats(-20, 20), st.permutations(range(12)))
def test_a_turned_page_keeps_its_order(degrees, shuffle):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    boxes = [box_polygon(120 * x, 40 * y, 120 * x + 100, 40 * y + 30) for y in range(3) for x in range(4)]
    regions = [Region(str(n), "word", as_polygon(np.array(boxes[n]) @ [[cos, sin], [-sin, cos]])) for n in shuffle]
    lines = [[shuffle[index] for index in line] for line in LineOrder().order(regions)]
    assert lines == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]


def test_upright_boxes_that_climb_past_the_line_above():
    boxes = [(110 * x, 45 * y - 12 * x, 110 * x + 100, 45 * y - 12 * x + 30) for y in range(2) for x in range(6)]
    assert order(*boxes) == [list(range(6)), list(range(6, 12))]


def test_prose_is_read_by_column_and_a_table_by_row():
    columns = [(x, 50 + 30 * y, x + 400, 75 + 30 * y) for x in (0, 440) for y in range(8)]
    assert order((200, 0, 640, 30), *columns) == [[n] for n in range(17)]
    cells = [(x, 30 * y, x + 100, 25 + 30 * y) for y in range(8) for x in (0, 440)]
    assert order(*cells) == [[2 * row, 2 * row + 1] for row in range(8)]


@given(st.lists(st.tuples(*[st.integers(0, 300)] * 2, st.integers(0, 300), st.integers(0, 20)), max_size=25))
def test_every_region_comes_once(boxes):
    lines = order(*((x, y, x + width, y + height) for x, y, width, height in boxes))
    assert sorted(index for line in lines for index in line) == list(range(len(boxes)))

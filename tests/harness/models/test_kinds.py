import numpy as np
import pytest

from harness.models.kinds import guess_kind
from harness.synth import write_lines

PROSE = "the quick brown fox jumps over the lazy dog and runs far away from here"


@pytest.mark.parametrize("writer", [0, 1])
@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        (["7"], "character"),
        (["Oslo"], "line"),
        (["12 Harbour Street"], "line"),
        (["Ann Lee", "12 Harbour Street", "Oslo", "NORWAY"], "address"),
        ([PROSE] * 8, "page"),
    ],
)
def test_kinds(lines, kind, writer):
    assert guess_kind(write_lines(lines, writer)[0]) == kind


def test_one_line_on_a_sheet_is_a_page():
    assert guess_kind(np.pad(write_lines("Chapter One", 1)[0], 400, constant_values=255)) == "page"


def test_a_line_with_the_edges_of_its_neighbours_is_no_address():
    pixels, regions = write_lines(["12 Harbour Street"] * 3, 1)
    first, _, last = (np.mean(region.polygon, axis=0)[1] for region in regions if region.kind == "line")
    assert guess_kind(pixels[int(first) + 4 : int(last) - 4]) == "line"

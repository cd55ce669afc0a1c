from curate.core.geometry import box_polygon
from curate.core.records import Region
from harness.evaluation.diagnosis.lines import predicted_lines

TRUE = [
    Region("left", "line", box_polygon(0, 0, 100, 20), "Dear Sir"),
    Region("right", "line", box_polygon(200, 0, 300, 20), "London"),
    Region("bare", "line", box_polygon(0, 40, 100, 60)),
]


def test_a_predicted_line_that_spans_two_true_ones_is_shared_out_by_its_words():
    predicted = [
        Region("p0", "line", box_polygon(0, 40, 90, 60), "Yours"),
        Region("p1", "line", box_polygon(0, 0, 300, 20), "Dean Sir Londan"),
        Region("a", "word", box_polygon(0, 0, 50, 20), "Dean", "p1"),
        Region("b", "word", box_polygon(60, 0, 100, 20), "Sir", "p1"),
        Region("c", "word", box_polygon(200, 0, 300, 20), "Londan", "p1"),
        Region("p2", "line", box_polygon(0, 200, 90, 220), "a smudge"),
    ]
    assert predicted_lines(TRUE, "", predicted) == {"left": "Dean Sir", "right": "Londan", "bare": "Yours"}


def test_without_boxes_the_texts_are_aligned():
    assert predicted_lines(TRUE, "Dean\nSir Londan", []) == {"left": "Dean Sir", "right": "Londan"}
    assert predicted_lines([], "Dean", []) == {}

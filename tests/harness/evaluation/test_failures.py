from collections import Counter
from dataclasses import replace
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.planting import line_boxes, planted_page, word_boxes
from curate.core.geometry import box_polygon
from curate.core.records import Region
from harness.evaluation.diagnosis.stages import funnel, word_failures
from harness.evaluation.metrics.alignment import align, out_of_order
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.metrics.shapes import Overlaps
from harness.evaluation.runs.data import Truth
from harness.stages.protocols import Reading


def scoring(true, predicted, **stages):
    truth = Truth(["a"], [0], {"text": [true]}) if isinstance(true, str) else Truth(["a"], [0], {}, regions={"a": true})
    return Scoring(
        truth, {"a": Reading(predicted) if isinstance(predicted, str) else Reading(regions=predicted, stages=stages)}
    )


def counts(true, predicted, **stages):
    return +Counter(word_failures(scoring(true, predicted, **stages)))


def box(text, left, right, top=0, bottom=20, kind="word"):
    return Region(f"{text}{left}-{top}", kind, box_polygon(left, top, right, bottom), text)


NEW, ZEALAND = box("NEW", 0, 30), box("ZEALAND", 40, 180)


@given(st.integers(0, 10**6))
def test_planted_failures_are_counted_exactly(seed):
    page = planted_page(seed)
    assert counts(word_boxes(page.true, page.slope), word_boxes(page.predicted, page.slope, 3)) == +page.counts


@given(st.integers(0, 10**6))
def test_true_lines_against_words_lose_only_the_sight_of_clipping(seed):
    page = planted_page(seed)
    found = counts(line_boxes(page.true, page.slope), word_boxes(page.predicted, page.slope, 3))
    assert all(found[name] == page.counts[name] for name in ("correct", "missed", "misordered", "spurious"))
    assert found["missegmented"] + found["misread"] == page.counts["missegmented"] + page.counts["misread"]


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        # The larger part of each would pass for a one-to-one match.
        ([box("NEW ZEALAND", 0, 180)], {"missegmented": 2}),
        ([NEW, box("ZEALAN", 40, 160), box("D", 160, 180)], {"correct": 1, "missegmented": 1}),
        ([NEW, box("ZEALA", 40, 140)], {"correct": 1, "missegmented": 1}),
        ([NEW, box("ZEALAND", 45, 170, 3, 16)], {"correct": 2}),
        ([NEW, ZEALAND, box("ZEALANO", 42, 178)], {"correct": 2, "spurious": 1}),
        ([box("", 0, 30), ZEALAND], {"correct": 1, "misread": 1}),
        ([box("NEW", 0, 30, 100, 120), ZEALAND], {"correct": 1, "missed": 1, "spurious": 1}),
        ([ZEALAND, box("NEVV", 0, 30)], {"correct": 1, "misread": 1}),
        ([box("NEW ZEALAND", 0, 180, kind="line")], {"correct": 2}),
        ([box("NEWZEALAND", 0, 180, kind="line")], {"missegmented": 2}),
        ([box("NEW ZEAL", 0, 120, kind="line")], {"correct": 1, "missegmented": 1}),
        ([box("ZEALAND", 0, 180, kind="line")], {"correct": 1, "misread": 1}),
        ([box("ZEALAND", 40, 180, kind="line")], {"correct": 1, "missed": 1}),
    ],
)
def test_each_word_gets_the_earliest_stage_that_failed(predicted, expected):
    assert counts([NEW, ZEALAND], predicted) == expected


def test_a_swap_on_a_slanted_line_is_charged_to_order():
    true = [box("NEW", 0, 90, 40, 70), box("ZEALAND", 110, 300, 26, 56)]
    assert counts(true, true[::-1]) == {"correct": 1, "misordered": 1}


def test_two_lines_in_one_box_are_merged():
    true = [box("to Oslo", 0, 100, kind="line"), box("in Norway", 0, 100, 25, 45, kind="line")]
    assert counts(true, [box("tn Nosway", 0, 100, 0, 45, kind="line")])["missegmented"] == 4


def test_a_word_box_that_runs_from_one_true_line_into_the_next_is_a_merge():
    true = [box("CARD NO", 0, 100, kind="line"), box(":", 160, 170, kind="line")]
    assert counts(true, [box("CARD", 0, 56), box("NO:", 72, 170)]) == {"correct": 1, "missegmented": 2}


def test_tall_word_boxes_still_find_a_line_that_is_outlined_thinly():
    true = [box("NEW ZEALAND", 0, 180, 40, 55, kind="line")]
    assert counts(true, [box("NEW", 0, 50, 20, 75), box("ZEELAND", 65, 180, 20, 75)]) == {"correct": 1, "misread": 1}


def test_words_written_from_right_to_left():
    true = [box("שלום לכל העולם", 0, 140, kind="line")]
    assert counts(true, [box("שלום", 100, 140), box("לבל", 60, 90), box("העולם", 0, 50)]) == {
        "correct": 2,
        "misread": 1,
    }


def test_words_of_both_directions_in_one_line():
    true = [box("שלום new york העולם", 0, 190, kind="line")]
    read = [box("שלום", 150, 190), box("new", 60, 90), box("yolk", 100, 140), box("העולם", 0, 50)]
    assert counts(true, read) == {"correct": 3, "misread": 1}


def test_stage_outputs_show_where_a_word_was_dropped():
    line = [box_polygon(0, 0, 180, 20)]
    assert counts([NEW, ZEALAND], [ZEALAND], detect=line, segment=line)["misread"] == 1
    assert counts([NEW, ZEALAND], [ZEALAND], detect=line, segment=[ZEALAND.polygon])["missegmented"] == 1


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        ("the brown fox", {"correct": 3, "missed": 1}),
        ("the qu ick brownfox", {"correct": 1, "missegmented": 3}),
        ("fox the quick brown", {"correct": 3, "misordered": 1}),
        ("the quack browm fox too", {"correct": 2, "misread": 2, "spurious": 1}),
        ("the browm fox", {"correct": 2, "missed": 1, "misread": 1}),
        ("", {"missed": 4}),
    ],
)
def test_without_boxes_spelling_decides(read, expected):
    assert counts("the quick brown fox", read) == expected
    assert scoring("the quick brown fox", read).matched_without_boxes == 1


def test_a_repeated_word_is_not_paired_with_its_twin():
    assert counts("Chambre des représentants des Etats", "Chambre Qes Meprisentants des Etots") == {
        "correct": 2,
        "misread": 3,
    }


def test_order_of_unordered_blocks_is_not_scored():
    def page(unordered):
        blocks = [Region(name, "block", (), attributes={"unordered": unordered}) for name in "ab"]
        return [blocks[0], replace(NEW, parent="a"), blocks[1], replace(ZEALAND, parent="b")]

    assert counts(page(True), [ZEALAND, NEW]) == {"correct": 2}
    assert scoring(page(True), [ZEALAND, NEW]).tally("cer").rate == 0
    assert counts(page(False), [ZEALAND, NEW])["misordered"] == 1


def test_a_corrected_line_overrules_its_stale_words():
    line = box("NEW ZEELAND", 0, 180, kind="line")
    true = [line, replace(NEW, parent=line.id), replace(ZEALAND, parent=line.id)]
    assert counts(true, [NEW, ZEALAND]) == {"correct": 1, "misread": 1}


def test_funnel_multiplies_to_the_end_to_end_rate():
    pages = {str(page): [box(f"w{n}", 100 * n, 100 * n + 80) for n in range(100)] for page in range(100)}
    fates = iter(["missed"] * 1000 + ["clipped"] * 450 + ["misread"] * 171 + ["right"] * 8379)
    readings = {item: Reading() for item in pages}
    for item, words in pages.items():
        for n, (word, fate) in enumerate(zip(words, fates, strict=False)):
            spoilt = {"clipped": box("w", 100 * n, 100 * n + 30), "misread": replace(word, text="x"), "right": word}
            readings[item].regions += [spoilt[fate]] if fate in spoilt else []
    found = funnel(word_failures(Scoring(Truth(list(pages), range(100), {}, regions=pages), readings)))
    stages = (found.detected, found.segmented, found.recognized, found.ordered)
    assert stages == pytest.approx((0.90, 0.95, 0.98, 1))
    assert prod(stages) == pytest.approx(found.end_to_end) == 0.8379


boxes = st.builds(
    lambda text, left, width, top, kind: box(text, left, left + width, top, top + 20, kind),
    st.text("ab ", max_size=6),
    st.integers(0, 100),
    st.integers(0, 80),
    st.integers(0, 30),
    st.sampled_from(["word", "line"]),
)


@given(
    st.lists(boxes, min_size=1, max_size=8, unique_by=lambda r: r.id),
    st.lists(boxes, max_size=8, unique_by=lambda r: r.id),
)
def test_no_word_is_counted_twice_whatever_the_boxes(true, predicted):
    found = scoring(true, predicted)
    failed = [failure.word for failure in found.failures.get(0, ()) if failure.word is not None]
    assert len(failed) == len(set(failed))
    assert set(failed) <= set(range(len(found.texts[0][0].split())))


words = st.lists(st.text("abc", min_size=1, max_size=4), max_size=9)


@given(words, words)
def test_alignment_holds_every_word_once(true, predicted):
    groups = align(true, predicted)
    for side, sequence in enumerate((true, predicted)):
        assert sorted(index for group in groups for index in group[side]) == list(range(len(sequence)))


def test_fewest_words_move():
    assert out_of_order([9, 1, 2, 3, 0, 4]) == {0, 4}


CORNER = st.tuples(st.integers(0, 9), st.integers(0, 9))
BOXES = st.lists(st.builds(lambda first, last: box_polygon(*first, *last), CORNER, CORNER), max_size=5)


@given(BOXES, BOXES)
def test_upright_boxes_overlap_as_any_polygons_do(first, second):
    quick = Overlaps(first, second)
    general = Overlaps(*([(*box, box[0]) for box in side] for side in (first, second)))
    assert vars(quick) == vars(general)

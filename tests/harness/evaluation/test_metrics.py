from itertools import product

import jiwer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, balanced_accuracy_score, confusion_matrix

from benchmarks.scoring import simulate
from curate.core.geometry import box_polygon
from curate.core.records import Region
from curate.core.text import Normalization
from harness.evaluation.diagnosis.summary import summarize
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.metrics.statistics import Resampler, Tally, hochberg, sign_flip_test
from harness.evaluation.runs.data import Run, RunInfo, Truth
from harness.stages.protocols import Reading


def scores(field, true, readings, units=None, **more):
    ids = list(map(str, range(len(true))))
    pages = field == "regions"
    truth = Truth(ids, units or range(len(ids)), {} if pages else {field: true}, **more)
    truth.regions = dict(zip(ids, true, strict=True)) if pages else {}
    found = {
        i: r if isinstance(r, Reading) else Reading(**{field: r})
        for i, r in zip(ids, readings, strict=True)
        if r is not None
    }
    return summarize(Scoring(truth, found), Run(RunInfo("run"), ids, found))


sentences = st.lists(st.text("abc", min_size=1, max_size=3), min_size=1, max_size=5).map(" ".join)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=5))
def test_agrees_with_jiwer(pairs):
    true, read = map(list, zip(*pairs, strict=True))
    ours = scores("text", true, read)
    assert (ours.cer, ours.wer) == pytest.approx((jiwer.cer(true, read), jiwer.wer(true, read)))
    for edits, theirs in (
        (ours.character_edits, jiwer.process_characters(true, read)),
        (ours.word_edits, jiwer.process_words(true, read)),
    ):
        assert all(edits[name] == getattr(theirs, name) for name in ("substitutions", "deletions", "insertions"))
    assert sum(ours.failures.values()) - ours.failures["spurious"] == ours.words
    assert ours.order_free_wer <= ours.wer


@pytest.mark.parametrize(
    ("true", "read", "cer", "length"),
    [
        ("GATE", "GTE", 1 / 4, 4),
        ("CAT", "CUTS", 2 / 3, 3),
        ("CHILE\r\n", "CHILE", 0, 5),
        ("PERÚ", "PERU\u0301", 0, 4),
        ("Nº", "No", 1 / 2, 2),
        ("q\u0307\u0323a", "qa", 1 / 2, 2),
        ("CÔTE D'IVOIRE", "C TE D IVOIRE", 2 / 13, 13),
        ("a", "bcd", 3, 1),
    ],
)
def test_character_error_rate(true, read, cer, length):
    found = scores("text", [true], [read])
    assert (found.cer, found.character_edits["length"]) == (pytest.approx(cer), length)


def test_empty_reference_has_no_rate_but_its_insertions_count():
    found = scores("text", ["GATE", ""], ["GTE", "AB"])
    assert (found.cer, found.cer_per_item, found.failures["spurious"]) == (3 / 4, 1 / 4, 1)
    assert scores("text", [""], ["A"]).cer is None


def test_no_prediction_is_a_failure_and_no_truth_is_not_scored():
    found = scores("text", ["ab", "cd", "", None], ["ab", None, None, "xyz"])
    assert (found.cer, found.exact, found.without_prediction, found.failures["missed"]) == (0.5, 1 / 3, 2, 1)


def test_order_free_rate_forgives_order_alone():
    found = scores("text", ["a b c a"], ["a a c x"])
    assert (found.wer, found.order_free_wer) == (0.5, 0.25)


def test_conventions_apply_to_both_sides_and_are_recorded():
    found = scores("text", ["né >1979< L’an"], ["NÉ l'an"], normalization=Normalization(True, (">x<",), (), {"’": "'"}))
    assert found.cer == 0
    assert ">x< skipped" in found.normalization


def test_classes_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    true = random.choice(list("abcd"), 300, p=[0.7, 0.2, 0.07, 0.03]).tolist()
    read = [label if random.random() < 0.7 else str(random.choice(list("abcd"))) for label in true]
    found = scores("label", true, read)
    assert found.label_accuracy == pytest.approx(accuracy_score(true, read))
    assert found.label_macro_accuracy == pytest.approx(balanced_accuracy_score(true, read))
    matrix = confusion_matrix(true, read)
    assert all(
        pair.count == matrix["abcd".index(pair.true), "abcd".index(pair.predicted)]
        for pair in found.confusions["label"]
    )
    assert sum(pair.count for pair in found.confusions["label"]) == matrix.sum() - matrix.trace()
    low, high = found.intervals["label_macro_accuracy"]
    assert low < found.label_macro_accuracy < high


def test_rejection_keeps_ties_together():
    readings = [Reading(label="a", confidence=0.9)] * 6 + [
        Reading(label=x, confidence=0.5, rejected=True) for x in "ab"
    ]
    found = scores("label", ["a"] * 8, readings).rejection
    assert (found.curve, found.accepted_at_1_percent, found.rejected) == ([(0, 1 / 8), (0.25, 0)], 0.75, 0.25)


def word(*box, text="word", **attributes):
    return Region(str(box), "word", box_polygon(*box), text, attributes=attributes)


def test_detection_ignores_what_lies_in_a_dont_care_region():
    true = [word(0, 0, 100, 20, text=None, ignore=True), word(0, 50, 40, 70)]
    found = scores("regions", [true], [[word(0, 0, 10, 10, text="noise"), word(0, 50, 40, 70)]])
    assert (found.detection.precision, found.detection.recall, found.cer, found.failures["spurious"]) == (1, 1, 0, 0)


def test_a_page_that_is_all_dont_care_has_nothing_to_find():
    found = scores("regions", [[word(0, 0, 100, 20, text=None, ignore=True)]], [[word(0, 50, 40, 70)]]).detection
    assert (found.true, found.detected, found.f1) == (0, 1, 0)


def test_detection_needs_more_than_half_matches_once_and_pools():
    true = [[word(0, 0, 10, 10)], [word(0, 0, 10, 10)], [word(0, 0, 10, 10)]]
    found = scores("regions", true, [[word(0, 0, 5, 10)], [word(0, 0, 10, 10), word(1, 0, 10, 10)], None]).detection
    assert (found.matched, found.true, found.detected, found.f1) == (1, 3, 3, pytest.approx(1 / 3))


def test_crossed_and_flat_outlines_are_scored_not_skipped():
    bow_tie = Region("a", "word", ((0, 0), (10, 10), (10, 0), (0, 10)), "a")
    flat = Region("b", "word", ((20, 0), (30, 0)), "b")
    found = scores("regions", [[bow_tie, flat]], [[bow_tie, flat]])
    assert (found.detection.matched, found.detection.true, found.words) == (1, 2, 2)


def test_intervals_resample_units_and_not_items():
    true, read = ["a"] * 400, ["a"] * 300 + ["b"] * 100
    by_item = scores("label", true, read).intervals["label_accuracy"]
    by_writer = scores("label", true, read, [n // 50 for n in range(400)]).intervals["label_accuracy"]
    assert np.ptp(by_writer) > 5 * np.ptp(by_item)
    assert scores("label", true, read, [0] * 400).intervals["label_accuracy"] is None


@pytest.mark.parametrize("writers", [10, 2000])
def test_intervals_cover_the_true_rate(writers):
    random, trials = np.random.default_rng(0), 200
    resampler = Resampler(np.arange(writers))
    tallies = (Tally(random.binomial(40, random.beta(4, 16, writers)), np.full(writers, 40)) for _ in range(trials))
    covered = sum(low <= 0.2 <= high for low, high in map(resampler.interval, tallies))
    assert 0.9 <= covered / trials <= 0.99


@given(st.lists(st.integers(-6, 6), min_size=1, max_size=8))
def test_sign_flips_are_counted_exactly(differences):
    sums = np.array(list(product((1, -1), repeat=len(differences)))) @ differences
    assert sign_flip_test(np.array(differences)) == pytest.approx(np.mean(abs(sums) >= abs(sum(differences))))


def test_hochberg_leaves_out_tests_that_could_never_speak():
    adjusted, _ = hochberg([0.01, 0.04, 0.5, 1.0], [0, 0, 0.5, 1], 0.05)
    assert adjusted == [0.02, 0.04, 1, 1]


def test_false_alarms_stay_within_the_level_where_items_would_not():
    random = np.random.default_rng(0)
    ours, _, items = np.mean([simulate(20, 45, 0, random) for _ in range(300)], axis=0)
    assert ours <= 0.05 < items


@pytest.mark.parametrize("writers", [2, 3, 5])
def test_intervals_hold_the_true_rate_even_with_very_few_units(writers):
    random, resampler = np.random.default_rng(0), Resampler(np.arange(writers))
    tallies = (Tally(random.normal(300, 30, writers), np.full(writers, 1000)) for _ in range(300))
    assert np.mean([low <= 0.3 <= high for low, high in map(resampler.interval, tallies)]) > 0.92

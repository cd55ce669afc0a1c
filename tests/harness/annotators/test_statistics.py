import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.store.cells import NOTHING
from harness.annotators.alpha import Coincidences
from harness.annotators.estimation import from_answers
from harness.annotators.questions import Answered, Vote
from harness.annotators.texts import error_spans, merged_texts
from harness.learning.dawid_skene import rate_interval


def test_alpha_is_that_of_krippendorffs_worked_example():
    """Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011)."""
    found = Coincidences()
    for unit in ("111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11", "3"):
        for pair in combinations(unit, 2):
            found.add(*pair, 1 / (len(unit) - 1))
    assert found.alpha() == pytest.approx(0.743, abs=5e-4)


def test_a_texts_alpha_is_that_of_its_aligned_characters():
    texts, characters = Coincidences(by_characters=True), Coincidences()
    texts.add("Lane", "Lme")
    for pair in (("L", "L"), ("a", ""), ("n", "m"), ("e", "e")):
        characters.add(*pair)
    assert texts.alpha() == pytest.approx(characters.alpha())
    assert Coincidences().alpha() is None


def fitted(rates, count, slip, per_item=2):
    draw = random.Random(0)
    values, key = [], [draw.choice("0123456789") for _ in range(count)]
    for number, true in enumerate(key):
        said = {name: slip(true, draw) if draw.random() < rates[name] else true for name in rates}
        votes = [Vote(name, said[name], said[name]) for name in draw.sample(list(rates), per_item)]
        values.append(Answered((str(number), "", "label"), NOTHING, None, votes, False, False, False))
    estimate = from_answers("label", values)
    fit = estimate.fit
    intervals = {
        name: rate_interval(fit.wrong[at] / fit.checked[at], fit.checked[at], fit.excess_variance[at])
        for name, at in estimate.annotators.items()
    }
    return intervals, sum(best != true for (_, best), true in zip(estimate.likeliest(), key, strict=True))


def any_other(true, draw):
    return str((int(true) + draw.randrange(1, 10)) % 10)


def test_three_people_who_overlap_in_pairs_are_told_apart():
    rates = {"ann": 0.02, "bob": 0.08, "cyd": 0.3}
    intervals, wrong = fitted(rates, 3000, any_other)
    assert all(low <= rates[name] <= high < low + 0.07 for name, (low, high) in intervals.items())
    # Following the better of each two is wrong 4% of the time, and a coin 13%.
    assert wrong < 0.05 * 3000


def test_two_people_who_only_check_each_other_get_wide_intervals():
    intervals, _ = fitted({"ann": 0.02, "bob": 0.18}, 1000, any_other)
    assert all(high - low > 0.15 for low, high in intervals.values())


def test_a_habit_is_learnt_and_outweighs_a_lower_error_rate():
    """Ann is the best of the three, but her 1 is often a 7."""
    draw, values = random.Random(0), []
    for _ in range(1500):
        true = draw.choice("0123456789")
        said = {name: any_other(true, draw) if draw.random() < 0.15 else true for name in ("bob", "cyd")}
        said["ann"] = "1" if true == "7" and draw.random() < 0.7 else true
        values.append([Vote(name, own, own) for name, own in said.items()])
    values += [[Vote("ann", own, own), Vote("bob", "7", "7")] for own in "12"]
    asked = [Answered((str(n), "", "label"), NOTHING, None, own, False, False, False) for n, own in enumerate(values)]
    assert [best for _, best in from_answers("label", asked).likeliest()][-2:] == ["7", "2"]


def test_each_stretch_may_come_from_another_answer_or_the_reading():
    assert "Alte Dorfstraße" in merged_texts(["Alle Dorfstraße", "Alte Dorfstrase"])
    assert "Lindenweg 12" in merged_texts(["Lindanweg 12", "Lindinweg 12"], "Lindenwey 1z")
    assert merged_texts(["Lindenweg", "Marktplatz"], "Marktplatz") == ["Marktplatz", "Lindenweg"]
    assert error_spans("Waldweg", "Wladweg") == [("al", "la")]


def test_a_long_text_takes_the_majority_in_every_stretch():
    draw = random.Random(0)
    words = ["".join(draw.sample("abcdefghijklmnop", 6)) for _ in range(30)]
    copies = [" ".join("x" + w[2:] if n % 3 == own else w for n, w in enumerate(words)) for own in range(3)]
    assert " ".join(words) in merged_texts(copies)


@given(st.lists(st.text("ab é", max_size=12).map(lambda text: " ".join(text.split())), min_size=1, max_size=4))
def test_the_candidates_start_with_the_answers_and_add_no_character(answers):
    found = merged_texts(answers)
    assert set(found[: len(set(answers))]) == set(answers)
    assert len(set(found)) == len(found)
    assert set("".join(found)) == set("".join(answers))

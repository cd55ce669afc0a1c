import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import curate
from curate import CurateError, Record
from curate.splits import adopt_split, audit_folds, describe_split, extend_split, make_split, parts_of, units
from curate.splits.assignment import FREE, Problem
from curate.splits.cutting import Links, between, cut
from harness import evaluate
from tests.curate.style.samples import add_lines, writer_of


def crossing(parts):
    """The writers that are in several parts."""
    return [w for w, count in Counter(w for w, _ in {(writer_of(i), p) for i, p in parts.items()}).items() if count > 1]


def test_hands_stay_on_one_side_as_the_split_is_made_and_grows(store, cli):
    add_lines(store, range(10), range(12))
    assert "--by style" in cli("split", "make", "main", status=2).output
    assert "as an estimate" in cli("split", "make", "main", "--by", "Style", "--parts", "70/30").output
    before = parts_of(store, "main")
    assert not crossing(before)
    assert len(before) >= 110
    assert 30 <= Counter(before.values())["test"] <= 36
    summary = json.loads(cli("split", "check", "main", "--json").stdout)
    assert (summary["by"], summary["unplaced"]) == (["style"], 0)
    assert summary["exposure"]["estimate"] < 0.1
    sheet = cli("datasheet").stdout
    assert "Writers were guessed" in sheet and "No document or duplicated scan" in sheet

    add_lines(store, range(10), [12])
    curate.import_records(store, [Record("no image")])
    extend_split(store, "main")
    after = parts_of(store, "main")
    assert before.items() <= after.items()
    assert len(after) >= len(before) + 9
    assert not crossing(after)
    assert extend_split(store, "main").moved == {}

    add_lines(store, range(10), [13])
    extend_split(store, "main", into="train")
    assert Counter(parts_of(store, "main").values())["test"] == Counter(after.values())["test"]
    assert not crossing(parts_of(store, "main"))


def test_known_writers_bind_and_measure_and_the_rest_follow_their_hands(store):
    add_lines(store, range(10), range(12), lambda writer, number: f"w{min(writer, 5)}" if writer < 7 > number else None)
    summary = make_split(store, "main", ungrouped="style", parts={"train": 70, "test": 30})
    parts = parts_of(store, "main")
    assert (summary.ungrouped, summary.leaks, crossing(parts)) == (0, [], [])
    assert parts["5-00"] == parts["6-00"]
    assert len(parts) >= 110
    assert summary.exposure.measured < 0.25


def test_checking_a_random_split_by_style_fails(store, cli):
    add_lines(store, range(10), range(12))
    adopt_split(store, "theirs", {i: "test" if i[-1] in "159" else "train" for (i,) in store.rows(["id"])}, by="style")
    assert describe_split(store, "theirs").exposure.estimate > 0.5
    assert "Similar handwriting is in both" in cli("split", "check", "theirs", status=1).output
    cli("split", "nearest", "theirs", "clean")
    assert not crossing(parts_of(store, "clean"))


def test_folds_and_the_gates_units_go_by_style_unless_items_are_declared_independent(store, table):
    add_lines(store, range(10), range(12))
    folds = audit_folds(store)
    assert "style" in folds.note
    assert (folds.count, crossing(folds.fold)) == (5, [])
    assert len(set(units(store, "style").unit)) == 10
    said = table("id,text", *(f"{item},{text}" for item, text in store.rows(["id", "text"])))
    assert evaluate(store, "all", predictions=said).units == 10
    make_split(store, "main", by="item", parts={"train": 1, "val": 3})
    assert evaluate(store, "val", predictions=said).units == 90


def test_style_needs_images_and_gives_way_to_a_group_of_that_name(store, add):
    add(store, [(f"m{n}", {"label": str(2000 + n)}) for n in range(20)])
    for time in (None, "label"):
        with pytest.raises(CurateError, match="fewer than 8 items have one with writing"):
            make_split(store, "main", by="style", time=time)
    add(store, [(f"m{n}", {"style": n % 5}) for n in range(20)])
    assert make_split(store, "main", by="style").exposure is None


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(6, 60), st.floats(0, 0.3))
def test_any_cut_moves_nothing_fixed_empties_no_part_and_trains_every_class(seed, count, density):
    random = np.random.default_rng(seed)
    half = sparse.triu(sparse.random_array((count, count), density=density, rng=random), 1)
    graph, rows = Links(*[sparse.csr_array(half + half.T)] * 2), np.arange(count)
    fixed = np.where(rows < 2, rows, FREE) if seed % 2 else np.full(count, FREE)
    classes = sparse.csr_array((np.ones(count), (rows, np.where(rows == 5, 2, rows % 2))))
    problem = Problem(np.ones(count, int), classes, np.array([0.7, 0.3]), fixed=fixed)
    part = cut(graph, rows, problem, seed, restarts=1)
    aside = between(graph, rows, problem, part, fixed == FREE)
    assert (part == fixed)[fixed != FREE].all()
    assert set(part[~aside]) == {0, 1}
    assert (part[5], aside[5]) == (0, False)
    assert aside.sum() <= 0.13 * count + 2


def test_style_goes_with_folds_and_with_time(store):
    add_lines(store, range(8), range(12))
    make_split(store, "cv", by="style", folds=4)
    add_lines(store, [0], [12])
    add_lines(store, [8], range(12))
    assert extend_split(store, "cv", into="train").moved["new → train"] >= 10
    assert not crossing(parts_of(store, "cv"))

    ids = [item for (item,) in store.rows(["id"])]
    curate.import_records(store, [Record(i, extra={"day": str(10 * writer_of(i) + int(i[-2:]))}) for i in ids])
    assert make_split(store, "later", by="style", time="day", parts={"train": 2, "test": 1}).set_aside < 12
    assert not crossing(parts := parts_of(store, "later"))
    assert (parts["0-00"], parts["8-11"]) == ("train", "test")

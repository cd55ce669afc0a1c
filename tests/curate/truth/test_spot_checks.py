import csv
import json

import pytest

import curate
import harness
from curate import CurateError, Record, Region
from curate.truth.error_estimates import kept_estimates


@pytest.fixture
def labelled(store):
    """Every value should be `a`, and a tenth are not."""
    curate.import_records(store, [Record(f"i{at}", fields={"label": "a" if at % 10 else "b"}) for at in range(400)])
    return store


def counts(estimates):
    return [(own.wrong, own.checked, own.population) for own in estimates]


def test_a_drawn_sample_is_checked_blind_and_counts_the_same_once_applied(labelled, cli, table, tmp_path):
    cli("pick", "--check", "100", "--out", "sample.csv")
    rows = list(csv.DictReader((tmp_path / "sample.csv").read_text().splitlines()))
    assert len(rows) == 100 and {row["label"] for row in rows} == {""}
    wrong = sum(row["id"].endswith("0") for row in rows[:80])
    table("id,label", *(f"{row['id']},{'a' * (at < 80)}" for at, row in enumerate(rows)), name="sample.csv")
    (first,) = json.loads(cli("estimate", "sample.csv", "--json").stdout)["estimates"]
    assert (first["wrong"], first["checked"]) == (wrong, 80) and first["low"] < 0.1 < first["high"]
    cli("apply", "sample.csv")
    assert f"{wrong} of 80 label values" in cli("estimate", "sample.csv").output
    assert counts(kept_estimates(labelled)) == [(wrong, 80, 400)]


def test_a_sample_from_elsewhere_counts_its_own_corrections_and_not_earlier_ones(labelled, table):
    curate.apply(labelled, table("id,label", "i0,a", "i390,a"))
    path = table("id,label", *(f"i{at},a" for at in range(50)))
    assert counts(curate.estimate(labelled, path)) == [(4, 50, 400)]
    curate.apply(labelled, path, why="checked")
    assert counts(curate.estimate(labelled, path)) == [(4, 50, 400)]


def test_a_sample_that_is_checked_in_the_store_counts_once_it_is_finished(labelled, cli):
    cli("pick", "--check", "30")
    drawn = labelled.rows(["id", "label"], "check_batch=1")
    for item, _ in drawn[1:]:
        curate.correct(labelled, item, {"label": "a"})
    assert "1 of the 30 items" in cli("estimate", status=2).output
    curate.correct(labelled, drawn[0][0], {"label": "a"})
    assert counts(curate.estimate(labelled)) == [(sum(label == "b" for _, label in drawn), 30, 400)]


def test_pages_are_counted_by_line_and_countries_by_code(store, table):
    lines = [Region(f"l{at}", "line", (), f"line {at}") for at in range(3)]
    curate.import_records(store, [Record(f"p{at}", fields={"country": "FR"}, regions=lines) for at in range(10)])
    assert counts(curate.estimate(store, table("id,text", "p1#l0,line 0", "p1#l1,lime 1"))) == [(1, 2, 30)]
    assert counts(curate.estimate(store, table("id,country", "p1,France", "p2,Peru"))) == [(1, 2, 10)]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["id,label", "nobody,a"], "no item 'nobody'"),
        (["id,label", "i1,"], "no checked value"),
        (["id,label", "i1,a", "i1,b"], "another label"),
        (["id,field,kind,given,suggested", "i0,label,wrong,b,a"], "not a random sample"),
        (None, "draw a sample"),
    ],
)
def test_what_is_no_sample_is_refused(labelled, table, lines, message):
    with pytest.raises(CurateError, match=message):
        curate.estimate(labelled, lines and table(*lines))


def test_a_check_of_every_item_that_a_consensus_labelled_is_compared_with_those_labels(store, table):
    curate.import_records(store, [Record(f"i{at}") for at in range(10)])
    curate.apply(store, table("id,label", *(f"i{at},a" for at in range(4))), annotator="ann")
    harness.consensus(store, model=False)
    checked = table("id,label", "i0,b", *(f"i{at},a" for at in range(1, 4)), name="checked.csv")
    assert counts(curate.estimate(store, checked)) == [(1, 4, 4)]
    curate.apply(store, checked)
    assert counts(curate.estimate(store, checked)) == [(1, 4, 4)]

import csv
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from benchmarks.scoring import simulate
from curate import Store
from harness import compare, report


@pytest.fixture
def runs(project):
    """`worse` breaks an item of every writer, and `better` mends the baseline's."""
    run, fields = project(), ("country", "text")
    run("base", lambda writer, n: n == 1, fields=fields)
    run("worse", lambda writer, n: n < 2, fields=fields)
    run("better", fields=fields)
    return run


def test_each_run_gets_its_verdict_in_every_form(runs, cli, result, tmp_path):
    found = result("compare", "base", "better", "worse", "--junit", "gate.xml", "--markdown", "gate.md", status=1)
    assert (found["verdict"], found["failed"]) == ("regression", True)
    assert found["rates"]["country_accuracy"] == {"base": 0.9, "better": 1, "worse": 0.8}
    assert [(own["new"]["name"], own["verdict"], len(own["broken"])) for own in found["comparisons"]] == [
        ("better", "pass", 0),
        ("worse", "regression", 40),
    ]
    suites = ElementTree.parse(tmp_path / "gate.xml").getroot()
    assert [suite.get("failures") for suite in (suites, *suites)] == ["3", "0", "3"]
    assert len({(case.get("classname"), case.get("name")) for case in suites.iter("testcase")}) == 6
    assert "| Country accuracy | 90.0% | 100.0% | 80.0% |" in (tmp_path / "gate.md").read_text()
    assert "Better: better." in cli("compare", "base", "base", "better").stdout
    assert "no run 'absent'" in cli("compare", "base", "better", "absent", status=2).stderr


def test_more_runs_ask_for_more_evidence(project):
    run = project()
    run("base", lambda writer, n: n == 1 and writer < 10)
    run("new", lambda writer, n: (n == 1 and writer < 10) or (n == 0 and writer < 6))
    run("level", lambda writer, n: n == 1 and writer >= 10)
    with Store("curate.db") as store:
        alone, beside = compare(store, "base", "new"), compare(store, "base", ["new", "level"])
    assert (alone.failed, beside.failed) == (True, False)


def test_equal_runs_seldom_raise_an_alarm_however_many():
    random = np.random.default_rng(0)
    assert np.mean([simulate(12, 20, 0, random, runs=8)[0] for _ in range(40)]) <= 0.05


def test_the_report_sets_runs_side_by_side(runs, cli, result, tmp_path):
    runs("countries")
    names = ("base", "worse", "better", "countries")
    found = result("report", *names, "--out", "report.html", "--failures", "failures.csv")
    assert [(own["country_accuracy"], "cer" in own) for own in found["runs"]] == [
        (0.9, True),
        (0.8, True),
        (1, True),
        (1, False),
    ]
    assert (found["best"]["country_accuracy"], found["best"]["cer"]) == (["better", "countries"], ["better"])
    assert found["differences"]["country_accuracy"]["worse"]["interval"] == pytest.approx([-0.1, -0.1])
    assert found["agreement"]["country"] == {"right_in_all": 160, "right_in_some": 40, "right_in_none": 0}
    assert found["groups"]["country"][0]["rates"]["better"] == 1
    with (tmp_path / "failures.csv").open(encoding="utf-8-sig") as file:
        assert {row["run"] for row in csv.DictReader(file)} == {"base", "worse"}
    assert "Secret" in (tmp_path / "report.html").read_text()
    shown = cli("report", *names, "--redact", "--json", "--out", "o.html", "--markdown", "o.md").output
    shown += cli("compare", *names, "--redact", status=1).output
    assert not any("Secret" in text for text in (shown, *(path.read_text() for path in tmp_path.glob("o.*"))))


def test_runs_are_scored_on_the_items_that_all_share(runs, cli):
    cli("exclude", *(f"m{writer}-{n}" for writer in range(20) for n in range(1, 10, 2)), "--why", "for now")
    runs("<few>")
    cli("undo")
    with Store("curate.db") as store:
        result = report(store, ["base", "worse", "<few>"], "report.html")
    assert [(own.items, own.country_accuracy) for own in result.runs] == [(100, 1), (100, 0.8), (100, 1)]
    assert "left out: 100" in result.notes[0]
    assert "<few>" not in Path("report.html").read_text()

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from benchmarks.scoring import simulate
from curate.store import Store
from harness.evaluation import Gate, Pack, compare, evaluate
from harness.evaluation.gate.significance import Trial, decide
from harness.evaluation.metrics.rates import METRICS
from harness.evaluation.metrics.statistics import Tally


def one_each(writer, n):
    return n == 0


def test_a_drop_across_writers_fails_and_lists_its_items(project, result, cli):
    run = project()
    run("base", lambda writer, n: (writer, n) == (3, 5))
    run("new", one_each)
    found = result("compare", "base", "new", status=1)
    assert (found["verdict"], found["checks"][0]["verdict"], len(found["broken"])) == ("regression", "regression", 20)
    assert [change["id"] for change in found["fixed"]] == ["m3-5"]
    assert "m0-0" in cli("compare", "base", "new", status=1).stdout
    assert result("compare", "new", "base")["checks"][0]["verdict"] == "better"
    assert result("compare", "base", "base")["verdict"] == "pass"


def test_one_writers_bad_luck_is_no_regression_but_its_slice_shows_it(project, result):
    run = project()
    run("base")
    run("new", lambda writer, n: writer == 7 and n < 9)
    assert result("compare", "base", "new")["verdict"] == "pass"
    run("worse", lambda writer, n: writer == 7, fields=("country",))
    failing = result("compare", "base", "worse", "--slice", "writer=w7", status=1)["checks"]
    assert (failing[-1]["slice"], failing[-1]["verdict"]) == ("writer=w7", "regression")


def test_a_slice_can_fail_while_the_whole_passes(project, result):
    run = project()
    run("base", lambda writer, n: n == 1)
    run("new", one_each)
    assert result("compare", "base", "new")["verdict"] == "pass"
    checks = result("compare", "base", "new", "--slice", "country", status=1)["checks"]
    assert {c["slice"]: c["verdict"] for c in checks} == {
        "": "no_change",
        "country=FR": "regression",
        "country=JP": "better",
    }


def test_more_slices_ask_for_more_evidence(project, result):
    run = project()
    run("base", lambda writer, n: n == 1 and 10 < writer < 18)
    run("new", lambda writer, n: n == 0 and writer < 7)
    result("compare", "base", "new", "--slice", "country=FR", status=1)
    result("compare", "base", "new", "--slice", "country=FR", "--slice", "text~Lane", "--slice", "text~Secret")


def test_tolerances_and_floors_from_options_or_pyproject(project, cli, tmp_path):
    run = project()
    run("base")
    run("new", one_each)
    cli("compare", "base", "new", "--tolerance", "5%", status=1)
    cli("compare", "base", "new", "--tolerance", "country_accuracy=0.1")
    (tmp_path / "pyproject.toml").write_text("[tool.curate]\ntolerances = {country_accuracy = 0.15}\n")
    cli("compare", "base", "new")
    cli("compare", "base", "new", "--floor", "country_accuracy=90%")
    assert "BELOW FLOOR" in cli("compare", "base", "new", "--floor", "country_accuracy=0.95", status=1).stdout
    cli("compare", "base", "new", "--tolerance", "country_accuracy=0", status=1)


@pytest.mark.parametrize(
    ("config", "options", "cause"),
    [
        ("tolerence = 1", [], "no setting 'tolerence'"),
        ("slices = 'writer'", [], "list of strings"),
        ("floors = {country_accuracy = 97}", [], "fraction from 0 to 1"),
        ("level = ", [], "pyproject.toml"),
        ("", ["--floor", "cer=0.1"], "cer cannot be scored"),
        ("", ["--tolerance", "speed=0.1"], "no metric 'speed'"),
        ("", ["--tolerance", "1"], "write 1%"),
        ("", ["--slice", "colour"], "no slice 'colour'"),
    ],
)
def test_a_gate_that_is_set_wrongly_never_passes(project, cli, tmp_path, config, options, cause):
    project(2)("base")
    (tmp_path / "pyproject.toml").write_text(f"[tool.curate]\n{config}\n")
    assert cause in cli("compare", "base", "base", *options, status=2).stderr


def test_a_gate_that_cannot_decide_is_not_green(project, result, cli, tmp_path):
    run = project(3)
    run("base")
    run("slightly", one_each)
    found = result("compare", "base", "slightly", "--junit", "gate.xml", "--markdown", "gate.md", status=2)
    assert (found["verdict"], found["failed"]) == ("too_few_units", True)
    assert ElementTree.parse(tmp_path / "gate.xml").find(".//error").get("type") == "too_few_units"
    assert (tmp_path / "gate.md").read_text().startswith("### Cannot decide")
    cli("compare", "base", "slightly", "--fail-on-too-few", status=1)
    assert result("compare", "base", "slightly", "--pass-on-too-few")["verdict"] == "too_few_units"
    for same_or_better in (("base", "base"), ("slightly", "base"), ("base", "slightly", "--tolerance", "10%")):
        assert result("compare", *same_or_better)["verdict"] == "pass"


def verdict(*units):
    """Each unit has 200 items, of which so many are newly broken and so many newly fixed."""
    places = np.arange(200)
    base = np.concatenate([places < 200 - fixed for _, fixed in units])
    new = np.concatenate([places >= broken for broken, _ in units])
    before, after = (Tally(right.astype(int), np.ones(len(right), int)) for right in (base, new))
    return decide([Trial(METRICS["label_accuracy"], "", before, after, np.arange(len(base)) // 200, 0)], 0.05)[
        0
    ].verdict


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        *(([(9, 0)] * count, "regression") for count in (1, 2, 3, 4, 5, 6, 30)),
        ([(8, 1), (30, 2)], "regression"),
        ([(20, 10), (22, 11), (19, 10)], "regression"),
        ([(20, 1), (15, 0), (30, 3), (1, 2)], "regression"),
        ([(100, 0), (0, 0), (0, 0)], "regression"),
        ([(0, 9)] * 3, "better"),
        ([(40, 5), (5, 15), (10, 10)], "too_few_units"),
        ([(12, 10), (9, 10), (11, 10)], "no_change"),
        ([(60, 0), *[(0, 0)] * 19], "no_change"),
        ([(200, 0)] * 5 + [(0, 200)] * 3, "no_change"),
    ],
)
def test_few_units_can_show_a_drop_that_they_share(units, expected):
    assert verdict(*units) == expected


@pytest.mark.parametrize("writers", [1, 2, 3, 5, 8])
def test_equal_models_seldom_raise_an_alarm(writers):
    random = np.random.default_rng(writers)
    assert np.mean([simulate(writers, 45, 0, random)[0] for _ in range(100)]) <= 0.05


def test_a_run_that_lacks_a_metric_of_its_baseline_never_passes(cli, result, sheet, tmp_path):
    for folder in ("truth", "boxes"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "gt_a.txt").write_text("0,0,50,0,50,20,0,20,PERU\n")
    cli("import", "truth")
    cli("eval", "base", "--predictions", "boxes")
    cli("eval", "plain", "--predictions", sheet("plain.csv", [{"id": "a", "text": "PERU"}]))
    checks = result("compare", "base", "plain", "--tolerance", "99%", "--pass-on-too-few", status=1)["checks"]
    assert {check["metric"]: check["verdict"] for check in checks if check["reason"].endswith("regions")} == {
        "detection_f1": "missing"
    }
    cli("compare", "base", "plain", "--metric", "cer")


def test_a_ruined_page_fails_though_it_is_one_item(cli, sheet):
    text = " ".join(f"word{n}" for n in range(200))
    cli("import", sheet("truth.csv", [{"id": "page", "text": text}]))
    for name, read in (("base", text), ("new", text[:500])):
        cli("eval", name, "--predictions", sheet("read.csv", [{"id": "page", "text": read}]))
    assert "REGRESSION" in cli("compare", "base", "new", status=1).stdout


def test_a_ruined_run_fails_on_however_few_items(cli, sheet):
    rows = [{"id": f"p{n}", "text": "NEW ZEALAND"} for n in range(3)]
    cli("import", sheet("truth.csv", rows))
    cli("eval", "base", "--predictions", "truth.csv")
    cli("eval", "new", "--predictions", sheet("read.csv", [row | {"text": ""} for row in rows]))
    assert "NOT PREDICTED" in cli("compare", "base", "new", status=1).stdout


def test_errors_that_multiply_fail_though_a_few_writers_bear_them_and_the_rest_wobble(project, result):
    run = project()
    run("base", lambda writer, n: n == 0 and 3 <= writer < 12)
    run("new", lambda writer, n: writer < 3 or (n == 0 and writer >= 12))
    (check,) = result("compare", "base", "new", status=1)["checks"]
    assert check["verdict"] == "regression"


def test_a_ruined_writer_shows_among_many_small_slices(project, result):
    run = project(40)
    run("base")
    run("new", lambda writer, n: writer == 7)
    assert result("compare", "base", "new")["verdict"] == "pass"
    checks = result("compare", "base", "new", "--slice", "writer", status=1)["checks"]
    assert [check["slice"] for check in checks if check["verdict"] == "regression"] == ["writer=w7"]


def test_a_run_cannot_pass_by_not_answering(project, cli, sheet):
    run = project()
    run("base", fields=("country", "text"))
    run("silent", fields=("country",))
    cli("compare", "base", "silent", status=1)
    cli("eval", "few", "--predictions", sheet("few.csv", [{"id": "m0-0", "country": "FR", "text": "0 Secret Lane"}]))
    assert "count as failures: 199" in cli("compare", "base", "few", status=1).stdout


def test_truth_and_model_are_told_apart_and_unreviewed_labels_flagged(project, result, tmp_path, cli):
    run = project()
    run("base", lambda writer, n: n == 0 and writer < 10)
    with Store(tmp_path / "curate.db") as store, store.change(source="model") as change:
        for writer in range(4):
            change.set(f"m{writer}-0", "country", "PE")
    run("new", lambda writer, n: n == 0 and writer < 4)
    found = result("compare", "base", "new")
    assert found["attribution"]["country_accuracy"] == pytest.approx(
        {"then": 0.95, "from_truth": 0.02, "from_model": 0.03}
    )
    assert (found["corrected_items"], found["unreviewed"]) == (4, {"country": 4})
    cli("set", "m0-0", "country=CL")
    assert result("report", "new")["unreviewed"] == {"country": 3}


def test_junit_has_unique_cases_and_tells_failure_from_error(project, cli, tmp_path):
    run = project()
    run("base", fields=["text"])
    run("new", lambda writer, n: n < 2, fields=["text"])
    cli("compare", "base", "new", "--slice", "country", "--slice", "text!~\f", "--junit", "gate.xml", status=1)
    suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite")
    names = [case.get("name") for case in suite]
    assert len(set(names)) == len(names) == int(suite.get("tests")) >= 6
    assert len(suite.findall("testcase/failure")) == int(suite.get("failures")) >= 6
    cli("compare", "base", "absent", "--junit", "gate.xml", status=2)
    assert "no run 'absent'" in ElementTree.parse(tmp_path / "gate.xml").find(".//error").get("message")


def test_markdown_keeps_users_text_as_text(cli, sheet, tmp_path):
    cli("import", sheet("truth.csv", [{"id": "a", "text": "@bob | `x` <b>"}]))
    for name, read in (("base", "@bob | `x` <b>"), ("*new*", "[link](x) \x1b[2J")):
        cli("eval", name, "--predictions", sheet("read.csv", [{"id": "a", "text": read}]))
    cli("compare", "base", "*new*", "--markdown", "gate.md", status=2)
    written = (tmp_path / "gate.md").read_text()
    assert all(part in written for part in ("`` @bob \\| `x` <b> ``", "` [link](x) \ufffd[2J `", "\\*new\\*"))


@pytest.mark.parametrize("name", ["gate.json", "gate.json.gz"])
def test_a_pack_gives_the_stores_verdict_with_no_store(project, cli, result, tmp_path, name):
    run = project()
    run("base", fields=("country", "text"))
    run("new", one_each, fields=("country", "text"))
    slices = ("--slice", "country", "--slice", "writer=w1,w2")
    expected = result("compare", "base", "new", *slices, status=1)
    cli("pack", "base", "--out", name, *slices)
    (tmp_path / "curate.db").unlink()
    frozen = (tmp_path / name).read_bytes()
    assert result("eval", "new", "--pack", name, "--predictions", "new.csv")["country_accuracy"] == 0.9
    found = result("compare", "base", "new", "--pack", name, *slices, status=1)
    assert (found["checks"], found["broken"]) == (expected["checks"], expected["broken"])
    assert [run["name"] for run in result("runs", "--pack", name)["runs"]] == ["base", "new"]
    cli("report", "new", "--pack", name, "--out", "report.html")
    assert (
        "filters need the store" in cli("compare", "base", "new", "--pack", name, "--slice", "text~7", status=2).stderr
    )
    assert "frozen" in cli("eval", "base", "--pack", name, "--predictions", "new.csv", status=2).stderr
    assert (tmp_path / name).read_bytes() == frozen
    assert not (tmp_path / "curate.db").exists()


def test_a_pack_slices_by_a_range_of_dates_and_an_empty_slice_is_named(cli, sheet, result):
    rows = [{"id": f"m{n}", "writer": f"w{n}", "date": f"{2020 + n}-01-01", "country": "FR"} for n in range(4)]
    cli("import", sheet("truth.csv", rows))
    cli("eval", "base", "--predictions", "truth.csv")
    slices = ("--slice", "date>2021", "--slice", "date<2000")
    cli("pack", "base", "--out", "gate.json", *slices)
    found = result("compare", "base", "base", "--pack", "gate.json", *slices)
    assert [check["slice"] for check in found["checks"]] == ["", "date>2021"]
    assert found["notes"] == ["The slice date<2000 holds no item to score."]


def test_a_pack_survives_reformatting_but_not_editing(project, cli, tmp_path):
    project()("base")
    cli("pack", "base", "--out", "gate.json")
    path = tmp_path / "gate.json"
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), newline="\r\n")
    pack = Pack(path, runs=tmp_path / "elsewhere")
    evaluate(pack, "new", predictions=tmp_path / "base.csv")
    assert not compare(pack, "base", "new", Gate(slices=["writer"])).failed
    path.write_text(path.read_text().replace('"FR"', '"PE"', 1))
    assert "edited or damaged" in cli("runs", "--pack", path, status=2).stderr
    path.write_text(path.read_text()[:100])
    assert "cut short" in cli("runs", "--pack", path, status=2).stderr


def test_a_pack_with_nothing_to_score_is_refused(project, cli):
    project(1)("base")
    cli("exclude", *(f"m0-{n}" for n in range(10)), "--why", "returned")
    assert "nothing to score" in cli("pack", "base", "--out", "gate.json", status=2).stderr


def test_redaction_keeps_text_out_of_everything(project, cli, tmp_path):
    run = project()
    run("base", fields=("country", "text"))
    shown = run("new", one_each, "--redact", "--json", fields=("country", "text")).output
    assert "Secret" in cli("compare", "base", "new", status=1).output
    shown += cli("compare", "base", "new", "--redact", "--junit", "o.xml", "--markdown", "o.md", status=1).output
    shown += cli("compare", "base", "new", "--redact", "--json", status=1).output
    shown += cli("report", "new", "--redact", "--out", "o.html", "--failures", "o.csv").output
    cli("pack", "base", "--redact", "--out", "o.json", "--slice", "text~Secret")
    cli("eval", "new", "--pack", "o.json", "--predictions", "new.csv")
    shown += cli("compare", "base", "new", "--pack", "o.json", status=1).output
    assert "Failed: 1" in cli("compare", "base", "new", "--pack", "o.json", "--slice", "text~Secret", status=1).output
    files = [file for file in [*tmp_path.glob("o.*"), *tmp_path.glob("o.runs/*")] if file.is_file()]
    shown += "".join(file.read_text() for file in files)
    assert len(files) == 6
    assert not any(word in shown for word in ("Secret", "Lane", "Hidden", "Road"))


def test_a_pack_and_its_run_as_the_first_release_wrote_them_open_whole(cli, result, sheet, tmp_path):
    shutil.copytree(Path(__file__).with_name("released"), tmp_path, dirs_exist_ok=True)
    found = result("compare", "base", "new", "--pack", "gate.json", "--slice", "writer=w1,w2", status=1)
    assert {check["metric"]: (check["base"], check["new"]) for check in found["checks"] if not check["slice"]} == {
        "cer": (1 / 80, 9 / 80),
        "wer": (1 / 16, 9 / 16),
        "detection_f1": (1, 1),
    }
    assert {check["items"] for check in found["checks"] if check["slice"]} == {2}
    read = sheet("read.csv", [{"id": "p1", "country": "PE", "trained_on": "this-picture model-0"}])
    assert "its picture" in cli("eval", "own", "--pack", "gate.json", "--predictions", read, status=1).stderr

import numpy as np
import pandas as pd
import pytest

from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.formats import page
from curate.imaging.decode import encode
from curate.store import Store
from curate.store.findings import Finding, note_findings
from curate.truth.importing import import_records
from harness.evaluation import evaluate, failures


def test_rule_6_an_old_run_is_scored_against_todays_truth(project, cli, result, tmp_path):
    project(2)("old", lambda writer, n: (writer, n) == (0, 0))
    (tmp_path / "old.csv").unlink()
    assert result("report", "old")["country_accuracy"] == 0.95
    cli("set", "m0-0", "country=PE")
    found = result("report", "old")
    assert (found["country_accuracy"], found["run"]["version"], found["truth_version"]) == (1, 1, 2)
    cli("undo")
    assert result("runs")["runs"][0]["country_accuracy"] == 0.95


def test_the_test_part_needs_final_and_each_use_is_counted(project, cli, result):
    run = project()
    cli("split", "make", "main")
    run("val")
    assert result("report", "val")["items"] == 30
    assert "--final" in run("peek", lambda *_: False, "--part", "test", status=2).stderr
    assert "scored once" in run("last", lambda *_: False, "--part", "test", "--final").stdout
    cli("runs", "--delete", "last")
    assert "scored 2 times" in run("last", lambda *_: False, "--part", "test", "--final").stdout
    assert "share no items" in cli("compare", "val", "last", status=2).stderr
    cli("pack", "last", "--out", "gate.json")
    cli("eval", "new", "--pack", "gate.json", "--predictions", "last.csv", status=2)
    assert result("eval", "new", "--pack", "gate.json", "--predictions", "last.csv", "--final")["final_uses"] == 3


def test_reusing_a_name_loses_nothing(project, result):
    run = project(2)
    run("try", lambda writer, n: n == 0)
    assert "kept as try.1" in run("try").stdout
    assert [(run["name"], run["country_accuracy"]) for run in result("runs")["runs"]] == [("try.1", 0.9), ("try", 1)]


def test_failures_that_the_audit_doubts_are_set_apart(project, tmp_path, result):
    project(2)("run", lambda writer, n: n == 0)
    with Store(tmp_path / "curate.db") as store:
        with store.write() as connection:
            doubt = Finding("m1-0", "wrong", 0.9, "last line reads PERU", "country")
            note_findings(connection, "countries", [doubt, Finding("m0-0", "noisy", 1, "specks", listed=False)], 1)
        table = failures(store, "run")
        assert (list(table.predicted), list(table.id[table.doubt.notna()])) == (["PE", "PE"], ["m1-0"])
    found = result("report", "run")
    assert (found["truth_in_doubt"], sum(found["country_failures"].values())) == ({"country": 1}, 20)
    checks = result("compare", "run", "run", "--slice", "notes")["checks"]
    assert [check["slice"] for check in checks] == ["", "finding=noisy", "finding=wrong"]


def test_sure_failures_suggest_an_audit_but_the_truth_is_not_blamed_without_one(cli, sheet, result):
    cli("import", sheet("truth.csv", [{"id": n, "label": "7"} for n in range(10)]))
    rows = [{"id": n, "label": "7" if n else "1", "confidence": "0,999"} for n in range(10)]
    scores = result("eval", "run", "--predictions", sheet("read.csv", rows))
    assert "`curate audit`" in scores["notes"][0]
    assert scores["advice"].startswith("Work on the label classifier")


@pytest.fixture
def pictured(store):
    def record(item, file, shade):
        regions = [Region("w", "word", box_polygon(10, 10, 90, 30), "PERU")]
        data = encode(np.full((50, 100), shade, np.uint8))
        return Record(item, file, fields={"country": "NA"}, regions=regions, picture=data)

    import_records(store, [record("a", "x/1.png", 1), record("b", "y/1.png", 2), record("c", "y/2.png", 3)])
    return store


def test_predictions_match_by_id_else_by_as_much_of_the_path_as_needed(pictured, sheet, result, cli):
    rows = [
        {"file": file, "country": name}
        for file, name in (("C:\\scans\\x\\1.png", "Namibia"), ("2.tif", "NA"), ("9.png", "NA"))
    ]
    found = result("eval", "run", "--predictions", sheet("read.csv", rows))
    assert (found["country_accuracy"], found["without_prediction"]) == (2 / 3, 1)
    assert any("9.png" in note for note in found["notes"])
    assert (
        evaluate(pictured, "frame", predictions=pd.DataFrame({"id": ["a"], "country": ["NA"]})).country_accuracy
        == 1 / 3
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"file": "1.png", "country": "FR"}], "row 2: 1.png could be a or b"),
        ([{"id": "a", "country": "FR"}, {"id": "a", "country": "DE"}], "row 3: a second, different prediction"),
        ([{"id": "a", "country": "FR", "confidence": "high"}], "row 2: confidence is 'high'"),
        ([{"id": "z", "country": "FR"}], "predicts none of the 3 items"),
        ([{"id": "a", "label": "7"}], "predicts label, but the truth has country"),
    ],
)
def test_bad_predictions_are_refused_and_nothing_is_kept(pictured, sheet, cli, result, rows, cause):
    assert cause in cli("eval", "run", "--predictions", sheet("read.csv", rows), status=2).stderr
    assert result("runs")["runs"] == []


def test_page_files_at_another_scale_and_rows_that_name_regions(pictured, tmp_path, result, sheet):
    (tmp_path / "out").mkdir()
    regions = [Region("w", "word", box_polygon(20, 20, 180, 60), "PERU")]
    (tmp_path / "out/2.xml").write_bytes(page.to_xml(Record("2", "2.png", regions=regions, size=(200, 100))))
    found = result("eval", "page", "--predictions", "out")
    assert (found["detection"]["precision"], found["failures"]["correct"], found["failures"]["missed"]) == (1, 1, 2)
    rows = [{"id": f"{item}#w", "text": "PERV"} for item in "abc"]
    assert result("eval", "crops", "--predictions", sheet("read.csv", rows))["cer"] == 0.25


def test_an_engine_that_read_nothing_has_failed_on_everything(pictured, sheet, result):
    assert result("eval", "run", "--predictions", sheet("read.csv", [{"id": "a", "text": ""}]))["cer"] == 1


def test_report_is_one_file_with_pictures_and_keeps_text_as_text(pictured, tmp_path, cli):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/res_a.txt").write_text("10,10,90,10,90,30,10,30,<script>x</script>\n")
    cli("eval", "<i>run", "--predictions", "out")
    cli("report", "<i>run", "--out", "report.html")
    written = (tmp_path / "report.html").read_text()
    assert "<script" not in written and "<i>run" not in written and "&lt;script&gt;" in written
    assert written.count('href="data:image/') == 3 and "http:" not in written.replace("http-equiv", "")
    assert 'class="true"' in written and 'class="predicted"' in written
    cli("report", "<i>run", "--out", "report.html", "--redact")
    assert not any(part in (tmp_path / "report.html").read_text() for part in ("data:image", "PERU", "script&gt;"))


def test_the_report_counts_words_and_items_apart_and_says_when_it_shows_a_sample(cli, sheet, tmp_path):
    cli("import", sheet("truth.csv", [{"id": f"i{n}", "text": "one two", "label": "a"} for n in range(40)]))
    rows = [{"id": f"i{n}", "text": "ome twe", "label": "b" if n < 3 else "a"} for n in range(40)]
    cli("eval", "run", "--predictions", sheet("read.csv", rows))
    cli("report", "run", "--out", "report.html")
    labels, words = (tmp_path / "report.html").read_text().split('<section class="gallery"')[1:]
    assert ">3 items<" in labels and "a sample" not in labels
    assert ">80 words in 40 items<" in words and "This is a sample of 36" in words


def test_conventions_change_the_score_of_an_old_run(cli, sheet, result):
    cli("import", sheet("truth.csv", [{"id": "a", "text": "né >1979< l’an"}]))
    assert result("eval", "run", "--predictions", sheet("read.csv", [{"id": "a", "text": "né l'an"}]))["cer"] > 0
    cli("conventions", "--skip", ">x<", "--same", "’='")
    found = result("report", "run")
    assert found["cer"] == 0 and any("conventions have changed" in note for note in found["notes"])
    assert result("conventions", "--reset")["skip"] == []

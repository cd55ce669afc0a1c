import gc
import re
import shutil
import tracemalloc

import pytest
from PIL import Image

from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.formats import tesseract
from curate.store import Store
from curate.truth.importing import import_records
from harness.evaluation import compare, evaluate, report
from harness.evaluation.metrics import detection, scoring
from harness.evaluation.metrics.rates import percent, points
from harness.evaluation.runs import spool
from harness.evaluation.runs.catalog import load_run
from harness.evaluation.runs.stored import archive_of
from harness.stages.protocols import Reading

CORNERS = "0,0,80,0,80,20,0,20"


@pytest.fixture
def outputs(cli, tmp_path):
    """Imports two pages with one word each, and gives a function that writes a file for each into a folder."""

    def write(folder, pattern, content):
        (tmp_path / folder).mkdir(exist_ok=True)
        for page in ("a", "b"):
            (tmp_path / folder / pattern.format(page)).write_text(content)
        return folder

    write("truth", "gt_{}.txt", f"{CORNERS},PERU\n")
    for shade, page in enumerate("ab"):
        Image.new("L", (100, 40), 200 + shade).save(tmp_path / f"truth/{page}.png")
    cli("import", "truth")
    return write


def test_a_folder_of_plain_texts_needs_no_format(outputs, result):
    assert result("eval", "run", "--predictions", outputs("out", "{}.txt", "PERO\n\f"))["cer"] == 0.25


def test_an_engine_that_found_nothing_anywhere_has_missed_everything(outputs, result):
    scores = result("eval", "run", "--predictions", outputs("out", "res_{}.txt", ""))
    assert (scores["failures"]["missed"], scores["detection"]["recall"]) == (2, 0)


def test_a_detectors_confidences_are_not_texts(outputs, result):
    scores = result("eval", "run", "--predictions", outputs("out", "res_{}.txt", f"{CORNERS},0.98\n"))
    assert (scores["detection"]["f1"], "cer" in scores) == (1, False)
    assert result("eval", "run", "--predictions", outputs("out", "res_{}.txt", f"{CORNERS},98\n"))["cer"] == 1


def test_eval_is_brief_and_report_has_the_rest_once(outputs, cli):
    brief = cli("eval", "run", "--predictions", outputs("out", "res_{}.txt", f"{CORNERS},PERO\n")).stdout
    assert "misread" in brief
    assert "Order-free" not in brief
    assert "Order-free" in cli("report", "run").stdout
    assert len(cli("report", "run", "--out", "report.html").stdout.splitlines()) == 2


def test_figures_that_are_shown_together_have_the_same_decimals(project, cli):
    project(30)("run", lambda writer, n: (writer, n) == (0, 0), fields=("country", "text"))
    assert {len(digits) for digits in re.findall(r"\.(\d+)%", cli("report", "run").stdout)} == {2}
    assert [percent(0.00001), percent(0.9999), percent(1), points(-0.0002)] == ["0.001%", "99.99%", "100.0%", "−0.02"]


def test_an_empty_file_is_a_page_missed_and_is_named(outputs, result, cli, tmp_path):
    cli("export", "out", "--format", "page")
    (tmp_path / "out/b.xml").write_bytes(b"")
    rows = "".join(f"{level}\t1\t1\t1\t1\t1\t0\t0\t100\t40\t90\tPERU\n" for level in (1, 2, 4, 5))
    (tmp_path / outputs("tsv", "{}.tsv", f"{tesseract.HEADER}\n{rows}") / "b.tsv").write_bytes(b"")
    for folder, name in (("out", "b.xml"), ("tsv", "b.tsv")):
        scores = result("eval", folder, "--predictions", folder)
        assert (scores["failures"]["correct"], scores["failures"]["missed"]) == (1, 1)
        assert name in result("report", folder)["notes"][0]
    assert "is empty" in cli("eval", "none", "--predictions", outputs("tsv", "{}.tsv", ""), status=2).stderr


def test_two_kinds_of_output_in_a_folder_are_never_offered_for_import(outputs, cli):
    outputs("out", "res_{}.txt", f"{CORNERS},PERU\n")
    outputs("out", "{}.tsv", f"{tesseract.HEADER}\n")
    said = cli("eval", "run", "--predictions", "out", status=2)
    assert "--predictions out --format tesseract" in said.stderr
    assert "curate import" not in said.stderr


def page(text, words=40):
    return [Region(f"w{n}", "word", box_polygon(50.0 * n, 0.0, 50.0 * n + 40, 20.0), text) for n in range(words)]


def test_pages_are_scored_once_until_the_truth_changes(store, cli, monkeypatch):
    import_records(store, [Record(item, regions=page("word", 1)) for item in "ba"])
    for name in ("base", "new"):
        evaluate(store, name, predictions={item: Reading(regions=page("ward", 1)) for item in "ab"})
    with monkeypatch.context() as patch:
        patch.delattr(detection, "count_matches")
        patch.delattr(Store, "records")
        assert compare(store, "base", "new").checks[0].new == 0.25

    # The copy reaches the same version by another correction.
    shutil.copy("curate.db", "copy.db")
    cli("set", "a#w0", "text=ward")
    cli("--db", "copy.db", "set", "a#w0", "text=warm")
    assert report(store, "new").cer == 1 / 8
    with Store("copy.db") as copy:
        assert report(copy, "new").cer == 2 / 8
    assert evaluate(store, "new", predictions={"a": Reading(regions=page("ward", 1))}).cer == 0.5
    assert (report(store, "new").cer, report(store, "new.1").cer) == (0.5, 1 / 8)


def test_the_grain_is_that_of_all_pages_and_not_of_the_first(store):
    import_records(store, [Record(f"p{n}", regions=page("word", 1)) for n in range(60)])
    scores = evaluate(store, "run", predictions={"p59": Reading(regions=page("word", 1))})
    assert (scores.detection.matched, scores.detection.true) == (1, 60)


def test_scoring_holds_no_box_in_memory(store, monkeypatch):
    monkeypatch.setattr(spool, "SPOOL_BYTES_IN_MEMORY", 1000)
    import_records(store, [Record(f"p{n}", regions=page("word")) for n in range(50)])
    evaluate(store, "run", predictions={f"p{n}": Reading(regions=page("word")) for n in range(50)})
    tracemalloc.start()
    scored = scoring.score_today(archive_of(store), load_run(store, "run"))
    assert not scored.failures
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # Even as JSON, a word's two boxes take 150 bytes.
    assert held / 2000 < 120

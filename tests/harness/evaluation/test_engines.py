import gc
import re
import tracemalloc

import pytest
from PIL import Image

from curate.geometry import box_polygon
from curate.importing import import_records
from curate.records import Record, Region
from harness.evaluation import evaluate, load_run
from harness.evaluation.metrics import percent, points
from harness.evaluation.scoring import score_today
from harness.evaluation.stored import archive_of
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


def test_scoring_holds_no_box_as_an_object(store):
    def page(text):
        return [Region(f"w{n}", "word", box_polygon(50.0 * n, 0.0, 50.0 * n + 40, 20.0), text) for n in range(40)]

    import_records(store, [Record(f"p{n}", regions=page("word")) for n in range(50)])
    evaluate(store, "run", predictions={f"p{n}": Reading(regions=page("ward")) for n in range(50)})
    # Once beforehand, so that modules loaded on first use are not counted.
    assert score_today(archive_of(store), load_run(store, "run")).failures
    tracemalloc.start()
    scoring = score_today(archive_of(store), load_run(store, "run"))
    failed = sum(map(len, scoring.failures.values()))
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert failed == 2000
    # As objects, a word's two boxes alone take more.
    assert held / failed < 1000

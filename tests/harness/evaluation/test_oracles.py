from dataclasses import dataclass, replace

import numpy as np
import pytest

from curate.core.errors import CheckFailed
from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.core.text import Normalization
from curate.imaging.decode import encode
from curate.splits import make_split
from curate.truth.importing import import_records
from harness.evaluation import evaluate, report
from harness.evaluation.diagnosis import oracles
from harness.evaluation.runs.catalog import load_run
from harness.models import pretrained_model, train
from harness.stages.pipeline import Cutter
from harness.stages.protocols import Crop
from harness.synth import make_characters, make_mail, write_lines

LINES = ["Anna Berg", "12 Mill Road", "0150 Oslo", "NORWAY"]


@dataclass(frozen=True)
class LosesTheTop:
    real: object

    def detect(self, image):
        return sorted(self.real.detect(image), key=lambda region: region.polygon[0][1])[1:]


@dataclass(frozen=True)
class UpsideDown:
    real: object

    def order(self, regions):
        return self.real.order(regions)[::-1]


def add_pages(store, kinds=("line", "word")):
    records = []
    for writer in (1, 2):
        pixels, regions = write_lines(LINES, writer=writer)
        kept = [region for region in regions if region.kind in kinds]
        records.append(Record(f"p{writer}", f"p{writer}.png", regions=kept, picture=encode(pixels)))
    import_records(store, records)


def reader(**spoilers):
    model = replace(pretrained_model("address"), mail=None)
    return model.with_stages(**{role: spoil(getattr(model.pipeline, role)) for role, spoil in spoilers.items()})


@pytest.mark.parametrize(
    ("spoilt", "stage", "category", "advice"),
    [
        ({"detector": LosesTheTop}, "detect", "missed", "detection"),
        ({"orderer": UpsideDown}, "order", "misordered", "reading order"),
    ],
)
def test_the_oracle_of_a_spoilt_stage_gains_most(store, spoilt, stage, category, advice):
    add_pages(store)
    scores = evaluate(store, "run", model=reader(**spoilt))
    ceiling = scores.oracles["cer"]
    assert max(ceiling.gains, key=lambda gain: gain.alone).stage == stage
    assert scores.failures[category] >= 4
    assert scores.advice.startswith(f"Work on {advice}: that can gain at most")
    assert ceiling.together == pytest.approx(scores.cer) == ceiling.gains[-1].cumulative
    assert ceiling.overlap == pytest.approx(sum(gain.alone for gain in ceiling.gains) - ceiling.together)
    assert scores.crops.words > 0
    assert report(store, "run").oracles == scores.oracles
    assert {"detect", "segment"} <= load_run(store, "run").readings["p1"].stages.keys()


def test_oracles_go_on_from_the_cache_until_the_truth_changes(store, cli, monkeypatch):
    add_pages(store)
    first = evaluate(store, "run", model=reader()).oracles
    cli("set", f"p1#{store.record('p1').regions[0].id}", "text=Anna Borg")
    read, real = [], oracles._read
    monkeypatch.setattr(oracles, "_read", lambda *job: read.append(job) or real(*job))
    assert evaluate(store, "run", model=reader()).oracles != first
    assert len(read) == 1


def test_an_oracle_with_no_truth_at_its_grain_is_unavailable(store):
    add_pages(store, kinds=["word"])
    gains = evaluate(store, "run", model=reader(segmenter=lambda _: Cutter())).oracles["cer"].gains
    assert (gains[1].alone, gains[1].unavailable) == (
        None,
        "the recognizer takes line crops, and the truth has no line boxes",
    )


def test_pretrained_is_a_baseline_for_mail(store, result, cli):
    records = []
    for piece in make_mail(3, seed=1, faults=False):
        record, picture = piece.sample()
        records.append(replace(record, file=f"{record.id}.png", regions=None, image=None, picture=picture.data))
    import_records(store, records)
    found = result("eval", "base", "--model", "pretrained")
    assert sum(found["country_failures"].values()) == 3
    assert found["country_failures"]["correct"] >= 2
    assert found["routing"]["combination"] == found["country_accuracy"] <= found["routing"]["top_k"]["5"]
    cli("report", "base", "--out", "report.html")


def test_rule_7_no_model_is_scored_on_a_unit_that_it_was_trained_on(store, cli, result):
    samples = make_characters(60, alphabet="01", seed=0, writers=10)
    import_records(store, [replace(r, file=f"{r.id}.png", image=None, picture=p.data) for r, p in samples])
    make_split(store, "main", parts={"train": 70, "val": 30})
    train(store, "first", classifier="nearest")
    make_split(store, "other", parts={"train": 20, "val": 80})
    assert result("eval", "run", "--model", "first")["run"]["split"] == "main"
    assert "training data" in cli("eval", "leak", "--model", "first", "--split", "other", status=1).stderr
    cli("model", "save", "first", "first.safetensors")
    cli("eval", "leak", "--model", "first.safetensors", "--part", "train", status=1)
    with pytest.raises(CheckFailed):
        evaluate(store, "leak", model="pretrained", stages={"recognizer": "first"}, split="main", part="train")
    assert [run["name"] for run in result("runs")["runs"]] == ["run"]

    scored = load_run(store, "run").ids
    (writer,) = store.rows(["writer"], "part=main:train")[0]
    cli("set", scored[0], f"writer={writer}")
    assert result("report", "run")["items"] == result("compare", "run", "run")["items"] == len(scored) - 1


def test_the_true_recognizer_finds_a_right_to_left_lines_first_word_at_its_right():
    line = Region("l", "line", box_polygon(0, 0, 180, 20), "שלום 12 לכל העולם")
    oracle = oracles.Oracle([line], Normalization(), oracles._Remembering(reader().pipeline, np.zeros((20, 180))))
    right = oracle.recognize(Crop(Region("", "word", box_polygon(105, 0, 180, 20)), np.zeros((20, 75))))
    assert right.text == "שלום 12"
    assert np.argsort([start for start, _ in right.spans]).tolist() == [5, 6, 4, 3, 2, 1, 0]

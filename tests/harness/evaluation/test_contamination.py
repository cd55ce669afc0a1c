"""No score on what a model was trained on, by any way in; and no refusal of data that it never saw."""

import io
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from curate import CheckFailed, Record, Store, import_records, make_split
from harness import Pack, evaluate, load_model, read_files, save_model, train
from harness.synth import make_characters, make_mail, sample_of


def digits(seed, writer="w{}"):
    """Six items for each of ten writers, numbered from 0001, with their files under `scans`."""
    Path("scans").mkdir(exist_ok=True)
    records = []
    for number, (record, picture) in enumerate(make_characters(60, alphabet="01", seed=seed, writers=10), 1):
        Path(file := f"scans/{seed}-{number:04}.png").write_bytes(picture.data)
        groups = {"writer": writer.format(number % 10)} if writer else {}
        records.append(replace(record, id=f"{number:04}", file=file, image=None, picture=picture.data, groups=groups))
    return records


@pytest.fixture
def trained(store, cli):
    """A model `first`, its run `base` on held-out writers, and that run's pack."""
    import_records(store, digits(0))
    make_split(store, "main", parts={"train": 70, "val": 30})
    save_model(train(store, "first", classifier="nearest"), "first.safetensors")
    cli("eval", "base", "--model", "first")
    cli("pack", "base", "--out", "gate.json")
    return store


def test_readings_of_a_model_are_refused_on_its_own_training_data(trained, cli):
    cli("read", "--model", "first.safetensors", "--out", "fair.csv", "scans")
    cli("eval", "fair", "--pack", "gate.json", "--predictions", "fair.csv")
    cli("eval", "fair", "--predictions", "fair.csv")
    cli("eval", "own", "--predictions", "fair.csv", "--part", "train", status=1)

    make_split(trained, "careless", by="item", parts={"train": 90, "val": 10})
    train(trained, "second", "careless", classifier="nearest")
    for out in ("unfair.csv", "unfair.xlsx", "unfair.jsonl"):
        cli("read", "--model", "second", "--out", out, "scans")
        assert "training data" in cli("eval", "new", "--pack", "gate.json", "--predictions", out, status=1).stderr
    readings = {Path(one.file).stem[2:]: one.reading for one in read_files(load_model(trained, "second"), ["scans"])}
    with pytest.raises(CheckFailed):
        evaluate(Pack("gate.json"), "new", predictions=readings)


@pytest.mark.parametrize(("seed", "writer", "cause"), [(1, "W-{}", "its writer"), (0, "", "its picture")])
def test_a_pack_refuses_a_model_from_elsewhere_by_writer_or_picture(trained, cli, seed, writer, cause):
    with Store("elsewhere.db", create=True) as other:
        import_records(other, digits(seed, writer))
        save_model(train(other, "theirs", classifier="nearest"), "theirs.safetensors")
    cli("read", "--model", "theirs.safetensors", "--out", "read.csv", *sorted(Path("scans").glob("0-*")))
    assert cause in cli("eval", "new", "--pack", "gate.json", "--predictions", "read.csv", status=1).stderr
    assert cause in cli("eval", "new", "--predictions", "read.csv", status=1).stderr


def test_a_run_is_checked_again_wherever_its_model_came_from(trained, cli, result):
    items = result("eval", "file", "--model", "first.safetensors")["items"]
    evaluate(trained, "object", model=load_model(trained, "first"))
    cli("read", "--model", "first", "--out", "read.csv", "scans")
    cli("eval", "readings", "--predictions", "read.csv")
    (moved,), (writer,) = trained.rows(["id"], "part=main:val")[0], trained.rows(["writer"], "part=main:train")[0]
    cli("set", moved, f"writer={writer}")
    assert {result("report", run)["items"] for run in ("file", "object", "readings")} == {items - 1}
    assert result("pack", "file", "--out", "later.json")["items"] == items - 1


@pytest.mark.parametrize("command", [("report", "run"), ("pack", "run", "--out", "p.json"), ("compare", "run", "run")])
def test_a_rescan_that_is_imported_later_is_looked_for(store, cli, result, command):
    records = [
        Record(f"m{n}", fields={"label": "ab"[n % 2]}, groups={"writer": f"w{n}"}, picture=picture.data)
        for n, piece in enumerate(make_mail(8, seed=1, faults=False))
        for picture in [sample_of(Record("m"), piece.pixels)[1]]
    ]
    import_records(store, records)
    make_split(store, "main", parts={"train": 50, "val": 50})
    train(store, "first", classifier="nearest")
    items = result("eval", "run", "--model", "first")["items"]
    (held_out,), (writer,) = store.rows(["id"], "part=main:val")[0], store.rows(["writer"], "part=main:train")[0]
    Image.open(io.BytesIO(records[int(held_out[1:])].picture)).convert("L").save(rescan := io.BytesIO(), "JPEG")
    import_records(store, [Record("again", groups={"writer": writer}, picture=rescan.getvalue())])
    assert result(*command)["items"] == items - 1


@pytest.mark.parametrize("writer", ["other {}", ""])
def test_the_same_ids_in_an_unrelated_store_are_other_items(trained, cli, writer):
    with Store("elsewhere.db", create=True) as other:
        import_records(other, digits(1, writer))
    cli("--db", "elsewhere.db", "model", "load", "loaded", "first.safetensors")
    for model in ("first.safetensors", "loaded"):
        cli("--db", "elsewhere.db", "eval", "run", "--model", model)
        assert "60 items" in cli("--db", "elsewhere.db", "report", "run").stdout
    with Store("copy.db", create=True) as copy:
        import_records(copy, digits(0, writer))
    cli("--db", "copy.db", "eval", "run", "--model", "first.safetensors", status=1)

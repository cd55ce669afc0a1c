import csv
import json
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load, save

from curate.core.cache_keys import identity_of
from curate.core.errors import CurateError
from curate.core.records import Record
from curate.imaging.decode import decode, encode
from curate.truth.importing import import_records
from harness.models import load_model, open_model, pretrained_model, save_model, train
from harness.models.files import DESCRIPTION, from_bytes, to_bytes
from harness.models.reading import _pages
from harness.models.training import backbone_of
from harness.stages.backbones.handwriting import HANDWRITING
from harness.stages.backbones.strokes import STROKES
from harness.stages.heads.fitting import Effort
from harness.stages.pipeline import WholeImage
from harness.synth import make_characters, write_lines

WORDS = ["harbour", "station", "garden", "market", "bridge"]
PLUGINS = """
from harness.stages.protocols import Reading, Recognition

class Sizes:
    def read(self, image):
        return Reading(text=f"{len(image)} high")

class Terse:
    def read(self, image):
        return "text"

class Shout:
    def recognize(self, crop):
        return Recognition("HEY", 0.5)
"""


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(path, text, writer=1):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode(write_lines(text, writer)[0]))
    return path


def add_words(store, count=40):
    """The truth is in capitals, which only a trained recognizer will give."""
    records = [
        Record(
            f"w{n}",
            fields={"text": WORDS[n % 5].upper()},
            groups={"writer": str(n % 8)},
            picture=encode(write_lines(WORDS[n % 5], n % 8, n)[0]),
        )
        for n in range(count)
    ]
    import_records(store, records)


def test_a_trained_model_records_its_origin_and_reads_from_a_file_without_the_store(store, cli, tmp_path):
    add_words(store)
    cli("split", "make", "s", "--parts", "train=75,val=25")
    model = train(store, "m", effort=Effort(frames=40_000, distinct_frames=0, hidden=48))
    assert (model.kind, model.details["split"], model.details["version"]) == ("line", "s", store.version())
    assert model.details["libraries"]["numpy"] == np.__version__
    assert (len(model.trained_on["id"]), len(model.trained_on["writer"])) == (30, 6)
    assert "held back by writer" in cli("model", "show", "m").stdout
    assert identity_of(model) == identity_of(load_model(store, "m")) is not None

    cli("model", "save", "m", "m.safetensors")
    image = write(tmp_path / "new.png", "garden")
    cli("--db", "none.db", "read", "--model", "m.safetensors", image, "--out", "r.csv")
    assert rows("r.csv")[0]["text"] == "GARDEN"
    assert not Path("none.db").exists()
    pixels = write_lines("market", 9)[0]
    assert open_model("m.safetensors").read(pixels) == model.read(pixels) == load_model(store, "m").read(pixels)
    page = write(tmp_path / "page.png", ["garden", "market"])
    cli("read", "--model", "m", "--as", "page", page, "--out", "r.csv")
    assert rows("r.csv")[0]["text"] == "GARDEN\nMARKET"

    cli("model", "load", "copy", "m.safetensors")
    cli("model", "delete", "m")
    assert [model["name"] for model in json.loads(cli("model", "list", "--json").stdout)["models"]] == ["copy"]
    assert "Model copy:" in cli("model", "show", "copy").stdout
    assert load_model(store, "copy").trained_on == model.trained_on


def test_labels_train_the_classifier(store, cli, tmp_path):
    made = list(make_characters(61, "07", seed=0, writers=6))
    import_records(store, [replace(record, picture=picture.data, image=None) for record, picture in made[:60]])
    assert json.loads(cli("train", "digits", "--json").stdout)["kind"] == "character"
    (tmp_path / "new.png").write_bytes(made[60][1].data)
    cli("read", "--model", "digits", "new.png", "--out", "r.csv")
    assert (rows("r.csv")[0]["label"], rows("r.csv")[0]["text"]) == (made[60][0].fields["label"], "")
    Path("list.txt").write_text("seven")
    assert "reads no text" in cli("read", "--model", "digits", "new.png", "--lexicon", "list.txt", status=2).output
    assert "routes no mail" in cli("read", "--model", "digits", "new.png", "--home", "FR", status=2).output
    assert "has a country" in cli("train", "other", "--m", "2", status=2).output
    assert "Leave out --fine-tune" in cli("train", "other", "--fine-tune", status=2).output.replace("`", "")

    cli("model", "save", "digits", "digits.safetensors")
    data = Path("digits.safetensors").read_bytes()
    for place in range(len(data) // 10, len(data), len(data) // 10):
        with pytest.raises(CurateError, match="damaged"):
            from_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :], "digits")


def test_even_the_smallest_training_names_what_it_cannot_learn(store, cli):
    texts = {"foreign": "Брно", "long": "harbour " * 40}
    picture = encode(write_lines("harbour", 1)[0])
    fields = {name: {"text": text, "label": "word"} for name, text in texts.items()}
    import_records(store, [Record(name, fields=fields[name], picture=picture) for name in texts])
    said = cli("train", "m").stdout
    assert "lacks: Бнор" in said
    assert "in their image: 1 (long)" in said
    assert "only one label" in said


def test_training_refuses_clearly_and_keeps_nothing(store, cli):
    assert "nothing to learn" in cli("train", "m", status=2).output
    add_words(store, 3)
    assert "too few lines" in cli("train", "m").stdout
    assert "--replace" in cli("train", "m", status=2).output
    cli("train", "m", "--replace")
    assert "cannot name a model" in cli("train", "pretrained", status=2).output
    assert "classic" in cli("train", "n", "--window", "82x36", status=2).output
    assert "Models: m." in cli("model", "show", "n", status=2).output


@pytest.mark.parametrize(
    ("parts", "ending"),
    [
        ("train=2,val=1,test=1", "--model m"),
        ("train=2,test=1", "--part test --final"),
        ("train=2,test=1,extra=1", "--part extra"),
    ],
)
def test_training_suggests_a_part_that_the_split_has(store, cli, parts, ending):
    add_words(store, 8)
    cli("split", "make", "s", "--parts", parts)
    suggested = cli("train", "m").stderr.partition("Next: curate ")[2].strip()
    assert suggested.endswith(ending)
    cli(*shlex.split(suggested))


def test_a_few_texts_among_many_images_choose_the_backbone(store, monkeypatch):
    monkeypatch.setattr("harness.models.training.LOOKED_AT", 3)
    picture = encode(write_lines("harbour", 1)[0])
    records = [Record(str(n), fields={} if n else {"text": "λιμάνι"}, picture=picture) for n in range(60)]
    import_records(store, records)
    assert backbone_of(store, [record.id for record in records], "line") == STROKES


def test_training_names_a_linked_image_that_is_lost(store, tmp_path):
    path = write(tmp_path / "gone.png", "lost for good")
    import_records(store, [Record("a", file=path.name, path=str(path), fields={"text": "lost"})], link=True)
    path.unlink()
    with pytest.raises(CurateError, match=r"gone\.png.*relink"):
        train(store, "m", kind="line")


def test_only_what_the_pretrained_recognizer_lacks_is_said_to_be_new(store, monkeypatch):
    monkeypatch.setattr("harness.models.training.backbone_of", lambda *_: HANDWRITING)
    import_records(store, [Record("a", fields={"text": "hall 京ꝑ"}, picture=encode(write_lines("harbour", 1)[0]))])
    assert train(store, "m").details["recognizer"]["new_characters"] == "ꝑ"


def test_reading_guesses_each_kind_and_does_not_depend_on_company(cli, tmp_path):
    line = write(tmp_path / "in/line.png", "harbour")
    write(tmp_path / "in/letter.png", ["Ann Lee", "12 Harbour Street", "Oslo", "NORWAY"])
    cli("read", "in", "--out", "all.csv", "--draw", "in")
    letter, word = rows("all.csv")
    assert (letter["kind"], letter["country"], word["kind"], word["text"]) == ("address", "NO", "line", "harbour")
    assert len(letter["text"].splitlines()) == 4
    assert Image.open("in/letter.read.png").mode == "RGB"
    cli("read", line, "--out", "one.csv")
    assert rows("one.csv")[0] | {"file": ""} == word | {"file": ""}
    assert len(json.loads(cli("read", "in", "--json").stdout)["readings"]) == 2


def test_a_damaged_image_is_named_and_every_other_page_is_read(cli, tmp_path):
    first, second = (Image.fromarray(write_lines(word, 1)[0]) for word in WORDS[:2])
    first.save(tmp_path / "two.tif", save_all=True, append_images=[second])
    (tmp_path / "bad.png").write_text("not an image")
    assert "bad.png: not a PNG" in cli("read", ".", "--as", "line", "--out", "r.csv", status=2).output
    assert [(row["text"], row["page"]) for row in rows("r.csv")] == [("", ""), ("harbour", "1"), ("station", "2")]
    before = Path("r.csv").read_bytes()
    assert "gone.png: no such" in cli("read", "gone.png", "--out", "r.csv", status=2).output
    assert Path("r.csv").read_bytes() == before
    assert "an image's name" in cli("read", "--out", "two.tif", "bad.png", status=2).output


def test_a_worker_is_sent_its_own_page_of_a_long_file(tmp_path):
    pages = [Image.fromarray(write_lines("harbour", writer)[0]) for writer in range(20)]
    pages[0].save(tmp_path / "long.tif", save_all=True, append_images=pages[1:])
    sent = [picture for _, picture, _ in _pages(str(tmp_path / "long.tif"))]
    assert [decode(page.data).tobytes() for page in sent] == [page.tobytes() for page in pages]
    assert sum(len(page.data) for page in sent) < 2 * (tmp_path / "long.tif").stat().st_size


def test_any_object_stands_in_as_the_pipeline_or_a_stage(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_readers.py").write_text(PLUGINS)
    image = write(tmp_path / "a.png", "harbour")
    assert f"{Image.open(image).height} high" in cli("read", image, "--model", "own_readers:Sizes").stdout
    assert "HEY" in cli("read", image, "--stage", "recognizer=own_readers:Shout").stdout
    assert "no `detect` method" in cli("read", image, "--stage", "detector=own_readers:Shout", status=2).output
    assert "gave a str" in cli("read", image, "--model", "own_readers:Terse", status=2).output
    assert "Cannot load" in cli("read", image, "--model", "own_readers:Absent", status=2).output


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_tesseract_stands_in_as_a_stage(cli, tmp_path):
    image = write(tmp_path / "a.png", "harbour station")
    assert "harbour station" in cli("read", image, "--as", "line", "--stage", "detector=tesseract").stdout


def test_model_files_are_checked(tmp_path):
    data = to_bytes(pretrained_model("line"))
    description = json.loads(load(data)[DESCRIPTION].tobytes())

    def altered(**changes):
        return save({DESCRIPTION: np.frombuffer(json.dumps(description | changes).encode(), np.uint8)})

    for bad in (b"", data[:-5], save({"x": np.zeros(1)}), altered(kind="poster"), altered(parts={"os": {}})):
        with pytest.raises(CurateError, match="not a curate model"):
            from_bytes(bad, "m")
    with pytest.raises(CurateError, match="newer curate"):
        from_bytes(altered(format=99), "m")
    with pytest.raises(CurateError, match="plugged-in"):
        save_model(pretrained_model("page").with_stages(detector=WholeImage()), tmp_path / "m")

import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest
from PIL import Image

from curate import Store, purge
from curate.cache import cache_folder
from curate.core.cache_keys import identity_of
from curate.imaging.decode import encode
from curate.imaging.picture import Picture
from harness.models import find_model, pretrained_model, read_files, read_pictures
from harness.stages.layout import TextDetector
from harness.stages.neural import NeuralRecognizer
from harness.stages.protocols import Recognition
from harness.stages.tesseract import Tesseract
from harness.synth import write_lines

WORDS = ["harbour", "station", "garden", "market", "bridge"]


@pytest.fixture
def words(tmp_path, table):
    """Five images and their truth.csv, unlike those of any other test."""
    for number, word in enumerate(WORDS):
        pixels = write_lines(word, 1)[0].copy()
        pixels[0, : len(tmp_path.name)] = [200 + ord(letter) % 50 for letter in tmp_path.name]
        (tmp_path / f"{number}.png").write_bytes(encode(pixels))
    table("id,file,text", *(f"w{number},{number}.png,{word}" for number, word in enumerate(WORDS)))
    return sorted(tmp_path.glob("*.png"))


@pytest.fixture
def crops(monkeypatch):
    """The crops that the recognizer has finished. Ctrl-C comes once, during the fourth."""
    done, interruptions, recognize = [], [KeyboardInterrupt], NeuralRecognizer.recognize

    def watched(self, crop):
        if len(done) == 3 and interruptions:
            raise interruptions.pop()
        done.append(crop)
        return recognize(self, crop)

    monkeypatch.setattr(NeuralRecognizer, "recognize", watched)
    monkeypatch.setattr("harness.models.prediction_cache.BATCHES", {"line": 1})
    return done


def cached_rows(path, page=0):
    with closing(sqlite3.connect(cache_folder() / "arrays.db")) as database:
        query = "SELECT count(*) FROM arrays WHERE image = ?"
        return database.execute(query, [Picture.from_file(path, page).image]).fetchone()[0]


@pytest.mark.parametrize("command", [("read", ".", "--out", "r.csv"), ("eval", "run", "--model", "pretrained")])
def test_an_interrupted_command_reads_only_the_rest(cli, words, crops, command):
    cli("import", "truth.csv")
    cli(*command, "--as", "line", status=130)
    assert len(crops) == 3
    cli(*command, "--as", "line")
    assert len(crops) == len(WORDS)


def test_a_cached_reading_is_the_fresh_one(words):
    model, picture = pretrained_model("line"), Picture.from_file(words[0])
    (first,), (second,) = read_pictures(model, [picture]), read_pictures(model, [picture])
    fresh = model.read(picture.gray())
    assert first == second == replace(fresh, stages=first.stages)
    assert first.stages.keys() == fresh.stages.keys()


def test_purge_erases_the_readings_of_a_file_and_of_its_pages(cli, words, table):
    Image.open(words[1]).save("two.tif", save_all=True, append_images=[Image.open(words[2])])
    cli("import", table("id,file,text", "one,0.png,harbour", "two,two.tif,"))
    cli("read", "0.png", "two.tif", "--as", "line")
    assert [cached_rows("0.png"), cached_rows("two.tif"), cached_rows("two.tif", 1)] == [1, 1, 1]
    with Store("curate.db") as store:
        purge(store, [item for (item,) in store.rows(["id"])])
    assert [cached_rows("0.png"), cached_rows("two.tif"), cached_rows("two.tif", 1)] == [0, 0, 0]


def test_every_option_changes_the_identity():
    page = pretrained_model("page")
    models = [
        page,
        page.with_stages(detector=TextDetector(threshold=0.4)),
        find_model(None),
        find_model(None, kind="line"),
        find_model(None, kind="line", lexicon=["a"]),
        find_model(None, kind="line", lexicon=["b"]),
        find_model(None, kind="address", mail={"full_text": True}),
        find_model(None, kind="address", mail={"full_text": False}),
        find_model(None, kind="address", mail={"home": "FR"}),
    ]
    assert len({None, *map(identity_of, models)}) == 1 + len(models)
    assert identity_of(pretrained_model("page")) == identity_of(page)


@pytest.mark.parametrize("kind", ["line", "address"])
def test_a_plug_in_whose_code_has_changed_is_never_answered_from_the_cache(words, monkeypatch, kind):
    class Own:
        def recognize(self, crop):
            return Recognition("before", 0.5)

    # As if it came from a module, and so were pickled by name.
    Own.__qualname__ = "Own"
    monkeypatch.setattr(sys.modules[__name__], "Own", Own, raising=False)
    picture = Picture.from_file(words[0])
    model = pretrained_model(kind).with_stages(recognizer=Own())
    assert next(read_pictures(model, [picture])).text == "before"
    Own.recognize = lambda self, crop: Recognition("after", 0.5)
    assert next(read_pictures(model, [picture])).text == "after"

    Own.identity = "second edition"
    next(read_files(model, words[:1]))
    Own.recognize = None
    assert next(read_files(model, words[:1])).reading.text == "after"
    assert identity_of(type("Heir", (Own,), {})()) is None


def test_a_plug_in_that_json_can_write_or_whose_identity_is_no_text_is_unknown():
    class Tuple(NamedTuple):
        threshold: float = 0.5

        def detect(self, image):
            return []

    unnamed = type("Unnamed", (), {"identity": None, "detect": Tuple.detect})
    table = type("Table", (dict,), {"detect": Tuple.detect})
    for own in (Tuple(), unnamed(), table()):
        assert identity_of(own) is None
        assert identity_of(pretrained_model("line").with_stages(detector=own)) is None


@pytest.mark.parametrize("kind", ["line", "address"])
def test_an_upgrade_of_a_library_is_never_answered_from_the_cache(words, monkeypatch, kind):
    from curate.core import cache_keys

    model, picture = pretrained_model(kind), Picture.from_file(words[0])
    list(read_pictures(model, [picture]))
    monkeypatch.setattr(cache_keys, "_version", lambda _: "99")
    monkeypatch.setattr(cache_keys, "_code", cache_keys._code.__wrapped__)
    list(read_pictures(model, [picture]))
    assert cached_rows(words[0]) == 2


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_tesseract_is_another_reader_with_other_settings_or_data(tmp_path, monkeypatch):
    seen = [identity_of(Tesseract()), identity_of(Tesseract(language="deu"))]
    assert identity_of(Tesseract()) == seen[0]
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    for data in (b"trained", b"trained again"):
        Path(tmp_path, "eng.traineddata").write_bytes(data)
        seen.append(identity_of(Tesseract()))
    assert len({None, *seen}) == 5

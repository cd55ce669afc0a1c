import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from curate.core.errors import CurateError
from curate.core.geometry import bounds
from harness.stages.neural import pretrained
from harness.stages.tesseract import Tesseract

installed = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is optional")
TEXT = "12 Harbour Road\n5003 Bergen\nNORWAY"


@pytest.fixture(scope="module")
def block():
    image = Image.new("L", (380, 190), 255)
    ImageDraw.Draw(image).multiline_text((20, 20), TEXT, 0, ImageFont.load_default(34), spacing=18)
    return np.asarray(image)


@installed
def test_as_a_whole_reader(block):
    reading = Tesseract("address").read(block)
    assert reading.text == TEXT
    assert [region.kind for region in reading.regions[:4]] == ["line", "word", "word", "word"]
    assert bounds(reading.regions[-1].polygon)[1] > 110


@installed
@pytest.mark.parametrize("stage", ["detector", "segmenter", "recognizer", "orderer"])
def test_as_one_stage(stage, block):
    assert replace(pretrained("page"), **{stage: Tesseract("address")}).read(block).text == TEXT


@installed
def test_a_blank_image_reads_as_nothing():
    reading = Tesseract().read(np.full((40, 40), 255, np.uint8))
    assert (reading.text, reading.confidence, reading.regions) == ("", 0, [])


@installed
def test_the_command_routes_mail_with_it(block, cli, tmp_path):
    Image.fromarray(block).save(tmp_path / "block.png")
    cli("read", "--model", "tesseract", "--as", "address", "--out", "read.csv", "block.png")
    with (tmp_path / "read.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["country"] == "NO"


@installed
def test_a_missing_language_is_named(block):
    with pytest.raises(CurateError, match="xyz"):
        Tesseract(language="xyz").read(block)


def test_a_missing_program_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CurateError, match="not installed"):
        Tesseract.for_kind("page")


@pytest.mark.parametrize("shape", [(300, 250), (1, 3000)])
def test_blank_paper_and_slivers_read_as_nothing(shape):
    image = np.full(shape, 255, np.uint8)
    image[0, ::7] = 255 * (len(image) > 1)
    assert Tesseract("line").read(image).text == ""

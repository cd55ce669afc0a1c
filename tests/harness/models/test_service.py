"""What a service needs: images as they arrive, rejection of doubtful readings, and its own function as a reader."""

import csv
import io
import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from curate.core.errors import CurateError
from curate.core.records import Record
from curate.imaging.decode import encode
from curate.imaging.picture import gray_of
from curate.truth.importing import import_records
from harness.evaluation import evaluate
from harness.learning.rejection import summarized, threshold_for
from harness.models import find_model, load_model, open_model, plug_in, pretrained_model, save_model
from harness.stages.neural import pipeline_for
from harness.synth import make_characters, write_lines

GRAY = write_lines("harbour", 1)[0]
RGB = np.dstack([GRAY] * 3)
SMEAR = np.random.default_rng(0).choice(np.uint8([0, 255, 255]), (8, 40)).repeat(5, 0).repeat(5, 1)


def on_its_side():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return Image.open(io.BytesIO(encode(np.rot90(GRAY), exif=exif)))


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "image",
    [
        encode(RGB),
        bytearray(encode(GRAY, "TIFF")),
        Image.fromarray(RGB),
        Image.fromarray(RGB).convert("CMYK"),
        on_its_side(),
        RGB,
        GRAY[..., None],
        np.asfortranarray(GRAY),
        RGB / 255,
        RGB.astype(np.float32),
        RGB.astype(np.uint16) * 257,
        GRAY.astype(int),
        np.dstack([0 * RGB, 255 - GRAY]),
    ],
    ids=lambda image: type(image).__name__,
)
def test_an_image_gives_the_same_pixels_in_any_form(image):
    assert np.array_equal(gray_of(image), GRAY)


def test_ink_that_differs_in_hue_alone_shows_in_an_array_as_in_a_file():
    colours = np.where(RGB < 128, np.uint8([255, 0, 0]), np.uint8([0, 130, 0]))
    assert np.array_equal(gray_of(colours), gray_of(encode(colours)))
    assert np.ptp(gray_of(colours)) == 255


def test_models_read_any_form_and_leave_it_as_it_was(tmp_path):
    (path := tmp_path / "line.png").write_bytes(encode(RGB))
    turned = on_its_side()
    for reader in (pretrained_model("line"), find_model(None)):
        readings = [reader.read(image) for image in (path, str(path), path.read_bytes(), turned, RGB)]
        assert readings == [reader.read(GRAY)] * 5
        assert readings[0].text == "harbour"
    assert turned.size == GRAY.shape


def closed():
    with Image.open(io.BytesIO(encode(GRAY))) as image:
        return image


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ("lost.png", "lost.png: no such image"),
        (b"text", "not a PNG"),
        (encode(GRAY)[:200], "damaged"),
        (encode(GRAY, "TIFF", save_all=True, append_images=[Image.fromarray(GRAY)]), "several pages"),
        (closed(), "closed"),
        (Image.new("L", (0, 5)), "no pixels"),
        (None, "not NoneType"),
        (GRAY.tolist(), "not list"),
        (RGB.transpose(2, 0, 1), "channels"),
        (GRAY[:0], "channels"),
        (GRAY / 128 - 1, "negative"),
        (GRAY * np.nan, "missing"),
        (np.array([["a"]]), "numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_is_refused_with_its_cause(image, cause):
    with pytest.raises(CurateError, match=cause):
        pretrained_model("line").read(image)


@given(st.integers(0, 1000), st.sampled_from([0.005, 0.02, 0.1]))
def test_the_threshold_holds_the_rate_on_calibrated_confidences(seed, rate):
    held, later = np.random.default_rng(seed).beta(3, 0.2, (2, 3000))
    threshold = threshold_for(rate, summarized(held))
    assert 0.5 <= threshold < 1 - rate
    assert 1 - later[later >= threshold].mean() < 1.3 * rate
    assert threshold_for(rate, held[:20]) == 1 - rate


def test_texts_are_rejected_only_at_an_error_rate(cli):
    Path("clear.png").write_bytes(encode(GRAY))
    Path("smear.png").write_bytes(encode(SMEAR))
    for options, rejected in (((), [False, False]), (("--error-rate", "0.4"), [False, True])):
        done = cli("read", "clear.png", "smear.png", "--as", "line", "--json", *options)
        assert [row["rejected"] for row in json.loads(done.stdout)["readings"]] == rejected
        assert [bool(row["reason"]) for row in json.loads(done.stdout)["readings"]] == rejected


def test_held_back_lines_set_the_threshold_and_are_saved(tmp_path):
    model = pretrained_model("line")
    recognizer = model.pipeline.recognizer
    decoder = replace(recognizer.decoder, held_back=(0.6, 0.7, *[0.9] * 98))
    model = replace(model, pipeline=pipeline_for("line", replace(recognizer, decoder=decoder)))
    save_model(model.with_error_rate(0.103), tmp_path / "m")
    opened = open_model(tmp_path / "m")
    assert (model.threshold, opened.threshold, opened.for_kind("page").threshold) == (0, 0.7, 1 - 0.103)
    assert opened.for_kind("address").mail.error_rate == 0.103
    with pytest.raises(CurateError, match="above 0 and below 1"):
        model.with_error_rate(5)


def test_labels_are_rejected_at_the_rate_given_in_training_or_later(store, cli):
    made = list(make_characters(161, "07", seed=0, writers=8))
    import_records(store, [replace(record, picture=picture.data, image=None) for record, picture in made[:160]])
    cli("split", "make", "s", "--parts", "train=75,val=25")
    assert "rejects under a confidence of" in cli("train", "m", "--error-rate", "0.001").stdout
    model = load_model(store, "m")
    assert len(model.classifier.held_back) >= 100
    assert (
        model.threshold > model.with_error_rate(0.2).threshold == pytest.approx(min(0.8, *model.classifier.held_back))
    )
    assert not model.read(made[160][1].data).rejected
    unsure = replace(model, classifier=replace(model.classifier, inverse_temperature=0.1))
    assert unsure.read(made[160][1].data).rejected


def test_a_function_is_a_reader_or_a_recognizer(store, cli, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own_ocr.py").write_text("def plain(image):\n    return 'harbour'\n\ndef unsure(image):\n    return 'x', 0.3")
    Path("two.png").write_bytes(encode(write_lines(["garden", "market"], 1)[0]))

    def read(*options):
        cli("read", "two.png", "--as", "page", "--out", "r.csv", *options)
        return rows("r.csv")[0]

    assert read("--model", "own_ocr:plain")["text"] == "harbour"
    assert read("--stage", "recognizer=own_ocr:plain")["text"] == "harbour\nharbour"
    assert read("--model", "own_ocr:unsure", "--error-rate", "0.1")["rejected"].lower() in ("true", "yes", "1")
    refused = cli("read", "two.png", "--model", "own_ocr:plain", "--error-rate", "0.1", status=2)
    assert "plain gives no confidence" in refused.output

    import_records(store, [Record("a", fields={"text": "harbour"}, picture=encode(GRAY))])

    def guess(image):
        return "harbor"

    scores = evaluate(store, "own", model=guess)
    assert (scores.run.source, scores.cer) == ("guess", pytest.approx(1 / 7))
    Path("own_words.py").write_text("def read(image):\n    return 'harbour', 0.8")
    assert "It rejected 100.0%" in cli("eval", "e", "--model", "own_words:read", "--error-rate", "0.1").stdout


@pytest.mark.parametrize("answer", [["a", "b"], 7, ("text", 93), b"text"])
def test_a_function_that_gives_something_else_is_named(answer):
    with pytest.raises(CurateError, match="<lambda> gave"):
        plug_in(lambda image: answer).read(GRAY)

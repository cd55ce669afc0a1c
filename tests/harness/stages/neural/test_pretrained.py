from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from curate.core.geometry import bounds, box_polygon
from curate.core.records import Region
from harness.stages.backbones import graphs
from harness.stages.heads.extraction import share_out
from harness.stages.layout import LineSegmenter, TextDetector
from harness.stages.lexicon import FromLexicon
from harness.stages.neural import pretrained
from harness.stages.protocols import Crop
from harness.synth.printing import font_of

FONT = font_of("DejaVuSans", 28, shaped=True)
LINES = ["The harbour opens at 6 o'clock", "Größe und Gewicht", "Total 48.20"]


def printed(lines, size=(560, 220)):
    image = Image.new("L", size, 255)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((30, 20 + 55 * row), line, 0, FONT)
    return image


@pytest.mark.parametrize(
    "alter",
    [
        lambda image: image,
        lambda image: image.rotate(7, Image.BICUBIC, expand=True, fillcolor=255),
        lambda image: image.point(lambda grey: 255 - grey),
        lambda image: image.point(lambda grey: 150 + grey // 4),
        lambda image: image.resize((3360, 1320), Image.BICUBIC),
    ],
    ids=["plain", "slanted", "light on dark", "faint", "large"],
)
def test_a_page(alter):
    assert pretrained("page").read(np.array(alter(printed(LINES)))).text == "\n".join(LINES)


def test_a_large_page_is_detected_in_bands_that_leave_no_seam(monkeypatch):
    lines = LINES * 9
    image, sizes, run = np.array(printed(lines, (560, 1520))), [], graphs.run
    whole = [region.polygon for region in TextDetector().detect(image)]
    monkeypatch.setattr("harness.stages.layout.detector.BAND_PIXELS", 100_000)
    monkeypatch.setattr(graphs, "run", lambda session, pixels: sizes.append(len(pixels)) or run(session, pixels))
    banded = [region.polygon for region in TextDetector().detect(image)]
    assert len(sizes) > 2
    assert len(banded) == len(lines)
    assert np.array(banded) == pytest.approx(np.array(whole), abs=5)


def test_the_untrained_reader_is_sure_of_print_and_unsure_of_a_smear():
    pipeline, image = pretrained("line"), printed(["harbour station"], (300, 70))
    assert pipeline.read(np.array(image)).confidence > 0.9
    smear = Crop(Region("l", "line", ()), np.array(image.filter(ImageFilter.GaussianBlur(4))))
    read = pipeline.recognizer.recognize(smear)
    assert read.confidence <= np.prod(read.confidences) < 0.7


def test_words_and_cuts_lie_where_they_are_written():
    reading = pretrained("page").read(np.array(printed(["Total amount due"])))
    line, *words = reading.regions
    assert [(word.text, word.parent) for word in words] == [(text, line.id) for text in ("Total", "amount", "due")]
    true = [30 + FONT.getlength("Total amount"[:end]) for end in range(6, 13)]
    left, _, right, _ = bounds(words[1].polygon)
    assert [left, *(top[0] for top, _ in words[1].attributes["cuts"]), right] == pytest.approx(true, abs=10)
    assert len(reading.stages["detect"]) == len(reading.stages["segment"]) == 1


def test_a_line_is_read_on_ruled_paper():
    pixels = np.array(printed(["Total amount due"], (560, 70)))
    pixels[46:48] = 90
    assert pretrained("line").read(pixels).text == "Total amount due"


def test_another_script_is_read():
    assert "ελει" in pretrained("line").read(np.array(printed(["το λιμανι θελει ψαρια"], (560, 70)))).text


@pytest.mark.parametrize("kind", ["line", "page"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1), (3, 3), (200, 300)])
def test_blank_and_odd_images(kind, shape):
    for grey in (0, 255):
        reading = pretrained(kind).read(np.full(shape, grey, np.uint8))
        assert (reading.text, reading.confidence) == ("", 0)
    assert pretrained(kind).read(np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)).confidence <= 1


def test_the_segmenter_splits_a_block_and_joins_words():
    image, pipeline = np.array(printed(LINES)), pretrained("page")
    block = LineSegmenter().segment(image, [Region("b", "block", box_polygon(20, 10, 540, 180))])
    assert [pipeline.recognizer.recognize(crop).text for crop in block] == LINES
    boxes = [(105, 128, 200, 165), (25, 128, 100, 165), (400, 128, 500, 165)]
    crops = LineSegmenter().segment(image, [Region(str(box), "word", box_polygon(*box)) for box in boxes])
    assert [bounds(crop.region.polygon) for crop in crops] == [(25, 128, 200, 165), boxes[2]]


def test_a_lexicon():
    pipeline = pretrained("line")
    listed = replace(pipeline, recognizer=FromLexicon(pipeline.recognizer, ("Austria", "Australia", "Peru")))
    crop = Crop(Region("l", "line", ()), np.array(printed(["Australia"], (300, 70))))
    read = listed.recognizer.recognize(crop)
    assert (read.text, read.alternatives[0][0]) == ("Australia", "Austria")
    assert read.confidence > 0.99
    assert listed.read(np.array(printed(["Mongolia"], (300, 70)))).confidence < 0.01


def test_a_text_with_no_line_breaks_is_shared_out_among_detected_lines():
    readings = ["Tne harbour opens", "###", "at six o'clok"]
    assert share_out(["The harbour opens at six o'clock"], readings) == ["The harbour opens", "", "at six o'clock"]
    assert share_out(["anything"], []) == []

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from safetensors.numpy import load, save

from curate.core.cache_keys import cache_key
from curate.core.errors import CurateError
from curate.core.geometry import bounds, box_iou, box_polygon
from curate.core.records import Record, Region
from harness.mail import MailModel
from harness.models import Model
from harness.stages.classic import Budget, ClassicPipeline, Lexicon, reader_training, train_classic
from harness.stages.classic.line_normalization import straighten
from harness.stages.classic.splitting import ink_spans
from harness.stages.crops import whole
from harness.stages.pipeline import Cutter, WholeImage
from harness.stages.protocols import Crop
from harness.synth import Writer, make_mail, sample_of, write_lines

TINY = Budget(15_000, 40, 10, 9000, 25, 5, (128,), 1)
COUNTRIES = ["FR", "DE", "JP", "NO", "AU"]
PRINTER = Writer("printer", "delius", seed=1, spacing=0.06)


@pytest.fixture(scope="module")
def pipeline():
    samples = [piece.sample() for piece in make_mail(80, countries=COUNTRIES, writers=38, faults=False)]
    return train_classic(lambda: samples, effort=TINY)


@pytest.fixture(scope="module")
def unseen():
    return list(make_mail(12, seed=5, countries=COUNTRIES, faults=False))


def error_rate(pairs):
    return sum(Levenshtein.distance(true, read) for true, read in pairs) / sum(len(true) for true, _ in pairs)


def test_it_reads_new_writers(pipeline, unseen):
    assert error_rate([(piece.text, pipeline.read(piece.pixels).text) for piece in unseen]) < 0.15


@pytest.mark.parametrize("scale", [0.8, 1, 3])
def test_lines_are_found_at_several_scales(scale, pipeline, unseen):
    found = wanted = matched = 0
    for piece in unseen[:6]:
        true = [np.array(bounds(region.polygon)) * scale for region in piece.regions if region.kind == "line"]
        boxes = [
            bounds(r.polygon) for r in pipeline.detector.detect(cv2.resize(piece.pixels, None, fx=scale, fy=scale))
        ]
        matched += sum(any(box_iou(line, box) > 0.5 for box in boxes) for line in true)
        found, wanted = found + len(boxes), wanted + len(true)
    assert 2 * matched / (found + wanted) > 0.88


def test_another_kind_of_input_changes_the_detector(pipeline):
    on_crops = Model("address", pipeline).for_kind("line")
    assert on_crops.pipeline.detector == WholeImage()
    page = write_lines(["5003 Bergen", "Norway"], PRINTER)[0]
    assert len(on_crops.for_kind("page").read(page).text.splitlines()) == 2


@pytest.mark.parametrize("shade", [0, 90, 255])
def test_a_crop_of_one_shade_holds_no_text(shade, pipeline):
    assert replace(pipeline, detector=WholeImage()).read(np.full((300, 300), shade, np.uint8)).text == ""


@pytest.mark.parametrize("shape", [(6000, 400), (60, 40_000)])
def test_a_crop_of_any_shape_is_made_small(shape):
    pixels = np.full(shape, 255, np.uint8)
    pixels[:20, :9] = pixels[-20:, -9:] = 0
    assert straighten(pixels).ink.size < 400_000


def test_the_confidence_map_is_high_on_text_alone(pipeline):
    pixels, regions = write_lines("5003 Bergen", PRINTER, margin=3)
    probabilities = pipeline.detector.confidence_map(pixels)
    left, top, right, bottom = map(int, bounds(regions[0].polygon))
    assert probabilities.shape == pixels.shape
    assert probabilities[(top + bottom) // 2, left:right].mean() > 0.8
    assert probabilities[: top - 20].max() < 0.5


def test_touching_characters_are_cut(pipeline):
    pixels, _ = write_lines("GERMANY", replace(PRINTER, spacing=-0.2, pen=0.13))
    strip = straighten(pixels)
    assert len(ink_spans(strip.ink, 80)) <= 4
    assert len(pipeline.segmenter.split(strip).spans) >= 7
    assert pipeline.read(pixels).text == "GERMANY"


def test_the_lexicon_reads_a_word_that_the_characters_do_not(pipeline):
    pixels, _ = write_lines("Wolgrumbix", Writer("joined", "homemade-apple", seed=2, size=34, pen=0.07, spacing=0))
    crop = Crop(whole(pixels), pixels)
    knowing = replace(pipeline.recognizer, lexicon=Lexicon({"Wolgrumbix": 9, "Wellington": 9, "Walgrave": 9}))
    assert replace(pipeline.recognizer, lexicon=Lexicon({})).recognize(crop).text != "Wolgrumbix"
    assert knowing.recognize(crop).text == "Wolgrumbix"


def test_a_recognition_places_its_characters_and_weighs_any_text(pipeline):
    pixels, regions = write_lines("23 Mill Road", PRINTER)
    read = pipeline.recognizer.recognize(Crop(whole(pixels), pixels))
    assert read.text == "23 Mill Road"
    assert read.likelihood(["23 Hill Road", "23 Mill Road", "23 Mill", "Ж"]).argmax() == 1
    middles = [
        np.mean(span) * pixels.shape[1] for span, letter in zip(read.spans, read.text, strict=True) if letter != " "
    ]
    true = [np.mean(bounds(region.polygon)[::2]) for region in regions if region.kind == "glyph"]
    assert middles == pytest.approx(true, abs=5)


@pytest.mark.parametrize("degrees", [-6, 6])
def test_slanted_lines_keep_their_order(degrees, pipeline):
    lines = ["Anna Baker", "12 Harbour Road", "NORWAY"]
    pixels, _ = write_lines(lines, PRINTER, margin=2)
    turn = cv2.getRotationMatrix2D((pixels.shape[1] / 2, pixels.shape[0] / 2), degrees, 1)
    read = pipeline.read(cv2.warpAffine(pixels, turn, pixels.shape[::-1], borderValue=255)).text.splitlines()
    assert error_rate(list(zip(lines, read, strict=True))) < 0.15


def test_the_mail_model_runs_on_it(pipeline, unseen):
    assert sum(MailModel().read(piece.pixels, pipeline).country == piece.country for piece in unseen) >= 10


def test_its_recognizer_takes_another_segmenters_crops(pipeline):
    pixels, _ = write_lines(["Anna Baker", "NORWAY"], PRINTER)
    assert replace(pipeline, segmenter=Cutter()).read(pixels).text == "Anna Baker\nNORWAY"


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2), (60, 60)])
@pytest.mark.parametrize("detector", [None, WholeImage()])
def test_blank_and_odd_images(shape, detector, pipeline):
    reader = replace(pipeline, detector=detector or pipeline.detector)
    assert reader.read(np.full(shape, 255, np.uint8)).text == ""
    assert 0 <= reader.read(np.random.default_rng(0).integers(0, 256, shape, np.uint8)).confidence <= 1


def test_it_is_saved_as_arrays_and_json(pipeline, unseen):
    arrays, meta = pipeline.state()
    again = ClassicPipeline.from_state(load(save(arrays)), json.loads(json.dumps(meta, sort_keys=True)))
    assert again.read(unseen[0].pixels) == pipeline.read(unseen[0].pixels)
    assert cache_key(again) == cache_key(pipeline) != cache_key(replace(pipeline, detector=WholeImage()))


@pytest.mark.parametrize("learner", ["logistic", "nearest", "kernel"])
def test_crops_with_texts_alone_teach_it_characters_that_no_font_has(learner):
    """In a mirror, R becomes a Cyrillic letter, and the other four stay as they are."""
    rng, cyrillic = np.random.default_rng(0), str.maketrans("R", "Я")
    words = ["".join(rng.choice(list("RAOTM"), 6)) for _ in range(90)]
    mirrored = [
        (word.translate(cyrillic), write_lines(word, PRINTER, seed)[0][:, ::-1]) for seed, word in enumerate(words)
    ]
    samples = [sample_of(Record(fields={"text": text[::-1]}), pixels.copy()) for text, pixels in mirrored[:80]]
    reader = train_classic(
        lambda: samples, learner=learner, effort=replace(TINY, characters=1000, synthetic_sheets=8, synthetic_blocks=1)
    )
    assert isinstance(reader.detector, WholeImage)
    assert error_rate([(text[::-1], reader.read(pixels.copy()).text) for text, pixels in mirrored[80:]]) < 0.1


def test_what_it_cannot_learn_from_is_counted_and_named(monkeypatch):
    monkeypatch.setattr(reader_training, "MOST_CLASSES", 10)
    texts = {f"m{n}": "ROAM" for n in range(12)} | {"long": "ROAM" * 15, "rare": "ROAЖ"}
    samples = [
        sample_of(Record(id, fields={"text": text}), write_lines("ROAM", PRINTER)[0]) for id, text in texts.items()
    ]
    samples.append(sample_of(Record("blank", fields={"text": "ROAM"}), np.full((40, 90), 255, np.uint8)))
    effort = replace(TINY, characters=500, synthetic_sheets=4, synthetic_blocks=1)
    left_out = train_classic(lambda: samples, effort=effort).left_out
    assert left_out["texts too long for their ink"] == (1, ["long"])
    assert left_out["items whose lines were not found"] == (1, ["blank"])
    assert left_out["characters that it cannot read"] == (1, ["Ж"])


def test_confidence_is_about_the_share_of_lines_that_are_right(pipeline, unseen):
    lines = [(piece, region) for piece in unseen for region in piece.regions if region.kind == "line"]
    read = [pipeline.recognizer.recognize(pipeline.segmenter.segment(p.pixels, [line])[0]) for p, line in lines]
    right = [own.text == line.text for own, (_, line) in zip(read, lines, strict=True)]
    assert np.mean([own.confidence for own in read]) == pytest.approx(np.mean(right), abs=0.15)


def street(seed):
    """A figure of any height among boxes and circles."""
    rng = np.random.default_rng(seed)
    image = np.full((200, 260), 200, np.uint8)
    for x, y, size in rng.integers(8, [260, 200, 40], (5, 3)).tolist():
        cv2.circle(image, (x, y), size // 2, (int(rng.integers(90, 250)),), -1)
        cv2.rectangle(image, (y, x), (y + 2 * size, x + size), (int(rng.integers(90, 250)),), -1)
    height = int(rng.integers(70, 150))
    left, top = int(rng.integers(5, 190)), int(rng.integers(5, 195 - height))
    figure = np.array([[0, 1], [0.5, 0.55], [1, 1], [0.5, 0.55], [0.5, 0.15], [0, 0.5], [0.5, 0.2], [1, 0.5]])
    cv2.polylines(
        image, [(figure * (0.44 * height, height) + (left, top)).astype(np.int32)], False, (30,), height // 16
    )
    cv2.circle(image, (int(left + 0.22 * height), top + height // 11), height // 11, (30,), -1)
    return image, (left, top, left + 0.44 * height, top + height)


def test_the_same_detector_finds_pedestrians_with_their_own_window():
    samples = [
        sample_of(Record(regions=[Region("o1", "object", box_polygon(*box))]), image)
        for image, box in map(street, range(30))
    ]
    finder = train_classic(lambda: samples, window=(82, 36), effort=replace(TINY, windows=6000))
    finder = ClassicPipeline.from_state(*finder.state())
    assert finder.detector.search.window == (82, 36)
    readings = [(finder.read(image).regions, box) for image, box in map(street, range(100, 108))]
    assert all(box_iou(bounds(regions[0].polygon), box) > 0.5 for regions, box in readings)
    assert sum(len(regions) for regions, _ in readings) <= 9


def test_the_commands_train_and_score_an_object_detector(cli, tmp_path):
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "person"}]}
    for number in range(12):
        image, (left, top, right, bottom) = street(number)
        cv2.imwrite(str(tmp_path / f"{number}.png"), image)
        coco["images"].append({"id": number, "file_name": f"{number}.png", "width": 260, "height": 200})
        box = [left, top, right - left, bottom - top]
        coco["annotations"].append({"id": number, "image_id": number, "category_id": 1, "bbox": box})
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    cli("import", "coco.json")
    cli("split", "make", "apart", "--by", "item", "--parts", "train=75,val=25")
    cli("train", "walkers", "--pipeline", "classic", "--window", "82x36", "--effort", "quick")
    assert json.loads(cli("eval", "run", "--model", "walkers", "--json").stdout)["detection"]["recall"] == 1


def test_with_no_text_in_the_truth_fonts_teach_it_all(unseen):
    samples = [sample_of(Record(fields={"country": piece.country}), piece.pixels) for piece in unseen[:2]]
    reader = train_classic(lambda: samples, kind="address", effort=replace(TINY, synthetic_sheets=40))
    assert error_rate([(piece.text, reader.read(piece.pixels).text) for piece in unseen[2:8]]) < 0.35


def test_an_absurd_window_is_refused():
    with pytest.raises(CurateError, match="between 8 and 256"):
        train_classic(list, window=(2, 5000))

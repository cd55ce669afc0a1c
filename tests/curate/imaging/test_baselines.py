import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from curate.core.geometry import as_polygon, box_polygon
from curate.core.records import Record, Region
from curate.exporting import export
from curate.imaging.crops import cut_out
from curate.imaging.decode import encode
from curate.store import Store
from curate.truth.importing import import_records
from harness.checks import audit
from harness.stages.crops import cut
from harness.stages.neural import NeuralRecognizer

WIDTH, HEIGHT, BASE = 300, 48, 35


def line_of(text):
    image = Image.new("L", (WIDTH, HEIGHT), 255)
    ImageDraw.Draw(image).text((8, BASE), text, 0, ImageFont.load_default(30), anchor="ls")
    return np.array(image)


def turned(text, degrees):
    """A sheet with one line at an angle, and the line's outline and baseline there."""
    move = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, 1)
    move[:, 2] += (200 - WIDTH / 2, 200 - HEIGHT / 2)
    polygon, baseline = (
        as_polygon((np.array(points) - 0.5) @ move[:, :2].T + move[:, 2] + 0.5)
        for points in (box_polygon(0, 0, WIDTH, HEIGHT), [(2, BASE), (WIDTH - 2, BASE)])
    )
    sheet = cv2.warpAffine(line_of(text), move, (400, 400), borderValue=255)
    return sheet, Region("l", "line", polygon, text, baseline=baseline)


def likeness(crop, line):
    return np.corrcoef(cv2.resize(crop, line.shape[::-1]).ravel(), line.ravel())[0, 1]


@pytest.mark.parametrize("degrees", [0, 8, 50, 90, 135, 180, 200, 270, 310])
def test_a_line_is_cut_out_upright_and_read_at_any_angle(degrees):
    sheet, region = turned("Harbour Road 12", degrees)
    crop = cut(sheet, region)
    assert likeness(crop.pixels, line_of(region.text)) > 0.9
    assert NeuralRecognizer().recognize(crop).text == region.text


def test_an_upright_line_whose_baseline_was_drawn_backwards_stays_upright():
    sheet, region = turned("Harbour Road 12", 3)
    assert likeness(cut_out(sheet, region.polygon, region.baseline[::-1]), line_of(region.text)) > 0.9


@pytest.mark.parametrize("baseline", [((5, 5),), ((5, 5), (5, 5)), ((200, 200), (200, 203))])
def test_a_baseline_with_no_length_is_ignored(baseline):
    sheet, region = turned("Harbour Road 12", 3)
    assert np.array_equal(cut_out(sheet, region.polygon, baseline), cut_out(sheet, region.polygon))


def test_a_curved_line_is_made_straight():
    line, xs = line_of("Harbour Road 12 A"), np.arange(WIDTH, dtype=np.float32)
    sag = 60 * (1 - (2 * xs / WIDTH - 1) ** 2)
    sheet = cv2.remap(line, np.tile(xs, (120, 1)), np.arange(120, dtype=np.float32)[:, None] - sag, 1, borderValue=255)
    curve = np.column_stack([xs, sag])[np.linspace(0, WIDTH - 1, 12).astype(int)]
    polygon = as_polygon([*curve, *curve[::-1] + np.array([0, HEIGHT])])
    assert likeness(cut_out(sheet, polygon, as_polygon(curve + np.array([0, BASE]))), line) > 0.75


def record_of(name, text, degrees):
    sheet, line = turned(text, degrees)
    word = Region("w", "word", line.polygon, text, "l")
    return Record(name, f"{name}.png", regions=[line, word], picture=encode(sheet), groups={"writer": name})


@pytest.mark.parametrize("kind", ["line", "word"])
def test_exported_crops_are_upright(tmp_path, kind):
    with Store(tmp_path / "a.db", create=True) as store:
        import_records(store, [record_of(f"p{degrees}", "Harbourside", degrees) for degrees in (90, 180, 270)])
        export(store, tmp_path / "out", format="gt-txt", crops=kind)
    crops = [np.array(Image.open(path)) for path in (tmp_path / "out").rglob("*.png")]
    assert [likeness(crop, line_of("Harbourside")) > 0.9 for crop in crops] == [True] * 3


def test_the_audit_reads_along_the_baseline(tmp_path):
    towns = ["Bergen", "Lisbon", "Madrid", "Naples", "Oxford", "Vienna"]
    records = [record_of(f"p{n}", f"{towns[n % 6]} Road {n + 10}", 90 * (n % 4)) for n in range(24)]
    for region in records[6].regions:
        region.text = "Something else"
    with Store(tmp_path / "a.db", create=True) as store:
        import_records(store, records)
        found = audit(store, checks=["texts"]).findings
    assert [(finding.id, finding.suggested) for finding in found] == [("p6", "Bergen Road 16")]

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from curate.imaging.binarization import binarize
from curate.imaging.decode import encode
from curate.imaging.ink import analyse, survey
from curate.imaging.picture import Picture
from curate.imaging.polarity import dark_on_light


def written(size, text, height):
    image = Image.new("L", size, 255)
    ImageDraw.Draw(image).multiline_text((size[0] // 7, size[1] // 5), text, 0, ImageFont.load_default(height))
    return np.array(image)


SHEETS = {
    "line": written((420, 64), "Ringstrasse 14", 34),
    "block": written((480, 260), "Anna Berger\nRingstrasse 4\n1010 Wien", 36),
    "page": written((1000, 1400), "A few words\non a large sheet", 40),
}


def hatched(pixels):
    rows, columns = np.indices(pixels.shape)
    return pixels * np.where((rows + columns) % 7 < 2, 0.72, 0.95)


def bordered(pixels):
    pixels = pixels.astype(float)
    pixels[: len(pixels) // 12] = pixels[:, : pixels.shape[1] // 14] = 8
    return pixels


CONDITIONS = {
    "plain": lambda pixels: pixels,
    "negative": lambda pixels: 255 - pixels,
    "light on grey": lambda pixels: 220 - 0.47 * pixels,
    "dark tint": lambda pixels: 25 + 0.33 * pixels,
    "pencil": lambda pixels: 190 + 0.2 * pixels,
    "hatched": hatched,
    "shadow": lambda pixels: pixels * np.linspace(1, 0.45, pixels.shape[1]),
    "border": bordered,
}


def scanned(pixels, condition):
    noise = np.random.default_rng(0).normal(0, 2, pixels.shape)
    return (CONDITIONS[condition](pixels) + noise).clip(0, 255).astype(np.uint8)


def overlap(mask, true):
    return np.count_nonzero(mask & true) / np.count_nonzero(mask | true)


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("sheet", SHEETS)
def test_the_same_ink_is_found_on_any_paper(sheet, condition):
    scan = scanned(SHEETS[sheet], condition)
    assert dark_on_light(scan)[1] == (condition in ("negative", "light on grey"))
    assert overlap(binarize(scan).mask, SHEETS[sheet] < 128) > 0.7


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("sheet", SHEETS)
def test_bare_paper_has_no_ink(sheet, condition):
    assert binarize(scanned(np.full_like(SHEETS[sheet], 245), condition)).mask.mean() < 1e-4


@pytest.mark.parametrize("condition", CONDITIONS)
def test_the_writing_is_as_large_on_any_paper(condition):
    scan, usual = scanned(SHEETS["block"], condition), analyse(SHEETS["block"]).height
    assert [analyse(scan).height, survey(scan).letter_height] == pytest.approx([usual] * 2, abs=2)


@pytest.mark.parametrize("ink", [0, 230])
def test_a_piece_lying_askew_on_a_black_belt(ink):
    def turned(pixels, fill):
        return np.array(Image.fromarray(pixels).rotate(4, Image.BILINEAR, expand=True, fillcolor=fill))

    piece = (ink + SHEETS["block"] / 255 * (130 - ink)).astype(np.uint8)
    found = binarize(turned(piece, 5) if not ink else np.pad(piece, 30, constant_values=5))
    true = turned(SHEETS["block"], 255) if not ink else np.pad(SHEETS["block"], 30, constant_values=255)
    assert overlap(found.mask, true < 128) > 0.7


@pytest.mark.parametrize("height", [40, 160])
def test_a_stem_at_the_edge_of_a_tight_crop_is_no_border(height):
    image = Image.fromarray(written((8 * height, 3 * height), "HILL", height))
    crop = np.array(image.crop(image.point(lambda grey: grey < 20 and 255).getbbox()))
    assert overlap(binarize(crop, tight=True).mask, crop < 128) > 0.85


@pytest.mark.parametrize("ink", [0, 60, 170])
@pytest.mark.parametrize("side", [0, 8])
def test_a_line_between_black_bands_is_no_negative(ink, side):
    margins = (8, 8), (side, side)
    crop = np.pad(ink + SHEETS["line"] / 255 * (225 - ink), margins, constant_values=8)
    assert overlap(binarize(scanned(crop, "plain")).mask, np.pad(SHEETS["line"] < 128, margins)) > 0.7


@pytest.mark.parametrize("condition", ["plain", "shadow", "border"])
def test_ink_that_differs_from_its_paper_in_hue_alone(condition):
    share = SHEETS["block"][..., None] / 255
    colours = (share * (40, 150, 40) + (1 - share) * (230, 50, 50)).astype(np.uint8)
    assert np.ptp(np.array(Image.fromarray(colours).convert("L"))) < 5
    colours = np.dstack([scanned(colours[..., channel], condition) for channel in range(3)])
    assert overlap(binarize(Picture("key", encode(colours)).gray()).mask, SHEETS["block"] < 128) > 0.75


def test_any_shape_and_any_pixels_give_a_mask():
    random = np.random.default_rng(0)
    for _ in range(300):
        shape = random.choice([1, 2, 3, 7, 47, 49, 99, 101, 300], 2)
        image = random.choice(random.choice([0, 1, 128, 254, 255], 3), shape).astype(np.uint8)
        found = binarize(image, tight=bool(random.integers(2)))
        assert found.gray.shape == found.mask.shape == image.shape
        assert found.mask.max() <= 1

"""Made rescans of real images, and made forms filled in with real handwriting, to measure the search against."""

import io
from collections.abc import Callable, Sequence
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

SMOOTH = Image.Resampling.BICUBIC


def reencoded(image: Image.Image, random: Random) -> Image.Image:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=random.randint(30, 85))
    return Image.open(buffer)


def resized(image: Image.Image, random: Random) -> Image.Image:
    scale = random.choice([random.uniform(0.6, 0.9), random.uniform(1.1, 1.6)])
    return image.resize((round(image.width * scale), round(image.height * scale)), SMOOTH)


def shifted(image: Image.Image, random: Random) -> Image.Image:
    left, top, right, bottom = (round(random.uniform(0, 0.15) * side) for side in image.size * 2)
    sheet = Image.new("L", (image.width + left + right, image.height + top + bottom), _paper(image))
    sheet.paste(image, (left, top))
    return sheet


def cropped(image: Image.Image, random: Random) -> Image.Image:
    """Up to an eighth off each side, ink or not."""
    left, top, right, bottom = (round(random.uniform(0, 0.125) * side) for side in image.size * 2)
    return image.crop((left, top, image.width - right, image.height - bottom))


def turned(image: Image.Image, random: Random) -> Image.Image:
    return image.rotate(random.choice([-1, 1]) * random.uniform(1, 5), SMOOTH, expand=True, fillcolor=_paper(image))


def upside_down(image: Image.Image, random: Random) -> Image.Image:
    return image.rotate(180)


def brighter(image: Image.Image, random: Random) -> Image.Image:
    """Or darker; with a sensor's noise."""
    gamma, gain, lift = random.uniform(0.7, 1.3), random.uniform(0.7, 1), random.uniform(0, 50)
    pixels = 255 * (np.asarray(image) / 255) ** gamma * gain + lift
    pixels += np.random.default_rng(random.getrandbits(32)).normal(0, 3, pixels.shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def binarized(image: Image.Image, random: Random) -> Image.Image:
    """Softened, cut at a level of its own, and dusty."""
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 0.8))))
    paper = _paper(image)
    ink = np.median(pixels[pixels <= (paper + np.percentile(pixels, 0.3)) / 2])
    black = pixels < paper - (paper - ink) * random.uniform(0.3, 0.65)
    black |= np.random.default_rng(random.getrandbits(32)).random(pixels.shape) < 0.0003
    return Image.fromarray(np.where(black, 0, 255).astype(np.uint8))


CHANGES: dict[str, Callable[[Image.Image, Random], Image.Image]] = {
    change.__name__: change
    for change in (cropped, shifted, turned, upside_down, resized, brighter, binarized, reencoded)
}


def rescan(image: Image.Image, number: int) -> tuple[str, Image.Image]:
    """Each change alone in turn, and as often three at once."""
    random, names = Random(number), list(CHANGES)
    chosen = [names[number // 2 % len(names)]] if number % 2 else sorted(random.sample(names, 3), key=names.index)
    image = image.convert("L")
    for name in chosen:
        image = CHANGES[name](image, random)
    return "+".join(chosen), image


def filled_form(entries: Sequence[Image.Image], number: int) -> Image.Image:
    """One printed form, far heavier in ink than its entries, as a scanner might have taken it."""
    random = Random(f"form {number}")
    form = Image.new("L", (900, 620), 255)
    pen, font = ImageDraw.Draw(form), ImageFont.load_default(21)
    pen.rectangle((20, 20, 880, 600), outline=0, width=3)
    pen.text((50, 35), "CUSTOMS DECLARATION  CN 22", 0, ImageFont.load_default(40))
    for line, text in enumerate(
        [
            "May be opened officially. Please write in ink, one entry to a box.",
            "I certify that the particulars given in this declaration are correct and that",
            "this item holds no dangerous article prohibited by postal regulations.",
        ]
    ):
        pen.text((50, 95 + 28 * line), text, 0, font)
    for row, label in enumerate(["Town of origin", "Street", "Destination"]):
        pen.text((50, 245 + 125 * row), label, 0, font)
        pen.rectangle((240, 205 + 125 * row, 850, 315 + 125 * row), outline=0, width=2)
    for row, entry in enumerate(entries):
        layer = Image.new("L", form.size, 255)
        layer.paste(entry.convert("L").resize((384, 96), SMOOTH), (random.randint(250, 420), 212 + 125 * row))
        form = ImageChops.darker(form, layer)
    offset = random.randint(-10, 10), random.randint(-10, 10)
    return form.rotate(random.uniform(-1, 1), SMOOTH, translate=offset, fillcolor=255)


def _paper(image: Image.Image) -> int:
    return int(np.median(np.asarray(image)))

"""Synthetic writers: a handwriting font, with habits and letter shapes of their own."""

import math
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from curate.core.errors import CurateError

FONT_FOLDER = Path(__file__).with_name("fonts")
CURSIVE_FONTS = ("bad-script", "cedarville-cursive", "damion", "homemade-apple", "oooh-baby")
PRINT_FONTS = (
    "annie-use-your-telescope", "architects-daughter", "caveat", "delius", "gloria-hallelujah", "indie-flower", "kalam",
    "mansalva", "patrick-hand", "reenie-beanie", "schoolbell", "shadows-into-light", "swanky-and-moo-moo",
    "the-girl-next-door",
)  # fmt: skip
FONTS = PRINT_FONTS + CURSIVE_FONTS
# Joined-up script as schools once taught it. Only whole pieces use these.
OLD_FONTS = ("dawning-of-a-new-day", "kristi", "la-belle-aurore", "league-script")
ALPHABET = frozenset(map(chr, [*range(0x21, 0x7F), *range(0xC0, 0x100)]))

# Letters are kept at this capital height, in pixels, and scaled as they are written.
CAPITAL = 40
PADDING = 10
MAX_IMAGES = 1_000_000


@dataclass(frozen=True, slots=True)
class Writer:
    """Lengths other than `size` are shares of the capital height."""

    name: str
    font: str
    seed: int
    size: float = 26.0
    """The height of a capital, in pixels."""
    width: float = 1.0
    slant: float = 0.0
    pen: float = 0.1
    spacing: float = 0.03
    word_gap: float = 0.65
    leading: float = 1.9
    tremor: float = 0.03
    """How much one letter differs from the next of its kind."""
    capitals: bool = False

    @property
    def cursive(self) -> bool:
        return self.font not in PRINT_FONTS


@dataclass(frozen=True, slots=True)
class Letter:
    depth: np.ndarray
    """Each pixel's distance inside the stroke, negative outside, so that any pen is one threshold away."""
    origin: tuple[float, float]
    """Where the baseline starts, in `depth`."""
    advance: float


def make_writer(number: int, seed: int = 0) -> Writer:
    """Consecutive numbers go through every font before one comes again."""
    font = FONTS[np.random.default_rng([seed, number // len(FONTS)]).permutation(len(FONTS))[number % len(FONTS)]]
    rng = np.random.default_rng([seed, number, 1])
    cursive = font in CURSIVE_FONTS
    return Writer(
        name=f"w{number + 1:03}",
        font=font,
        seed=int(rng.integers(2**31)),
        size=rng.uniform(28, 36) if cursive else rng.uniform(22, 32),
        width=rng.uniform(0.92, 1.2),
        slant=rng.uniform(-0.15, 0.1) if cursive else rng.uniform(-0.1, 0.25),
        pen=rng.uniform(0.065, 0.09) if cursive else rng.uniform(0.08, 0.135),
        spacing=0.0 if cursive else rng.uniform(-0.05, 0.09),
        word_gap=rng.uniform(0.55, 0.85),
        leading=rng.uniform(1.7, 2.1),
        tremor=0.012 if cursive else rng.uniform(0.02, 0.045),
        capitals=not cursive and rng.random() < 0.35,
    )


def make_writers(images: int, writers: int | None, seed: int) -> list[Writer]:
    """The writers of so many images: by default one for every 40, and at least 20."""
    writers = max(20, images // 40) if writers is None else writers
    if not (0 < images <= MAX_IMAGES and writers > 0):
        raise CurateError(f"Ask for 1 to {MAX_IMAGES:,} images, by at least one writer.")
    return [make_writer(number, seed) for number in range(min(writers, images))]


def writable(text: str) -> str:
    """The text as the fonts can write it: other letters lose their accents, and what is left over is dropped."""
    plain = (c if c in ALPHABET else unicodedata.normalize("NFKD", c) for c in unicodedata.normalize("NFC", text))
    return " ".join("".join(c for c in "".join(plain) if c in ALPHABET or c.isspace()).split())


@lru_cache(maxsize=4096)
def letter_of(font: str, seed: int, character: str) -> Letter:
    """The font's letter, bent the same way every time that the writer with this seed writes it."""
    plain = _font_letter(font, character)
    height, width = plain.depth.shape
    rng = np.random.default_rng([seed, ord(character)])
    bend = CAPITAL * (0.04 if font in PRINT_FONTS else 0.02)
    shift = cv2.resize(
        rng.normal(0, bend, (4, 3, 2)).astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC
    )
    shift[..., 0] += np.arange(width)
    shift[..., 1] += np.arange(height)[:, None]
    depth = cv2.remap(plain.depth, shift[..., 0], shift[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return Letter(depth, plain.origin, plain.advance)


@cache
def stroke_width(font: str) -> float:
    """The width of the font's own strokes at `CAPITAL`: twice their area over the length of their outlines."""
    depths = [_font_letter(font, character).depth for character in "HOEaens"]
    area = sum(int((depth > 0).sum()) for depth in depths)
    return 2 * area / sum(int((np.abs(depth) < 0.5).sum()) for depth in depths)


@cache
def _font_letter(font: str, character: str) -> Letter:
    face = _face(font)
    left, top, right, bottom = face.getbbox(character, anchor="ls")
    width, height = (math.ceil(side / 2) + 2 * PADDING for side in (right - left, bottom - top))
    origin = 2 * PADDING - left, 2 * PADDING - top
    sheet = Image.new("L", (2 * width, 2 * height))
    ImageDraw.Draw(sheet).text(origin, character, 255, face, "ls")
    ink = (np.asarray(sheet) > 127).astype(np.uint8)
    depth = (cv2.distanceTransform(ink, cv2.DIST_L2, 3) - cv2.distanceTransform(1 - ink, cv2.DIST_L2, 3)) / 2
    depth = cv2.resize(depth.clip(-PADDING), (width, height), interpolation=cv2.INTER_AREA)
    return Letter(depth, (origin[0] / 2, origin[1] / 2), face.getlength(character) / 2)


@cache
def _face(font: str) -> ImageFont.FreeTypeFont:
    """The font with capitals of twice `CAPITAL`, so that distances are finer than a pixel."""
    face = ImageFont.truetype(FONT_FOLDER / f"{font}.woff", 100, layout_engine=ImageFont.Layout.BASIC)
    capital = -np.median([face.getbbox(character, anchor="ls")[1] for character in "BDEHMNRT"])
    return face.font_variant(size=round(200 * CAPITAL / capital))

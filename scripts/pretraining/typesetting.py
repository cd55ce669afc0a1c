"""Synthetic lines, set word by word in handwriting fonts and in printing types."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from curate.imaging.clean_line import CleanLine
from curate.imaging.raster import resized
from curate.parallel import parallel_map
from harness.stages.backbones.line_normalization import Framing, strip_of
from scripts.pretraining.material import Line
from scripts.pretraining.texts import OTHER_SCRIPTS, Texts

SIZE = 64
RIGHT_TO_LEFT = ("hebrew", "arabic")
# Of a handwritten line's words: those that end in a superscript, and those that are struck out.
RAISED, STRUCK = 0.015, 0.008


def typeset(fonts: Path, texts: Texts, count: int) -> dict[str, list[Line]]:
    """`count` lines in Latin handwriting fonts, and fewer in other scripts and in print."""
    sources: dict[str, list[Line]] = defaultdict(list)
    for source, folder, script, lines in plans(count):
        made = parallel_map(partial(typeset_line, fonts / folder, texts, script), range(lines), batch=100)
        sources[source] += [Line(strip, text) for strip, text in made if text]
    return sources


def plans(count: int) -> list[tuple[str, str, str, int]]:
    """For each kind of line: its source's name, its folder of fonts, its script, and how many to set."""
    latin = [("written", "written", "latin", count), ("printed", "printed", "latin", count // 4)]
    others = (("other scripts", "written", count // 16), ("printed", "printed", count // 60))
    return latin + [(source, folder, script, lines) for source, folder, lines in others for script in OTHER_SCRIPTS]


def typeset_line(fonts: Path, texts: Texts, script: str, number: int) -> tuple[np.ndarray, str]:
    """A strip and its text in visual order, in which `^` marks a superscript and `>…<` a strike-out.

    The folder holds Fontsource's files, such as `caveat-latin-400-normal.woff2`. Its name is `written` or `printed`.
    """
    random, written = Random(f"{fonts.name} {script} {number}"), fonts.name == "written"
    font = random.choice(_fonts(fonts, script))
    words = [
        word for word in texts.words(random, script, 0.12 if written else 0.4) if all(_face(font, c) for c in word)
    ]
    sheet = Image.new("L", (SIZE * (2 * sum(map(len, words)) + 2 * len(words) + 2), 3 * SIZE))
    pen, x, told = ImageDraw.Draw(sheet), float(SIZE), []
    unsteady, gap = random.uniform(0, 0.06) if written else 0, random.uniform(0.25, 0.6) * SIZE
    for word in words:
        start, baseline = x, SIZE * random.gauss(1.9, unsteady)
        size = 4 * round(SIZE * random.gauss(1, unsteady) / 4)
        marks = random.random() if written and script == "latin" and word.isalpha() and len(word) > 2 else 1
        body, raised = (word[: random.randint(1, 2)], word[-random.randint(1, 2) :]) if marks < RAISED else (word, "")
        x = _write(pen, font, body, size, x, baseline)
        x = _write(pen, font, raised, SIZE * 5 // 8, x, baseline - SIZE * random.uniform(0.3, 0.45))
        if struck := RAISED <= marks < RAISED + STRUCK:
            for _ in range(random.randint(1, 3)):
                ends = [(at, baseline - SIZE * random.uniform(0.05, 0.35)) for at in (start, x)]
                pen.line(ends, 255, random.randint(2, 5))
        body = body[::-1] if script in RIGHT_TO_LEFT else body
        told.append(f">{body}<" if struck else f"{body}^{raised}" if raised else body)
        x += gap * random.gauss(1, 4 * unsteady)
    ink = np.asarray(sheet.crop((0, 0, int(x) + SIZE, sheet.height)))
    ink = _even_strokes(ink, random.choice([2, 3, 3, 4, 5])) if written and random.random() < 0.4 else ink
    ink = ink[_around(ink.max(1))]
    scale = random.uniform(0.45, 0.8) if written else random.uniform(0.2, 0.7)
    pixels = 255 - resized(ink, ink.shape[1] * scale * random.uniform(0.75, 1.25), len(ink) * scale)
    return strip_of(CleanLine(pixels), Framing()).pixels, " ".join(told)


def _write(pen: ImageDraw.ImageDraw, font: Path, text: str, size: int, x: float, baseline: float) -> float:
    for file, run in _runs(font, text):
        pen.text((x, baseline), run, 255, _loaded(file, size), "ls")
        x += _loaded(file, size).getlength(run)
    return x


def _even_strokes(ink: np.ndarray, width: int) -> np.ndarray:
    """As if traced with a ballpoint pen."""
    depth = cv2.distanceTransform((ink > 80).view(np.uint8), cv2.DIST_L2, 3)
    ridges = (depth > 0) & (depth > cv2.dilate(depth, np.ones((3, 3), np.uint8)) - 0.9)
    return cv2.dilate(255 * ridges.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)))


def _around(profile: np.ndarray) -> slice:
    inked = np.flatnonzero(profile)
    return slice(max(0, inked[0] - 10), inked[-1] + 10) if len(inked) else slice(None)


def _runs(font: Path, text: str) -> Iterator[tuple[Path | None, str]]:
    return ((file, "".join(run)) for file, run in groupby(text, lambda character: _face(font, character)))


@cache
def _face(font: Path, character: str) -> Path | None:
    """The font's file that has the character. The rarer Latin letters come in a file of their own."""
    for file in (font, font.with_name(font.name.replace("-latin-", "-latin-ext-"))):
        if file.exists():
            shape, missing = (bytes(_loaded(file, SIZE).getmask(own)) for own in (character, "\uffff"))
            if character == " " or (any(shape) and shape != missing):
                return file
    return None


@cache
def _fonts(folder: Path, script: str) -> list[Path]:
    return sorted(folder.glob(f"*-{script}-[0-9]*.woff2"))


@cache
def _loaded(file: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)

"""Training data from fonts: enough to start from nothing, and to cover characters that the truth seldom shows."""

import string
from collections.abc import Iterator, Sequence

import numpy as np

from curate.core.records import Record
from curate.imaging.picture import Picture
from harness.synth import make_mail, make_writer, sample_of, write_lines
from harness.synth.characters import on_background
from harness.synth.marks import scanned
from harness.synth.writers import writable

WRITERS = 190
LINES_A_SHEET = 4
LONGEST = 24
ALWAYS = string.ascii_letters + string.digits


def synthetic_blocks(count: int, seed: int) -> Iterator[tuple[Record, Picture]]:
    """Address blocks with their specks, underlines and postmarks; every other one grey, on uneven paper."""
    for number, piece in enumerate(make_mail(count, seed=seed, writers=WRITERS, faults=False)):
        pixels = on_background(piece.pixels, np.random.default_rng([seed, number])) if number % 2 else piece.pixels
        yield sample_of(Record(regions=piece.regions), pixels)


def synthetic_sheet(seed: int, job: tuple[int, Sequence[str]]) -> tuple[Record, Picture]:
    number, texts = job
    pixels, regions = write_lines(texts, make_writer(number % WRITERS, seed), number)
    pixels = on_background(pixels, np.random.default_rng([seed, number])) if number % 2 else scanned(pixels)
    return sample_of(Record(regions=regions), pixels)


def texts_to_write(texts: Sequence[str], sheets: int, rng: np.random.Generator) -> list[list[str]]:
    """For each sheet: stretches of the texts, and one line of their characters at random, so that rare ones come up."""
    usable = [plain for text in texts if (plain := writable(text))] or [ALWAYS]
    alphabet = sorted({*"".join(usable), *ALWAYS} - {" "})

    def stretch(text: str) -> str:
        start = rng.integers(max(1, len(text) - LONGEST))
        return text[start : start + LONGEST]

    def jumble() -> str:
        return " ".join("".join(rng.choice(alphabet, size)) for size in rng.integers(1, 8, rng.integers(1, 4)))

    chosen = rng.integers(len(usable), size=(sheets, LINES_A_SHEET - 1))
    return [[*(stretch(usable[at]) for at in row), jumble()] for row in chosen]

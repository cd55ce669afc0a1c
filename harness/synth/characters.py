"""Single characters from fonts, on varied backgrounds, distorted."""

from collections.abc import Iterator

import cv2
import numpy as np

from curate.core.errors import CurateError
from curate.core.records import Record
from curate.imaging.picture import Picture
from harness.synth.plans import sample_of
from harness.synth.writers import ALPHABET, make_writers
from harness.synth.writing import write_lines

SIDE = 32


def make_characters(
    count: int, alphabet: str = "0123456789", *, seed: int = 0, writers: int | None = None
) -> Iterator[tuple[Record, Picture]]:
    """Square grey images, dark on light, each with its `label` and `writer`. The classes take turns."""
    if (lacking := "".join(sorted(set(alphabet) - ALPHABET))) or not alphabet:
        raise CurateError(f"The fonts hold visible ASCII and the Latin-1 letters, so they cannot write {lacking!r}.")
    hands = make_writers(count, writers, seed)
    for number in range(count):
        rng = np.random.default_rng([seed, number, 2])
        character, hand = alphabet[number % len(alphabet)], hands[number // len(alphabet) % len(hands)]
        glyph, _ = write_lines(character, hand, number, margin=0)
        turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 5), SIDE * rng.uniform(0.6, 0.8) / max(glyph.shape))
        turn[:, 2] = SIDE / 2 + rng.normal(0, SIDE / 30, 2) - turn[:, :2] @ (np.array(glyph.shape[::-1]) / 2)
        pixels = on_background(cv2.warpAffine(glyph, turn, (SIDE, SIDE), borderValue=255), rng)
        yield sample_of(Record(f"c{number:05}", fields={"label": character}, groups={"writer": hand.name}), pixels)


def on_background(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Black-on-white writing as a camera sees it: grey ink on unevenly lit, grainy paper, a little out of focus."""
    height, width = pixels.shape
    paper = cv2.resize(rng.uniform(170, 240) + rng.normal(0, 9, (3, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
    clear = cv2.GaussianBlur(pixels / 255, (0, 0), rng.uniform(0.3, 0.8))
    seen = clear * paper + (1 - clear) * rng.uniform(0, 80) + rng.normal(0, rng.uniform(1, 6), pixels.shape)
    return seen.clip(0, 255).astype(np.uint8)

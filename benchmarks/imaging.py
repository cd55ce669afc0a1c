"""Reading and the check for blank images on difficult paper. The conditions are simulated on real handwriting."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from benchmarks.measure import Row, curate, program, read_csv

HEADINGS = ("Measure", "curate", "RapidOCR")
WORDS = 200


def _hatched(pixels: np.ndarray) -> np.ndarray:
    return pixels * np.where(np.indices(pixels.shape).sum(0) % 7 < 2, 0.72, 0.95)


CONDITIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as scanned": lambda pixels: pixels,
    "light ink on grey paper": lambda pixels: 220 - 0.47 * pixels,
    "dark paper": lambda pixels: 25 + 0.33 * pixels,
    "hatched paper": _hatched,
    "a shadow": lambda pixels: pixels * np.linspace(1, 0.35, pixels.shape[1]),
    "a black border": lambda pixels: np.pad(np.pad(pixels, 8, "median"), ((10, 0), (12, 0)), constant_values=8),
}


def run(data: Path, work: Path) -> Iterator[Row]:
    for name in ("cheques", "wills", "manuscripts"):
        curate(work / f"{name}.db", "import", data / name / "truth.csv")
        curate(work / f"{name}.db", "audit", "--check", "images", "--out", work / "found.csv")
        blank = sum(row["kind"] == "blank" for row in read_csv(work / "found.csv"))
        yield Row(f"`{name}`: images called blank", f"{blank} of {len(read_csv(data / name / 'truth.csv')):,}")

    key, random = read_csv(data / "places/key.csv"), np.random.default_rng(1)
    key = [key[index] for index in random.permutation(len(key))[:WORDS]]
    files = {row["id"]: data / "places" / row["file"] for row in read_csv(data / "places/truth.csv")}
    for condition, change in CONDITIONS.items():
        paths = [work / f"{row['id']}.png" for row in key]
        for row, path in zip(key, paths, strict=True):
            pixels = change(np.asarray(Image.open(files[row["id"]]).convert("L")))
            Image.fromarray((pixels + random.normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8)).save(path)
        curate(work / "none.db", "read", "--as", "line", "--out", work / "own.csv", *paths)
        program(sys.executable, Path(__file__).with_name("reading_peer.py"), "line", work / "peer.csv", *paths)
        errors = (
            sum(Levenshtein.distance(row["text"], read["text"]) for row, read in zip(key, read_csv(out), strict=True))
            for out in (work / "own.csv", work / "peer.csv")
        )
        rates = (f"{count / sum(len(row['text']) for row in key):.1%}" for count in errors)
        yield Row(f"`places`, {condition}: character error, no training", *rates)

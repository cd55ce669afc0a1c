"""Importing many small images beside Datumaro, and a million rows.

Datumaro brings many packages along. Install `datumaro[cli]` in an environment of its own, and set
DATUMARO_PYTHON to that Python.
"""

import csv
import os
import random
import shutil
import statistics
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from PIL import Image, ImageChops

from benchmarks.measure import Row, curate, program
from curate.countries import codes, name_of
from curate.formats import read_truth

IMAGES = 10_000
ROWS = 1_000_000
REPEATS = 3

DATUMARO = """
import sys, datumaro
datumaro.Dataset.import_from(sys.argv[1], "imagenet").export(sys.argv[2], "datumaro", save_media=True)
"""
CURATE = """
import sys
from curate.truth.importing import import_truth, store_for_import
with store_for_import(sys.argv[2]) as store:
    import_truth(store, sys.argv[1])
"""


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from small_images(data, work)
    yield from many_rows(work)


def small_images(data: Path, work: Path) -> Iterator[Row]:
    folder = _class_folders(data / "digits", work / "classes")
    peer = Path(os.environ.get("DATUMARO_PYTHON", sys.executable))
    convert = [peer.with_name("datum"), "convert", "-i", folder, "-if", "imagenet", "-f", "datumaro", "-o"]
    commands, calls = [], []
    # Taking turns spreads the machine's noise over both.
    for turn in range(REPEATS):
        copy = work / "datumaro"
        commands.append((curate(work / f"a{turn}.db", "import", folder), program(*convert, copy, "--", "--save-media")))
        if sum(1 for _ in copy.rglob("*.png")) != IMAGES:
            raise RuntimeError("Datumaro did not copy every image.")
        shutil.rmtree(copy)
        ours = program(sys.executable, "-c", CURATE, folder, work / f"b{turn}.db")
        calls.append((ours, program(peer, "-c", DATUMARO, folder, copy)))
        shutil.rmtree(copy)
    for name, turns in (("the command", commands), ("a Python script", calls)):
        first, second = (statistics.median(c.cpu_seconds for c in costs) for costs in zip(*turns, strict=True))
        peer_cost = f"{second:.2f} CPU s Datumaro, {second / first:.1f} times as long"
        yield Row(f"Import {IMAGES:,} small images: {name}", f"{first:.2f} CPU s", peer_cost)


def many_rows(work: Path) -> Iterator[Row]:
    cost = curate(work / "million.db", "import", _mail_table(work / "million.csv"))
    yield Row(f"Import {ROWS:,} rows of mail truth, with countries by name", str(cost))


def _class_folders(digits: Path, folder: Path) -> Path:
    """The digits, and copies moved by a pixel so that no two files are the same."""
    records = list(read_truth(digits / "truth.csv").records)
    for number, record in enumerate(islice(cycle(records), IMAGES)):
        path = folder / record.fields["label"] / f"{number:05d}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        with Image.open(str(record.path)) as image:
            ImageChops.offset(image, number // len(records), 0).save(path)
    return folder


def _mail_table(path: Path) -> Path:
    rng, names = random.Random(0), [name_of(code) for code in codes()]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "writer", "source", "country"])
        writer.writerows(
            (f"M{row:07d}", f"w{rng.randrange(20_000)}", f"week{row // 20_000}", rng.choice(names))
            for row in range(ROWS)
        )
    return path

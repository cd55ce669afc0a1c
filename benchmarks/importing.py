"""Importing many small images beside Datumaro, and a million rows.

Datumaro brings many packages along. Install it in an environment of its own, and set DATUMARO_PYTHON to that Python.
"""

import csv
import os
import random
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

from PIL import Image, ImageChops

from benchmarks.measure import Cost, Row, curate, program, timed
from curate.countries import codes, name_of
from curate.formats import read_truth

IMAGES = 10_000
ROWS = 1_000_000
REPEATS = 5

DATUMARO = """
import sys, time
import datumaro
start = time.perf_counter()
datumaro.Dataset.import_from(sys.argv[1], "imagenet").export(sys.argv[2], "datumaro", save_media=True)
print(time.perf_counter() - start)
"""
CURATE = """
import sys, time
from curate.importing import import_truth, store_for_import
start = time.perf_counter()
with store_for_import(sys.argv[2]) as store:
    import_truth(store, sys.argv[1])
print(time.perf_counter() - start)
"""


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from small_images(data, work)
    yield from many_rows(work)


def small_images(data: Path, work: Path) -> Iterator[Row]:
    folder = _class_folders(data / "digits", work / "classes")
    peer = os.environ.get("DATUMARO_PYTHON", sys.executable)
    # Taking turns spreads the machine's noise over both.
    turns = [
        (
            program(sys.executable, "-c", CURATE, folder, work / f"small-{turn}.db"),
            program(peer, "-c", DATUMARO, folder, work / f"datumaro-{turn}"),
        )
        for turn in range(REPEATS)
    ]
    measures: dict[str, Callable[[Cost], float]] = {
        "the whole process": lambda cost: cost.seconds,
        "the whole process, CPU time": lambda cost: cost.cpu_seconds,
        "the call alone": lambda cost: float(cost.output),
    }
    for name, measure in measures.items():
        ours, theirs = (statistics.median(map(measure, costs)) for costs in zip(*turns, strict=True))
        yield Row(f"Import {IMAGES:,} small images: {name}", f"{ours:.2f} s", f"{theirs:.2f} s Datumaro")
    for turn in range(REPEATS):
        shutil.rmtree(work / f"datumaro-{turn}")


def many_rows(work: Path) -> Iterator[Row]:
    table, store = _mail_table(work / "million.csv"), work / "million.db"
    _, seconds = timed(lambda: sum(1 for _ in read_truth(table).records))
    yield Row(f"Import {ROWS:,} rows", str(curate(store, "import", table)))
    yield Row("Of that, reading the CSV into records", f"{seconds:.2f} s")
    status = [curate(store, "status").seconds for _ in range(REPEATS)]
    yield Row("`status` on that store", f"{statistics.median(status):.2f} s")
    corrections = [curate(store, "set", f"M{turn:07d}", "country=Tuvalu").seconds for turn in range(REPEATS)]
    yield Row("`set` on that store", f"{statistics.median(corrections):.2f} s")
    yield Row("`export` of that store as CSV", str(curate(store, "export", work / "exported.csv")))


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
    chance, names = random.Random(0), [name_of(code) for code in codes()]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "writer", "source", "country"])
        writer.writerows(
            (f"M{row:07d}", f"w{chance.randrange(20_000)}", f"week{row // 20_000}", chance.choice(names))
            for row in range(ROWS)
        )
    return path

"""Every command, and its Python call, as the store grows. There is no peer: the question is what grows too fast.

The data is synthetic. `CURATE_BENCHMARK_SIZES` chooses the numbers of items; up to 100,000 they have images.
"""

import os
import random
import shlex
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks.measure import Row, curate, program
from curate.formats.table import write_table
from harness.synth import make_characters

SIZES = "1000,10000,100000,1000000"
MOST_IMAGES = 100_000
# A command is its call and a start-up, which is lost in the noise beyond this.
MOST_IN_PYTHON = 10_000
ITEMS_PER_WRITER = 20

# The command, its Python call, and whether it needs images.
STEPS = (
    ("import truth.csv", "curate.import_truth(store, 'truth.csv')", False),
    ("status", "curate.status(store)", False),
    ("show i7", "curate.describe(store, 'i7')", False),
    ("set i7 label=3", "curate.correct(store, 'i7', {'label': '3'})", False),
    ("apply fixes.csv", "curate.apply(store, 'fixes.csv')", False),
    ("log", "curate.log(store)", False),
    ("diff 1", "list(curate.diff(store, 1))", False),
    ("undo", "curate.undo(store)", False),
    ("import truth.csv", "curate.import_truth(store, 'truth.csv')", False),
    ("ls writer=w3", "store.rows(store.columns(), 'writer=w3')", False),
    ("export out.csv --force", "curate.export(store, 'out.csv', force=True)", False),
    ("split make main", "curate.make_split(store, 'main')", False),
    ("split check main", "curate.describe_split(store, 'main')", False),
    ("audit", "harness.audit(store)", False),
    ("accept --min-score 0.9", "curate.accept(store, 0.9)", False),
    ("augment main --views 1", "curate.augment(store, 'main', 1)", True),
    ("train mine", "harness.train(store, 'mine')", True),
    ("eval own --model mine", "harness.evaluate(store, 'own', model='mine')", True),
    ("eval base --predictions truth.csv", "harness.evaluate(store, 'base', predictions='truth.csv')", False),
    ("eval new --predictions read.csv", "harness.evaluate(store, 'new', predictions='read.csv')", False),
    ("report new --out report.html", "harness.report(store, 'new', out='report.html')", False),
    ("compare base new", "harness.compare(store, 'base', 'new')", False),
    ("check", "curate.check(store)", False),
    ("backup copy.db", "curate.backup(store, 'copy2.db')", False),
    ("purge i9 --yes", "curate.purge(store, ['i9'])", False),
)

CALL = """
import time, curate, harness
store = curate.Store('python.db', create=True)
{function}
start = time.perf_counter()
{call}
print(time.perf_counter() - start)
"""


def run(data: Path, work: Path) -> Iterator[Row]:
    yield Row("`--help`", str(min((curate(work, "--help") for _ in range(5)), key=lambda cost: cost.seconds)))
    for size in map(int, os.environ.get("CURATE_BENCHMARK_SIZES", SIZES).split(",")):
        folder = work / str(size)
        _make_set(folder, size)
        with chdir(folder):
            for line, call, needs_images in STEPS:
                if size <= MOST_IMAGES or not needs_images:
                    # Each interface has a cache of its own, so that neither finds the other's work.
                    os.environ["CURATE_CACHE"] = str(folder / "command cache")
                    cost = curate(
                        Path("command.db"), *shlex.split(line), statuses=(0, 1) if "compare" in line else (0,)
                    )
                    in_python = _in_python(call, folder) if size <= MOST_IN_PYTHON else ""
                    yield Row(f"`{line}`, {size:,} items", f"{cost}{in_python}")


def _in_python(call: str, folder: Path) -> str:
    os.environ["CURATE_CACHE"] = str(folder / "python cache")
    script = CALL.format(function=call.removeprefix("list(").partition("(")[0], call=call)
    return f"; in Python {float(program(sys.executable, '-c', script).output):.2f} s"


def _make_set(folder: Path, size: int) -> None:
    """Digits with 2% of the labels changed, a table that changes 1% more, and predictions with 3% changed."""
    (folder / "images").mkdir(parents=True)
    chance = random.Random(size)
    labels = [chance.choice("0123456789") for _ in range(size)]
    if size <= MOST_IMAGES:
        for number, (record, picture) in enumerate(make_characters(size, seed=size, writers=size // ITEMS_PER_WRITER)):
            (folder / f"images/i{number}.png").write_bytes(picture.data)
            labels[number] = record.fields["label"]

    def changed(number: int, share: float) -> str:
        return chance.choice("0123456789") if chance.random() < share else labels[number]

    files = "images/i{}.png" if size <= MOST_IMAGES else ""
    rows = (
        (f"i{n}", files.format(n), f"w{n // 10 % (size // ITEMS_PER_WRITER)}", changed(n, 0.02)) for n in range(size)
    )
    write_table(folder / "truth.csv", ["id", "file", "writer", "label"], rows)
    write_table(folder / "fixes.csv", ["id", "label"], ((f"i{n}", changed(n, 1)) for n in range(0, size, 100)))
    write_table(folder / "read.csv", ["id", "label"], ((f"i{n}", changed(n, 0.03)) for n in range(size)))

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

from benchmarks.measure import curate, program
from curate.formats.table import write_table
from harness.synth import make_characters

SIZES = [int(size) for size in os.environ.get("CURATE_BENCHMARK_SIZES", "1000,10000,100000,1000000").split(",")]
HEADINGS = ("Command", *(f"{size:,}" for size in SIZES))
MOST_IMAGES = 100_000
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
    ("import truth.csv --why again", "curate.import_truth(store, 'truth.csv')", False),
    ("tag first", "curate.tag(store, 'first')", False),
    ("exclude i8", "curate.exclude(store, ['i8'], '')", False),
    ("restore i8", "curate.restore(store, ['i8'])", False),
    ("rename writer w4 w5", "curate.rename(store, 'writer', ['w4'], 'w5')", False),
    ("relink images", "curate.relink(store, 'images')", True),
    ("ls writer=w3", "store.rows(store.columns(), 'writer=w3')", False),
    ("export out.csv --force", "curate.export(store, 'out.csv', force=True)", False),
    ("split make main", "curate.make_split(store, 'main')", False),
    ("split check main", "curate.describe_split(store, 'main')", False),
    ("split show main --out parts.csv", "curate.parts_of(store, 'main')", False),
    ("split extend main", "curate.extend_split(store, 'main')", False),
    ("split import copy parts.csv", "curate.import_split(store, 'copy', 'parts.csv')", False),
    ("split delete copy", "curate.delete_split(store, 'copy')", False),
    ("pair", "curate.duplicate_pairs(store)", True),
    ("audit", "harness.audit(store)", False),
    ("accept --min-score 0.9", "curate.accept(store, 0.9)", False),
    ("augment main --views 1", "curate.augment(store, 'main', 1)", True),
    ("train mine", "harness.train(store, 'mine')", True),
    (
        "read --model mine --out readings.csv images",
        "list(harness.read_files(harness.load_model(store, 'mine'), ['images']))",
        True,
    ),
    ("eval own --model mine", "harness.evaluate(store, 'own', model='mine')", True),
    ("eval base --predictions truth.csv", "harness.evaluate(store, 'base', predictions='truth.csv')", False),
    ("eval new --predictions read.csv", "harness.evaluate(store, 'new', predictions='read.csv')", False),
    ("report new --out report.html", "harness.report(store, 'new', out='report.html')", False),
    ("compare base new", "harness.compare(store, 'base', 'new')", False),
    ("runs", "harness.list_runs(store)", False),
    ("pack base --out base.pack", "harness.write_pack(store, 'base', 'python.pack')", False),
    ("clean truth.csv --out doubts.csv", "harness.clean('truth.csv', 'doubts.csv')", False),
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


def run(data: Path, work: Path) -> Iterator[tuple[str, ...]]:
    costs = [_measured(work / str(size), size) for size in SIZES]
    for line, _, _ in STEPS:
        yield f"`{line}`", *(at_size.get(line, "") for at_size in costs)
    yield "`--help`", *[f"{min(curate(work, '--help').seconds for _ in range(5)):.2f}"] * len(SIZES)


def _measured(folder: Path, size: int) -> dict[str, str]:
    """For each command: its seconds, its Python call's, and the larger of their peaks."""
    _make_set(folder, size)
    found = {}
    with chdir(folder):
        for line, call, needs_images in STEPS:
            if needs_images and size > MOST_IMAGES:
                continue
            # Each interface has a cache of its own, so that neither finds the other's work.
            os.environ["CURATE_CACHE"] = str(folder / "command cache")
            command = curate(Path("command.db"), *shlex.split(line), statuses=(0, 1) if "compare" in line else (0,))
            os.environ["CURATE_CACHE"] = str(folder / "python cache")
            function = call.removeprefix("list(").partition("(")[0]
            script = program(sys.executable, "-c", CALL.format(function=function, call=call))
            peak = max(command.megabytes, script.megabytes)
            found[line] = f"{command.seconds:.2f} ({float(script.output):.2f}), {peak:,.0f} MB"
            print(f"{size:,} items, {line}: {found[line]}", file=sys.stderr)
    return found


def _make_set(folder: Path, size: int) -> None:
    """Digits with 2% of the labels changed, a table that changes 1% more, and predictions with 3% changed."""
    (folder / "images").mkdir(parents=True)
    rng = random.Random(size)
    labels = [rng.choice("0123456789") for _ in range(size)]
    if size <= MOST_IMAGES:
        for number, (record, picture) in enumerate(make_characters(size, seed=size, writers=size // ITEMS_PER_WRITER)):
            (folder / f"images/i{number}.png").write_bytes(picture.data)
            labels[number] = record.fields["label"]

    def changed(number: int, share: float) -> str:
        return rng.choice("0123456789") if rng.random() < share else labels[number]

    files = "images/i{}.png" if size <= MOST_IMAGES else ""
    rows = (
        (f"i{n}", files.format(n), f"w{n // 10 % (size // ITEMS_PER_WRITER)}", changed(n, 0.02)) for n in range(size)
    )
    write_table(folder / "truth.csv", ["id", "file", "writer", "label"], rows)
    write_table(folder / "fixes.csv", ["id", "label"], ((f"i{n}", changed(n, 1)) for n in range(0, size, 100)))
    write_table(folder / "read.csv", ["id", "label"], ((f"i{n}", changed(n, 0.03)) for n in range(size)))

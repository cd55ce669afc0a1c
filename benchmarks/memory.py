"""Peak memory with 100,000 pieces of mail, and as many word crops. `scale` has digits.

The stores repeat the sets' rows under new ids. Each image is read once and then comes from the cache, so this shows
what is held for each item, and says little about time.
"""

import shlex
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measure import curate, read_csv
from curate.formats.table import write_table

HEADINGS = ("Command", "`mail`", "`places`")
ITEMS = 100_000
STEPS = ("audit", "split make main", "train mine", "eval first --model mine", "report first")


def run(data: Path, work: Path) -> Iterator[tuple[str, ...]]:
    stores = [_repeated(data / name, work) for name in ("mail", "places")]
    for line in STEPS:
        yield f"`{line}`", *(str(curate(store, *shlex.split(line))) for store in stores)


def _repeated(folder: Path, work: Path) -> Path:
    truth, table, store = read_csv(folder / "truth.csv"), work / f"{folder.name}.csv", work / f"{folder.name}.db"
    rows = (row | {"id": f"i{number}"} for number, row in enumerate(islice(cycle(truth), ITEMS)))
    write_table(table, list(truth[0]), (list(row.values()) for row in rows))
    curate(store, "import", table, "--images", folder)
    return store

"""The search for rescans beside a 256-bit perceptual hash, which is given the cut-off that suits the key best.

`CURATE_BENCHMARK_SIZES` adds larger numbers of synthetic blocks, up to 100,000.
"""

import os
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
from PIL import Image

from benchmarks.measure import Cost, Row, curate, read_csv, timed
from benchmarks.rescanning import filled_form, rescan
from harness.synth import make_mail
from harness.synth.folder import write_mail

HEADINGS = ("Measure", "curate", "pHash, 256 bits")
Pairs = set[frozenset[str]]
ASKED = map(int, os.environ.get("CURATE_BENCHMARK_SIZES", "0").split(","))
SIZES = [10_000, 30_000, *(size for size in ASKED if 30_000 < size <= 100_000)]
FORMS, EMPTY_FORMS = 150, 6


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from mail(data / "mail", work)
    for name in ("places", "digits", "pages", "forms"):
        yield from made(name, data, work)
    yield from growth(work)


def mail(folder: Path, work: Path) -> Iterator[Row]:
    true = pairs_in(read_csv(folder / "key.csv"), "duplicate_of")
    found, cost = search(folder / "truth.csv", work / "rescans-mail")
    start = time.process_time()
    theirs, seconds = timed(lambda: hashed(sorted((folder / "images").iterdir()), true))
    peer = f"{seconds:.2f} s ({time.process_time() - start:.1f} CPU s)"
    yield Row("`mail` rescans", _agreement(found, true), _agreement(theirs, true))
    yield Row("`mail` rescans: time", f"{cost} ({cost.cpu_seconds:.1f} CPU s)", peer)


def made(name: str, data: Path, work: Path) -> Iterator[Row]:
    """Rescans that we made of a set's images. Whatever else is found counts as false, though it may be real."""
    folder = work / f"rescans-{name}" / "images"
    folder.mkdir(parents=True)
    if name == "forms":
        words = sorted((data / "places/images").iterdir())
        entries = iter(Random(0).sample(words, 3 * FORMS))
        for number in range(FORMS + EMPTY_FORMS):
            filled = [Image.open(next(entries)) for _ in range(1 + number % 3 if number < FORMS else 0)]
            filled_form(filled, number).save(folder / f"{'form' if filled else 'empty'}{number}.png")
    else:
        scans = [*(data / "pages").glob("*.jpg"), *(data / "receipts").rglob("*.jpg")]
        for file in scans if name == "pages" else (data / name / "images").iterdir():
            shutil.copy(file, folder)
    originals = [file for file in sorted(folder.iterdir()) if not file.name.startswith("empty")]
    true = set()
    # Other seeds than any that the search was developed on.
    for number, file in enumerate(Random(7).sample(originals, min(max(48, len(originals) // 10), 320)), 10_000):
        rescan(Image.open(file), number)[1].save(folder / f"again{number}{file.suffix}", quality=92)
        true.add(frozenset((file.stem, f"again{number}")))
    found, _ = search(folder, folder.parent)
    title = {"pages": "`pages` and `receipts`", "forms": "made forms"}.get(name, f"`{name}`")
    yield Row(
        f"{title}, {len(true)} made rescans",
        _agreement(found, true),
        _agreement(hashed(sorted(folder.iterdir()), true), true),
    )


def growth(work: Path) -> Iterator[Row]:
    """Each size is a part of the largest, with its pieces' own rescans."""
    folder = work / "blocks"
    write_mail(folder, make_mail(max(SIZES)), page=False)
    key = read_csv(folder / "key.csv")
    by_piece = sorted(key, key=lambda row: row["duplicate_of"] or row["id"])
    for size in SIZES:
        rows, table = by_piece[:size], folder / f"{size}.csv"
        table.write_text("id,file\n" + "".join(f"{row['id']},images/{row['id']}.png\n" for row in rows))
        found, cost = search(table, work / f"rescans-{size}")
        agreement = _agreement(found, pairs_in(rows, "duplicate_of"))
        yield Row(f"{size:,} synthetic address blocks", f"{cost} ({cost.cpu_seconds:.0f} CPU s); {agreement}")


def search(source: Path, folder: Path) -> tuple[Pairs, Cost]:
    """From an empty cache."""
    folder.mkdir(exist_ok=True)
    with patch.dict(os.environ, CURATE_CACHE=str(folder / "cache")):
        curate(folder / "curate.db", "import", source)
        cost = curate(folder / "curate.db", "audit", "--check", "duplicates", "--out", folder / "found.csv")
    return pairs_in(read_csv(folder / "found.csv"), "related"), cost


def hashed(files: Sequence[Path], true: Pairs) -> Pairs:
    import imagehash

    bits = np.array([imagehash.phash(Image.open(file), 16).hash.ravel() for file in files], np.float32) * 2 - 1
    first, second = np.triu_indices(len(files), 1)
    likest = np.argsort(-(bits @ bits.T)[first, second], kind="stable")[: 20 * len(true)]
    pairs = [frozenset((files[first[place]].stem, files[second[place]].stem)) for place in likest]
    f1 = np.cumsum([pair in true for pair in pairs]) / (np.arange(1, len(pairs) + 1) + len(true))
    return set(pairs[: f1.argmax() + 1])


def pairs_in(rows: Iterable[dict[str, str]], other: str) -> Pairs:
    return {frozenset((row["id"], row[other])) for row in rows if row[other]}


def _agreement(found: Pairs, true: Pairs) -> str:
    hits = len(found & true)
    return f"F1 {2 * hits / (len(found) + len(true)):.3f} ({hits} of {len(true)} found, {len(found) - hits} false)"

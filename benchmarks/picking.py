"""Rounds of `pick` beside labelling at random. The labeller is simulated: they know the key."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

import curate
from benchmarks import measure
from benchmarks.measure import Row, read_csv
from curate import Record
from curate.duplicates.search import METHOD
from curate.imaging.decode import encode
from curate.store.pairs import save_search
from harness import pick, train
from harness.models.reading import read_pictures

HEADINGS = ("Measure", "Picked", "Random")
ROUNDS, FOLDS, LARGE = 4, 3, 100_000


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from digits(data, work)
    yield from places(data, work)
    yield from large(data, work)


def digits(data: Path, work: Path, seeds: int = 1) -> Iterator[Row]:
    errors = [
        (trial.picked(200, seed), trial.random(200, seed))
        for trial in (Trial(data / "digits", work, "label", fold) for fold in range(FOLDS))
        for seed in range(seeds)
    ]
    cells = (f"{np.mean(own):.2%} ({min(own):.2%} to {max(own):.2%})" for own in zip(*errors, strict=True))
    yield Row(f"`digits` error after 200 labels, mean of {len(errors)} runs", *cells)


def places(data: Path, work: Path, folds: Iterable[int] = range(FOLDS)) -> Iterator[Row]:
    for fold in folds:
        trial = Trial(data / "places", work, "text", fold, every=3)
        name = f"`places` character error, fold {fold + 1}: 140 picked; 200 at random"
        yield Row(name, f"{trial.picked(140, 0):.2%}", f"{trial.random(200, 0):.2%}")


def large(data: Path, work: Path) -> Iterator[Row]:
    """Copies of the digits, each with its own mark. All are near duplicates, so they are recorded as searched."""
    rows = read_csv(data / "digits/key.csv")
    images = [curate.Picture.from_file(data / f"digits/images/{row['id']}.png").gray() for row in rows]

    def records() -> Iterator[Record]:
        for number in range(LARGE):
            copy, at = divmod(number, len(rows))
            pixels = images[at].copy()
            pixels[0, 0] = copy
            fields = {"label": rows[at]["label"]} if number < 1000 else {}
            yield Record(f"i{number}", fields=fields, groups={"writer": rows[at]["writer"]}, picture=encode(pixels))

    with curate.Store(work / "large.db", create=True) as store:
        curate.import_records(store, records())
        save_search(store, METHOD, [image for (image,) in store.rows(["image"])], [])
    first, second = (measure.curate(work / "large.db", "pick", "--count", 100) for _ in range(2))
    name = f"`pick --count 100` among {LARGE:,} digits, CPU seconds: with an empty cache; again"
    yield Row(name, f"{first.cpu_seconds:.0f}; {second.cpu_seconds:.0f} ({second.megabytes:,.0f} MB)")


class Trial:
    """A store of two thirds of a set's writers, with no truth. A model is scored on the other third."""

    def __init__(self, folder: Path, work: Path, field: str, fold: int, every: int = 1) -> None:
        rows = read_csv(folder / "key.csv")
        held = set(sorted({row["writer"] for row in rows})[fold::FOLDS])
        # Only `every` nth item is used. The key does not say what the images with a `found` fault show.
        rows = [row for row in rows if row["fault"] != "found"][::every]
        pictures = {row["id"]: curate.Picture.from_file(folder / f"images/{row['id']}.png") for row in rows}
        self.field, self.key = field, {row["id"]: row[field] for row in rows}
        self.test = {row["id"]: pictures[row["id"]] for row in rows if row["writer"] in held}
        self.empty, self.copy = work / f"{folder.name}{fold}.db", work / "trial.db"
        with curate.Store(self.empty, create=True) as store:
            pool = (row for row in rows if row["writer"] not in held)
            curate.import_records(
                store, (Record(r["id"], groups={"writer": r["writer"]}, picture=pictures[r["id"]].data) for r in pool)
            )
            curate.splits.units(store)

    def picked(self, count: int, seed: int) -> float:
        def batch(store: curate.Store) -> list[str]:
            return [own.id for own in pick(store, count // ROUNDS, field=self.field, seed=seed).picked]

        return self._error([batch] * ROUNDS)

    def random(self, count: int, seed: int) -> float:
        def batch(store: curate.Store) -> list[str]:
            return np.random.default_rng(seed).permutation([item for (item,) in store.rows(["id"])])[:count].tolist()

        return self._error([batch])

    def _error(self, rounds: list[Callable[[curate.Store], list[str]]]) -> float:
        with curate.Store(shutil.copy(self.empty, self.copy)) as store:
            for batch in rounds:
                curate.import_records(
                    store, [Record(item, fields={self.field: self.key[item]}) for item in batch(store)]
                )
            read = [getattr(own, self.field) or "" for own in read_pictures(train(store, "model"), self.test.values())]
        true = [self.key[item] for item in self.test]
        return sum(map(Levenshtein.distance, read, true)) / sum(map(len, true))

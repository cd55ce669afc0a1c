"""Checks that accuracy on the benchmark sets has not slipped: `make floors DATA=FOLDER [ONLY=NAME]`.

The test suite has no real handwriting, so it cannot. No peer is run here. To add a floor, write a function that yields
`Figure`s, and name the sets that it needs with `@check`.
"""

import os
import tempfile
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np

from benchmarks import duplicates, reading, splits
from benchmarks.measure import curate, read_csv
from curate.core.records import Record, text_of
from curate.formats import read_truth


@dataclass(frozen=True)
class Figure:
    measure: str
    value: float
    at_least: float = -np.inf
    at_most: float = np.inf

    @property
    def holds(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    @property
    def limit(self) -> str:
        return f"at most {self.at_most:g}" if self.at_least == -np.inf else f"at least {self.at_least:g}"


Check = Callable[[Path, Path], Iterator[Figure]]
"""From the folder of sets, and an empty folder to work in."""
CHECKS: dict[str, tuple[Check, tuple[str, ...]]] = {}


def check(*sets: str) -> Callable[[Check], Check]:
    def register(function: Check) -> Check:
        CHECKS[function.__name__.replace("_", "-")] = function, sets
        return function

    return register


@check("mail")
def mail_split(data: Path, work: Path) -> Iterator[Figure]:
    leaking, size_gap, class_gap, _ = splits.mail_scores(data / "mail", work, seeds=[0])[0]
    yield Figure("leaking writers", leaking, at_most=0)
    yield Figure("size gap", size_gap, at_most=0.01)
    yield Figure("class gap", class_gap, at_most=0.148)


@check("mail")
def mail_rescans(data: Path, work: Path) -> Iterator[Figure]:
    true = duplicates.pairs_in(read_csv(data / "mail/key.csv"), "duplicate_of")
    yield Figure("F1", _f1(duplicates.search(data / "mail/truth.csv", work)[0], true), at_least=0.98)


@check("receipts")
def receipts(data: Path, work: Path) -> Iterator[Figure]:
    records = list(read_truth(data / "receipts").records)
    found = reading.word_f1([text_of(record) or "" for record in records], reading.read_with(work, records)[0])
    yield Figure("caseless word F1, no training", found, at_least=0.88)


@check("digits")
def digits(data: Path, work: Path) -> Iterator[Figure]:
    yield Figure("accuracy, trained", _accuracy(data / "digits", work, "label"), at_least=0.992)


@check("mail")
def mail(data: Path, work: Path) -> Iterator[Figure]:
    yield Figure("country accuracy, trained", _accuracy(data / "mail", work, "country"), at_least=0.99)


@check("mail")
def mail_audit(data: Path, work: Path) -> Iterator[Figure]:
    f1, _, filled = _audited(data / "mail", work, "country", "countries")
    yield Figure("F1 of `wrong`", f1, at_least=0.97)
    yield Figure("missing filled rightly", filled, at_least=0.97)


@check("places")
def places(data: Path, work: Path) -> Iterator[Figure]:
    yield Figure("character error, trained", _line_error(data / "places", work), at_most=0.016)


@check("places")
def places_audit(data: Path, work: Path) -> Iterator[Figure]:
    f1, mended, _ = _audited(data / "places", work, "text", "texts")
    yield Figure("F1 of `wrong`", f1, at_least=0.92)
    yield Figure("of those found, mended rightly", mended, at_least=0.9)


@check("pages")
def pages(data: Path, work: Path) -> Iterator[Figure]:
    unseen, read = _trained_reading(reading.pages_of(data), work)
    found = reading.character_error([text_of(record) or "" for record in unseen], read)
    yield Figure("character error, trained", found, at_most=0.08)


def _trained_reading(records: list[Record], work: Path) -> tuple[list[Record], reading.Table]:
    """Every third writer's records, as read by a model that was trained on the others' faulty truth."""
    known, unseen = reading.by_writer(records)
    reading.train_on(work / "curate.db", known)
    return unseen, reading.read_with(work, unseen, work / "curate.db")[0]


def _against_key(folder: Path, work: Path, field: str) -> tuple[list[str], reading.Table]:
    key = {row["id"]: row for row in read_csv(folder / "key.csv")}
    records = list(read_truth(folder / "truth.csv").records)
    for record in records:
        # The truth file gives rescans no writer, which would put them across from their originals.
        record.groups["writer"] = record.groups.get("writer") or key[record.id]["writer"]
    unseen, read = _trained_reading(records, work)
    return [key[record.id][field] for record in unseen], read


def _accuracy(folder: Path, work: Path, field: str) -> float:
    true, read = _against_key(folder, work, field)
    return _share([row[field] == value for row, value in zip(read, true, strict=True)])


def _line_error(folder: Path, work: Path) -> float:
    return reading.character_error(*_against_key(folder, work, "text"))


def _audited(folder: Path, work: Path, field: str, name: str) -> tuple[float, float, float]:
    """The F1 of `wrong`, the share of those found that are mended rightly, and of the missing that are filled so."""
    curate(work / "curate.db", "import", folder / "truth.csv")
    curate(work / "curate.db", "audit", "--check", name, "--out", work / "findings.csv")
    key = {row["id"]: row for row in read_csv(folder / "key.csv")}
    rows = [row for row in read_csv(work / "findings.csv") if row["field"] == field]
    listed = {row["id"] for row in rows if row["kind"] == "wrong"}
    right = {row["id"] for row in rows if row["suggested"] == key[row["id"]][field]}
    wrong = {item for item, row in key.items() if row["fault"] not in ("", "missing", "typo")}
    missing = [item for item, row in key.items() if row["fault"] == "missing"]
    mended, filled = (_share([item in right for item in items]) for items in (listed & wrong, missing))
    return _f1(listed, wrong), mended, filled


def _f1(found: set, true: set) -> float:
    return 2 * len(found & true) / (len(found) + len(true))


def _share(right: list[bool]) -> float:
    return sum(right) / max(1, len(right))


def _holds(name: str, data: Path) -> bool:
    with tempfile.TemporaryDirectory() as work:
        try:
            figures = list(CHECKS[name][0](data, Path(work)))
        except Exception:
            traceback.print_exc()
            click.echo(f"ERROR    {name}")
            return False
    for figure in figures:
        click.echo(
            f"{'ok' if figure.holds else 'FAILED':8} {name}: {figure.measure} {figure.value:.4g}, {figure.limit}"
        )
    return all(figure.holds for figure in figures)


@click.command()
@click.argument("data", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(CHECKS)))
def main(data: Path, names: tuple[str, ...]) -> None:
    """Check the floors NAMES, by default all whose sets are in DATA. Exit 1 if any fails, or none could be checked."""
    held = {}
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, CURATE_CACHE=cache):
        for name in names or CHECKS:
            if absent := [own for own in CHECKS[name][1] if not (data / own).is_dir()]:
                click.echo(f"skipped  {name}: there is no {data / absent[0]}")
            else:
                held[name] = _holds(name, data)
    if failed := [name for name in names or held if not held.get(name)]:
        raise click.ClickException(f"These floors were not shown to hold: {', '.join(failed)}.")
    if not held:
        raise click.ClickException(f"{data} has none of the benchmark sets. docs/benchmarks.md lists them.")


if __name__ == "__main__":
    main()

"""Old hands and other scripts beside RapidOCR: character error on writers or pages that training never saw."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks.measure import Row, read_csv
from benchmarks.reading import by_writer, cer, read_with, read_with_peer, speed, train_on
from curate.core.records import Record
from curate.formats import read_truth

HEADINGS = ("Measure", "curate", "RapidOCR")
# Hebrew has no capitals, and 27 letters with its final forms, so the rarest German ones share.
HEBREW = str.maketrans("eratsßnhlugöcdübfoäzmkiwpvyjxq", "אבגדהוזחטיךכלםמןנסעףפץצקרשתתתת")


def run(data: Path, work: Path) -> Iterator[Row]:
    # No setting of training is chosen on `manuscripts`, so it confirms those that were chosen on the others.
    for name, split in (("wills", by_writer), ("manuscripts", by_writer), ("greek", by_page)):
        records, key = lines_of(data / name)
        yield from _compared(f"`{name}`", *split(records), key, work / f"{name}.db")
    yield from right_to_left(data, work)


def by_page(records: list[Record]) -> tuple[list[Record], list[Record]]:
    """There are only five hands, so the last fifth of each manuscript is held back."""
    manuscripts = [list(lines) for _, lines in groupby(records, lambda record: record.groups["writer"])]
    known = [line for lines in manuscripts for line in lines[: -len(lines) // 5]]
    unseen = [line for lines in manuscripts for line in lines[-len(lines) // 5 :]]
    return known, unseen


def right_to_left(data: Path, work: Path) -> Iterator[Row]:
    """Simulated: German place names in a mirror, with Hebrew letters for their truth."""
    records, key = lines_of(data / "places")
    known, unseen = by_writer([_mirrored(record, work / "mirrored") for record in records])
    db, name = work / "mirrored.db", "`places` mirrored, in Hebrew letters"
    yield Row(f"Training on {len(known):,} lines of {name}", str(train_on(db, known)))
    truths = [_hebrew(key[record.id]) for record in unseen]
    yield Row(f"{name}: character error, trained", cer(truths, read_with(work, unseen, db)[0]))


def lines_of(folder: Path) -> tuple[list[Record], dict[str, str]]:
    key = {row["id"]: row["text"] for row in read_csv(folder / "key.csv")}
    return list(read_truth(folder / "truth.csv").records), key


def _compared(name: str, known: list[Record], unseen: list[Record], key: dict[str, str], db: Path) -> Iterator[Row]:
    truths, work = [key[record.id] for record in unseen], db.parent
    yield Row(f"Training on {len(known):,} lines of {name}", str(train_on(db, known)))
    (own, cost), (plain, plain_cost) = read_with(work, unseen, db), read_with(work, unseen, kind="line")
    peer, peer_cost = read_with_peer(work, "line", unseen)
    yield Row(f"{name} character error, trained", cer(truths, own), cer(truths, peer))
    yield Row(f"{name} character error, no training", cer(truths, plain), cer(truths, peer))
    yield speed(f"Reading {len(unseen)} lines of {name}, trained", cost, peer_cost)
    yield speed(f"Reading {len(unseen)} lines of {name}, no training", plain_cost, peer_cost)


def _mirrored(record: Record, folder: Path) -> Record:
    folder.mkdir(exist_ok=True)
    path = folder / f"{record.id}.png"
    with Image.open(str(record.path)) as image:
        ImageOps.mirror(image).save(path, compress_level=1)
    fields = {name: _hebrew(value) for name, value in record.fields.items()}
    return replace(record, file=path.name, path=str(path), fields=fields)


def _hebrew(text: str) -> str:
    return text.lower().translate(HEBREW)

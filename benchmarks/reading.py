"""The neural pipeline beside RapidOCR: error on writers never seen, training time, and reading speed."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.measure import Cost, Row, curate, program, read_csv
from curate.core.records import Record, text_of
from curate.core.text import Normalization
from curate.formats import read_truth
from curate.imaging.picture import Picture
from curate.store import Store
from curate.truth.importing import import_records
from harness.models import Model, load_model, pretrained_model
from harness.stages.crops import whole
from harness.stages.decoding.decoder import matches
from harness.stages.protocols import Crop
from harness.synth import write_lines

HEADINGS = ("Measure", "curate", "RapidOCR")
tidy = Normalization()
Table = list[dict[str, str]]


def run(data: Path, work: Path) -> Iterator[Row]:
    # The networks are cut down once for each cache, which is no part of reading.
    pretrained_model("page").read(write_lines("Oslo", 1)[0])
    yield from receipts(data, work)
    yield from pages(data, work)
    yield from places(data, work)


def receipts(data: Path, work: Path) -> Iterator[Row]:
    records = list(read_truth(data / "receipts").records)
    truths = [text_of(record) or "" for record in records]
    (own, cost), (peer, peer_cost) = read_with(work, records), read_with_peer(work, "page", records)
    yield Row("`receipts` caseless word F1, no training", *(f"{word_f1(truths, read):.3f}" for read in (own, peer)))
    yield speed(f"Reading {len(records)} receipts", cost, peer_cost)


def pages_of(data: Path) -> list[Record]:
    records = list(read_truth(data / "pages").records)
    for record in records:
        record.groups["writer"] = re.sub(r"_\d$", "", record.id)
    return records


def pages(data: Path, work: Path) -> Iterator[Row]:
    known, unseen = by_writer(pages_of(data))
    truths = [text_of(record) or "" for record in unseen]
    yield Row(f"Training on {len(known)} pages", str(train_on(work / "pages.db", known)))
    (own, cost), (plain, plain_cost) = read_with(work, unseen, work / "pages.db"), read_with(work, unseen)
    peer, peer_cost = read_with_peer(work, "page", unseen)
    yield Row("`pages` character error, trained", cer(truths, own), cer(truths, peer))
    yield Row("`pages` character error, no training", cer(truths, plain), cer(truths, peer))
    yield speed(f"Reading {len(unseen)} pages, trained", cost, peer_cost)
    yield speed(f"Reading {len(unseen)} pages, no training", plain_cost, peer_cost)


def places(data: Path, work: Path) -> Iterator[Row]:
    known, unseen = by_writer(list(read_truth(data / "places/truth.csv").records))
    key = {row["id"]: row["text"] for row in read_csv(data / "places/key.csv")}
    truths = [key[record.id] for record in unseen]
    yield Row(f"Training on {len(known):,} place names", str(train_on(work / "places.db", known)))
    own, peer = read_with(work, unseen, work / "places.db")[0], read_with_peer(work, "line", unseen)[0]
    plain = read_with(work, unseen)[0]
    yield Row("`places` character error, trained", cer(truths, own), cer(truths, peer))
    yield Row("`places` character error, no training", cer(truths, plain), cer(truths, peer))
    with Store(work / "places.db") as store:
        trained = load_model(store, "own")
    for how, model, read in (("trained", trained, own), ("no training", pretrained_model("line"), plain)):
        right = [tidy(truth) == tidy(row["text"]) for truth, row in zip(truths, read, strict=True)]
        lines = _calibration_error([float(row["confidence"]) for row in read], right)
        characters = _calibration_error(*_characters(model, unseen[::4], truths[::4]))
        yield Row(f"`places` calibration error of a line; of a character, {how}", f"{lines}; {characters}")


def by_writer(records: list[Record]) -> tuple[list[Record], list[Record]]:
    """Two writers in three to train on, and the third to read."""
    unseen = set(sorted({record.groups["writer"] for record in records})[2::3])
    known = [record for record in records if record.groups["writer"] not in unseen]
    return known, [record for record in records if record.groups["writer"] in unseen]


def train_on(db: Path, records: list[Record]) -> Cost:
    with Store(db, create=True) as store:
        import_records(store, records)
    return curate(db, "train", "own")


def read_with(work: Path, records: Sequence[Record], db: Path | None = None, kind: str = "") -> tuple[Table, Cost]:
    model = (("--model", "own") if db else ()) + (("--as", kind) if kind else ())
    cost = curate(db or work / "none.db", "read", *model, "--out", work / "own.csv", *(r.path for r in records))
    return read_csv(work / "own.csv"), cost


def read_with_peer(work: Path, kind: str, records: Sequence[Record]) -> tuple[Table, Cost]:
    script = Path(__file__).with_name("reading_peer.py")
    cost = program(sys.executable, script, kind, work / "peer.csv", *(record.path for record in records))
    return read_csv(work / "peer.csv"), cost


def speed(measure: str, own: Cost, peer: Cost) -> Row:
    ratios = f"{peer.seconds / own.seconds:.1f}× as fast; {peer.cpu_seconds / own.cpu_seconds:.1f}× by CPU time"
    return Row(measure, f"{own} ({ratios})", str(peer))


def cer(truths: list[str], read: Table) -> str:
    return f"{character_error(truths, read):.1%}"


def character_error(truths: list[str], read: Table) -> float:
    errors = sum(Levenshtein.distance(tidy(truth), tidy(row["text"])) for truth, row in zip(truths, read, strict=True))
    return errors / sum(len(tidy(truth)) for truth in truths)


def word_f1(truths: list[str], read: Table) -> float:
    bags = [[Counter(text.upper().split()) for text in (a, b["text"])] for a, b in zip(truths, read, strict=True)]
    return sum(2 * (a & b).total() for a, b in bags) / sum(a.total() + b.total() for a, b in bags)


def _characters(model: Model, records: list[Record], truths: list[str]) -> tuple[list[float], list[bool]]:
    """The confidence in each character that was read, and whether it is right."""
    confidences, right = [], []
    for record, truth in zip(records, truths, strict=True):
        image = Picture.from_file(str(record.path)).gray()
        read = model.pipeline.recognizer.recognize(Crop(whole(image), image))
        confidences += read.confidences
        right += matches(read.text, tidy(truth)).tolist()
    return confidences, right


def _calibration_error(confidences: list[float], right: list[bool]) -> str:
    """The mean gap between confidence and the share that is right, over ten bands of confidence."""
    stated = np.array(confidences)
    gaps = np.bincount((stated * 10).astype(int).clip(0, 9), stated - right)
    return f"{abs(gaps).sum() / len(stated):.3f}"

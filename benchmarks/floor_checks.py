"""The floors that `make floors` checks. To add one, write a function that yields `Figure`s, and mark it `@check`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import annotators, duplicates, hard_hands, picking, reading, splits, style
from benchmarks.measure import curate, read_csv
from curate.core.records import Record, text_of
from curate.formats import read_truth


@dataclass(frozen=True)
class Figure:
    measure: str
    value: float
    at_least: float = -np.inf
    at_most: float = np.inf
    is_target: bool = False
    """Not yet known to be reached, so falling short is reported and does not fail."""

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
    # The target was reached on other writers. Version 0.1.0 has 0.0174 on these.
    yield Figure("character error, trained", error := _line_error(data / "places", work), at_most=0.018)
    yield Figure("the same", error, at_most=0.016, is_target=True)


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


@check("posted")
def posted(data: Path, work: Path) -> Iterator[Figure]:
    curate(work / "none.db", "read", "--out", work / "read.csv", data / "posted/images")
    read = {Path(row["file"]).stem: row["country"] for row in read_csv(work / "read.csv")}
    right = [read[row["id"]] == row["country"] for row in read_csv(data / "posted/key.csv") if row["kind"] != "blank"]
    yield Figure("country accuracy, no training", _share(right), at_least=0.9)


@check("wills")
def wills(data: Path, work: Path) -> Iterator[Figure]:
    records, key = hard_hands.lines_of(data / "wills")
    unseen, trained = _trained_reading(records, work)
    true, untrained = [key[record.id] for record in unseen], reading.read_with(work, unseen, kind="line")[0]
    yield Figure("character error, trained", error := reading.character_error(true, trained), at_most=0.115)
    yield Figure("the same", error, at_most=0.1, is_target=True)
    yield Figure("character error, no training", reading.character_error(true, untrained), at_most=0.17)


@check("greek")
def greek(data: Path, work: Path) -> Iterator[Figure]:
    records, key = hard_hands.lines_of(data / "greek")
    known, unseen = hard_hands.by_page(records)
    reading.train_on(db := work / "curate.db", known)
    found = reading.character_error([key[record.id] for record in unseen], reading.read_with(work, unseen, db)[0])
    yield Figure("character error, trained", found, at_most=0.135)
    yield Figure("the same", found, at_most=0.08, is_target=True)


@check("wills")
def wills_audit(data: Path, work: Path) -> Iterator[Figure]:
    tenth, f1, _ = _proofread(data / "wills", work)
    yield Figure("corrections in the top tenth", tenth, at_least=0.8, is_target=True)
    yield Figure("F1 of `wrong`", f1, at_least=0.5)
    yield Figure("the same", f1, at_least=0.6, is_target=True)


@check("manuscripts")
def manuscripts_audit(data: Path, work: Path) -> Iterator[Figure]:
    tenth, _, sure = _proofread(data / "manuscripts", work)
    yield Figure("corrections in the top tenth", tenth, at_least=0.45, is_target=True)
    yield Figure("scored 0.9 or more, and not in the key", sure, at_most=15, is_target=True)


@check("places", "mail", "wills")
def style_split(data: Path, work: Path) -> Iterator[Figure]:
    for name, most in (("places", 0.04), ("mail", 0.04), ("wills", 0.07)):
        writers = {row["id"]: row["writer"] for row in read_csv(data / name / "key.csv")}
        style.import_without_writers(data / name, db := work / f"{name}.db")
        curate(db, "split", "make", "style", "--by", "style", "--parts", "70/30")
        curate(db, "split", "show", "style", "--out", work / "parts.csv")
        parts = {row["id"]: row["part"] for row in read_csv(work / "parts.csv") if row["part"]}
        yield Figure(f"`{name}` exposure", style.exposure(parts, writers), at_most=most, is_target=True)
        yield Figure(f"`{name}` share placed", len(parts) / len(writers), at_least=0.85, is_target=True)


@check("digits")
def digits_consensus(data: Path, work: Path) -> Iterator[Figure]:
    key = {row["id"]: row["label"] for row in read_csv(data / "digits/key.csv")}
    sheets = annotators.simulated(key, annotators.any_wrong_digit, seed=1)
    ours = annotators.consensus_of(annotators.store_of(data / "digits", work / "team", "label", sheets), "label")[0]
    errors, votes = (sum(own[item] != key[item] for item in key) for own in (ours, annotators.majority(sheets)))
    yield Figure("errors, as a share of a majority vote's (simulated)", errors / votes, at_most=0.1, is_target=True)


@check("digits")
def digits_pick(data: Path, work: Path) -> Iterator[Figure]:
    trials = [picking.Trial(data / "digits", work, "label", fold) for fold in range(picking.FOLDS)]
    ratio = sum(trial.picked(200, 0) for trial in trials) / sum(trial.random(200, 0) for trial in trials)
    yield Figure("error after 200 labels, as a share of random's", ratio, at_most=0.5, is_target=True)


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


def _proofread(folder: Path, work: Path) -> tuple[float, float, int]:
    """The share of the editors' corrections in the top tenth, the F1, and how many sure findings are not in the key."""
    faults = {row["id"]: row["fault"] for row in read_csv(folder / "key.csv")}
    curate(work / "curate.db", "import", folder / "truth.csv")
    curate(work / "curate.db", "audit", "--check", "texts", "--top", len(faults), "--out", work / "findings.csv")
    # Changes of accents, case, punctuation or markup alone count neither way.
    rows = [row for row in read_csv(work / "findings.csv") if faults[row["id"]] in ("", "proofread")]
    true = {item for item, fault in faults.items() if fault == "proofread"}
    listed, sure = ({row["id"] for row in rows if float(row["score"]) >= least} for least in (0.5, 0.9))
    first = {row["id"] for row in rows[: len(faults) // 10]}
    return len(first & true) / len(true), _f1(listed, true), len(sure - true)


def _f1(found: set, true: set) -> float:
    return 2 * len(found & true) / (len(found) + len(true))


def _share(right: list[bool]) -> float:
    return sum(right) / max(1, len(right))

"""The audit of planted and of real faults beside disagreement with RapidOCR, its calibration, and what cleaning buys.

`digits` has a topic of its own. Here it only adds to the calibration.
"""

import random
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from benchmarks.mail_peer import rapidocr_countries, rapidocr_engine
from benchmarks.measure import Row, curate, read_csv, timed
from benchmarks.reliability import plot
from curate.countries import resolve
from curate.formats.table import write_table
from curate.parallel import parallel_map

HEADINGS = ("Measure", "curate", "Disagreement with RapidOCR")
FIELDS = {"places": "text", "mail": "country", "digits": "label", "wills": "text", "manuscripts": "text"}
# Changes of accents, case, punctuation or markup alone count neither way.
NEUTRAL = ("minor", "marked")
WRONG_DIGITS = 20
PLOT = Path(__file__).parents[1] / "docs" / "reliability.png"
# The peer takes most of a second for each piece of mail.
PEER_PIECES = 300
CORRECTIONS, PAGE = 50, 25
Table = list[dict[str, str]]


@dataclass
class Trial:
    """A set, and the files that auditing it leaves in `work`."""

    data: Path
    work: Path
    name: str

    @property
    def field(self) -> str:
        return FIELDS[self.name]

    @cached_property
    def truth(self) -> Table:
        return read_csv(self.data / self.name / "truth.csv")

    @cached_property
    def key(self) -> dict[str, dict[str, str]]:
        return {row["id"]: row for row in read_csv(self.data / self.name / "key.csv")}

    @cached_property
    def wrong(self) -> set[str]:
        return {item for item, row in self.key.items() if row["fault"] not in ("", "missing", "typo", *NEUTRAL)}

    def counted(self, rows: Table) -> Table:
        return [row for row in rows if self.key[row["id"]]["fault"] not in NEUTRAL]

    def file(self, what: str) -> Path:
        return self.work / f"{self.name}-{what}"

    def image(self, row: dict[str, str]) -> Path:
        return self.data / self.name / row["file"]


def run(data: Path, work: Path) -> Iterator[Row]:
    places, mail, digits, *real = trials = [Trial(data, work, name) for name in FIELDS]
    for trial in (places, mail):
        yield from audits(trial)
        yield from findings(trial)
        yield from cleaning(trial)
    for trial in real:
        yield from audits(trial)
        yield from proofreading(trial)
    yield from cheques(data, work)
    curate(digits.file("store.db"), "import", data / "digits" / "truth.csv")
    yield from reliability(trials)


def audits(trial: Trial) -> Iterator[Row]:
    store = trial.file("store.db")
    curate(store, "import", trial.data / trial.name / "truth.csv")
    first = curate(store, "audit", "--out", trial.file("listed.csv"))
    mends = [(item, trial.key[item][trial.field]) for item in sorted(trial.wrong)[:CORRECTIONS]]
    write_table(trial.file("mends.csv"), ["id", trial.field], mends)
    corrected = Path(shutil.copy(store, trial.file("corrected.db")))
    curate(corrected, "apply", trial.file("mends.csv"))
    second = curate(corrected, "audit")
    yield Row(f"`{trial.name}`: first audit, every check", f"{first} ({first.cpu_seconds:.0f} CPU s)")
    yield Row(f"`{trial.name}`: second audit, after {CORRECTIONS} corrections", f"{second.seconds:.1f} s")


def findings(trial: Trial) -> Iterator[Row]:
    listed = [row for row in read_csv(trial.file("listed.csv")) if row["field"] == trial.field]
    ours = {row["id"]: row["suggested"] for row in listed if row["kind"] == "wrong"}
    rows = random.Random(0).sample(trial.truth, PEER_PIECES) if trial.name == "mail" else trial.truth
    (reads, doubts), seconds = timed(lambda: (_mail_peer if trial.name == "mail" else _text_peer)(trial, rows))
    tried = trial.wrong & reads.keys()
    # The peer has no cut-off of its own, so it is given the one that suits the key best.
    ranked = sorted(doubts, key=lambda item: -doubts[item])
    hits = np.cumsum([item in tried for item in ranked])
    theirs = {
        item: reads[item] for item in ranked[: 1 + int(np.argmax(hits / (np.arange(len(hits)) + 1 + len(tried))))]
    }

    def agreement(found: dict[str, str], wrong: set[str]) -> str:
        right = len(wrong & found.keys())
        return f"{2 * right / (len(found) + len(wrong)):.3f} ({right} of {len(wrong)} found; {len(found)} listed)"

    def mended(found: dict[str, str], items: set[str]) -> str:
        return f"{np.mean([found.get(item) == trial.key[item][trial.field] for item in items]):.1%}"

    name = f"`{trial.name}`"
    yield Row(f"{name}: F1 of `wrong`", agreement(ours, trial.wrong), agreement(theirs, tried))
    yield Row(
        f"{name}: of those found, mended rightly", *(mended(own, trial.wrong & own.keys()) for own in (ours, theirs))
    )
    if missing := {item for item, row in trial.key.items() if row["fault"] == "missing"}:
        filled = {row["id"]: row["suggested"] for row in listed if row["kind"] == "missing"}
        yield Row(f"{name}: missing filled rightly", mended(filled, missing), mended(reads, missing & reads.keys()))
    if published := {item for item, row in trial.key.items() if row["fault"] == "found"}:
        counts = (f"{len(published & set(list(own)[:PAGE]))}; {len(published & own.keys())}" for own in (ours, theirs))
        yield Row(f"{name}: of the {len(published)} faults in the published data, in the first {PAGE}; listed", *counts)
    yield Row(f"{name}: the peer's time for {len(rows):,} images", "", f"{seconds:.0f} s")


def proofreading(trial: Trial) -> Iterator[Row]:
    """Against the corrections that a corpus's own editors made later."""
    store, name = trial.file("store.db"), f"`{trial.name}`"
    curate(store, "audit", "--check", "texts", "--top", len(trial.truth), "--out", trial.file("all.csv"))
    curate(store, "audit", "--check", "texts", "--kind", "illegible", "--out", trial.file("illegible.csv"))
    ours = trial.counted(read_csv(trial.file("all.csv")))
    doubts = _text_peer(trial, trial.counted(trial.truth))[1]
    rankings = [row["id"] for row in ours], sorted(doubts, key=lambda item: -doubts[item])
    tenths = (len(trial.wrong.intersection(own[: len(trial.truth) // 10])) for own in rankings)
    yield Row(f"{name}: of {len(trial.wrong)} corrections, in the top tenth", *map(str, tenths))
    listed = [row for row in ours if float(row["score"]) >= 0.5]
    hits = [np.cumsum([item in trial.wrong for item in own]) for own in rankings]
    own, peer = (2 * found / (np.arange(len(found)) + 1 + len(trial.wrong)) for found in hits)
    yield Row(f"{name}: F1 of `wrong`", f"{own[len(listed) - 1]:.2f} ({len(listed)} listed)", f"{peer.max():.2f}")
    sure = [row for row in listed if float(row["score"]) >= 0.9 and row["id"] not in trial.wrong]
    changes = [Levenshtein.normalized_distance(r["suggested"], r["given"]) for r in sure if r["suggested"]]
    garbled = sum(share > 0.3 for share in changes)
    yield Row(f"{name}: scored 0.9 or more and not in the key; of those, garbled", f"{len(sure)}; {garbled}")
    yield Row(f"{name}: illegible", f"{len(read_csv(trial.file('illegible.csv')))} of {len(trial.truth):,}")


def cheques(data: Path, work: Path) -> Iterator[Row]:
    rows, draw = read_csv(data / "cheques" / "truth.csv"), random.Random(0)
    planted = draw.sample(rows, WRONG_DIGITS)
    for row in planted:
        text, at = row["text"], draw.randrange(len(row["text"]))
        row["text"] = f"{text[:at]}{(int(text[at]) + draw.randint(1, 9)) % 10}{text[at + 1 :]}"
    write_table(work / "cheques.csv", ["id", "file", "text"], [(row["id"], row["file"], row["text"]) for row in rows])
    curate(work / "cheques.db", "import", work / "cheques.csv", "--images", data / "cheques")
    curate(work / "cheques.db", "audit", "--out", work / "cheques-listed.csv")
    found = read_csv(work / "cheques-listed.csv")
    wrong, blank = ({row["id"] for row in found if row["kind"] == kind} for kind in ("wrong", "blank"))
    hits = len(wrong.intersection(row["id"] for row in planted))
    yield Row(
        f"`cheques`: of {WRONG_DIGITS} planted wrong digits, listed; other amounts listed; false blanks",
        f"{hits}; {len(wrong) - hits}; {len(blank)}",
    )


def cleaning(trial: Trial) -> Iterator[Row]:
    """Every third writer is held out, as in `reading`. The mended truth takes the suggestions, unreviewed."""
    field, folder = trial.field, trial.data / trial.name
    writers = set(sorted({row["writer"] for row in trial.key.values()})[2::3])
    key = {item: row[field] for item, row in trial.key.items() if row["writer"] in writers}
    images = [trial.image(row) for row in trial.truth if row["id"] in key]
    store = Path(shutil.copy(trial.file("store.db"), trial.file("accepted.db")))
    for state in ("faulty", "mended"):
        if state == "mended":
            curate(store, "accept", "--min-score", 0.5)
        curate(store, "export", exported := trial.file(f"{state}.csv"))
        values = {row["id"]: row[field] for row in read_csv(exported)}
        rows = [(r["id"], r["file"], r["writer"], values[r["id"]]) for r in trial.truth if r["id"] not in key]
        write_table(taught := trial.file("taught.csv"), ["id", "file", "writer", field], rows)
        curate(db := trial.file(f"{state}.db"), "import", taught, "--images", folder)
        curate(db, "train", state)
        curate(db, "read", "--model", state, "--out", trial.file("reads.csv"), *images)
        reads = {Path(row["file"]).stem: row[field] for row in read_csv(trial.file("reads.csv"))}
        given = {item: values[item] for item in key if values[item]}
        real, seeming = (_errors(field, own, reads) for own in (key, given))
        measure = "character error" if field == "text" else "pieces misrouted"
        yield Row(
            f"`{trial.name}`: {measure}, trained on the {state} truth", f"{real} on the key; {seeming} on that truth"
        )


def reliability(trials: Sequence[Trial]) -> Iterator[Row]:
    scored = {}
    for trial in trials:
        curate(trial.file("store.db"), "audit", "--top", len(trial.truth), "--out", trial.file("all.csv"))
        rows = trial.counted(read_csv(trial.file("all.csv")))
        scores, real = np.array([float(row["score"]) for row in rows]), np.array([r["id"] in trial.wrong for r in rows])
        scored[trial.name] = scores, real
        yield Row(f"`{trial.name}`: wrong values, estimated; in the key", f"{scores.sum():.0f}; {len(trial.wrong)}")
    # The keys of the real sets miss too many faults to be pooled with the rest.
    scores, real = map(np.concatenate, zip(*list(scored.values())[:3], strict=True))
    for low, high in ((0.1, 0.5), (0.5, 0.8), (0.8, 0.97), (0.97, 1)):
        band = (low < scores) & (scores <= high)
        figure = f"{scores[band].mean():.2f}; {real[band].mean():.2f} of {band.sum()}"
        yield Row(f"the planted sets, scored {low} to {high}: mean score; share that the key calls wrong", figure)
    plot(scored, PLOT)


def _errors(field: str, truth: dict[str, str], reads: dict[str, str]) -> str:
    if field != "text":
        return f"{sum(reads[item] != value for item, value in truth.items())} of {len(truth):,}"
    edits = sum(Levenshtein.distance(reads[item], text) for item, text in truth.items())
    return f"{edits / sum(map(len, truth.values())):.1%}"


def _text_peer(trial: Trial, rows: Table) -> tuple[dict[str, str], dict[str, float]]:
    """Its reading of each image, and how much it doubts each label."""
    texts = parallel_map(_read_line, map(trial.image, rows))
    reads = {row["id"]: text for row, text in zip(rows, texts, strict=True)}
    return reads, {row["id"]: Levenshtein.normalized_distance(row["text"], reads[row["id"]]) for row in rows}


def _mail_peer(trial: Trial, rows: Table) -> tuple[dict[str, str], dict[str, float]]:
    routed = list(rapidocr_countries(list(map(trial.image, rows)), {row["country"] for row in trial.key.values()}))
    pairs = list(zip(rows, routed, strict=True))
    doubts = {
        row["id"]: own.confidence for row, own in pairs if resolve(row["country"]).code not in (None, own.country)
    }
    return {row["id"]: own.country for row, own in pairs}, doubts


def _read_line(path: Path) -> str:
    return "".join(
        rapidocr_engine()(np.array(Image.open(path).convert("RGB")), use_det=False, use_cls=False).txts or ()
    )

"""Routing whole pieces with no training and no options: real cards, addresses composed on them, and synthetic mail."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple

import numpy as np
from PIL import Image
from rapidfuzz import fuzz, process

from benchmarks.mail_peer import rapidocr_engine
from benchmarks.measure import Row, curate, read_csv
from curate.countries import codes, fold, names_of
from harness.synth import make_mail
from harness.synth.folder import write_mail

HEADINGS = ("Measure", "curate", "RapidOCR and a layout rule")
SYNTHETIC = {"old envelope": 50, "old postcard": 50, "window": 50}
ONE_THREAD_PIECES = 25
# Other than the seed of the pieces that the layout was fitted on.
SEED = 21


class Answer(NamedTuple):
    country: str
    confidence: float
    accepted: bool


def run(data: Path, work: Path) -> Iterator[Row]:
    folders = {"`posted`": data / "posted", "`cards`": data / "cards"}
    for number, (form, count) in enumerate(SYNTHETIC.items()):
        folder = folders[f"Synthetic {form}s"] = work / form
        write_mail(folder, make_mail(count, seed=SEED + number, whole=[form], faults=False), page=False)
    expected, made = 0.0, 0
    for name, folder in folders.items():
        key = {row["id"]: "" if row.get("kind") == "blank" else row["country"] for row in read_csv(folder / "key.csv")}
        files, out = sorted((folder / "images").iterdir()), work / "reads.csv"
        true = [key[file.stem] for file in files]
        cost = curate(work / "none.db", "read", "--out", out, folder / "images")
        rows = {Path(row["file"]).stem: row for row in read_csv(out)}
        ours = [_answer(rows[file.stem]) for file in files]
        start = perf_counter()
        theirs = [_peer(file, -1) for file in files]
        seconds = perf_counter() - start
        measure = f"{name}, {len(files)}: right; accepted rightly; accepted wrongly"
        yield Row(measure, _scores(ours, true), _scores(theirs, true))
        expected += sum(1 - answer.confidence for answer in ours)
        made += sum(answer.country != own for answer, own in zip(ours, true, strict=True))
        if name == "`cards`":
            rates = len(files) / cost.seconds, len(files) / seconds
            speed = Row("`cards`: pieces a second", f"{rates[0]:.1f} ({rates[0] / rates[1]:.1f}×)", f"{rates[1]:.1f}")
            cpu = _cpu(files[:ONE_THREAD_PIECES], cost.cpu_seconds / len(files))
    yield Row("All five: errors expected from the confidences; made", f"{expected:.0f}; {made}")
    yield from (speed, cpu)


def _answer(row: dict[str, str]) -> Answer:
    confidence = float(row["confidence"]) if row["country"] else 0.0
    return Answer(row["country"], confidence, bool(row["country"]) and row["rejected"].lower() != "true")


def _scores(answers: Sequence[Answer], true: Sequence[str]) -> str:
    """A piece that shows no destination counts only if it is accepted."""
    right = np.array([bool(own) and answer.country == own for answer, own in zip(answers, true, strict=True)])
    accepted, shown = np.array([answer.accepted for answer in answers]), sum(map(bool, true))
    return f"{right.sum() / shown:.1%}; {(right & accepted).sum() / shown:.1%}; {(accepted & ~right).sum()}"


def _cpu(files: Sequence[Path], ours: float) -> Row:
    rapidocr_engine(1)
    start = process_time()
    for file in files:
        _peer(file, 1)
    theirs = (process_time() - start) / len(files)
    return Row("`cards`: CPU seconds a piece", f"{ours:.2f} ({theirs / ours:.1f}×)", f"{theirs:.2f} on one thread")


def _peer(file: Path, threads: int) -> Answer:
    """The line most like a country's name, with a penalty for the left of the piece and for its top."""
    pixels = np.array(Image.open(file).convert("RGB"))
    found, best = rapidocr_engine(threads)(pixels), (0.0, "")
    for box, line in zip(found.boxes if found.txts else (), found.txts or (), strict=True):
        x, y = box.mean(0) / pixels.shape[1::-1]
        name, likeness, _ = process.extractOne(fold(line), _names().keys(), scorer=fuzz.ratio)
        best = max(best, (likeness + min(len(name), 12) / 2 - 30 * (x < 0.45) - 30 * (y < 0.3), _names()[name]))
    return Answer(best[1], best[0] / 106, best[0] >= 85)


@cache
def _names() -> dict[str, str]:
    return {fold(name.text): code for code in codes() for name in names_of(code) if name.kind not in ("code", "other")}

"""What outside models and a reviewer's decisions add to the audit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import curate
from benchmarks.digits import svm_probabilities
from benchmarks.measure import Row, read_csv
from curate.formats.table_writer import write_table
from harness import audit

HEADINGS = ("Measure", "With", "Without")
DECISIONS = 40


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from digits(data, work)
    yield from places(data, work)
    for name in ("wills", "manuscripts"):
        yield from reviewed(_imported(data, work, name), data / name)


def digits(data: Path, work: Path) -> Iterator[Row]:
    truth, store = read_csv(data / "digits/truth.csv"), _imported(data, work, "digits")
    pictures = [curate.Picture.from_file(data / "digits" / row["file"]) for row in truth]
    rows = ([row["id"], *own] for row, own in zip(truth, svm_probabilities(truth, pictures), strict=True))
    write_table(work / "svm.csv", ["id", *(f"p_{digit}" for digit in range(10))], rows)
    yield from outside(store, data / "digits", work / "svm.csv", "an SVM", "label")


def places(data: Path, work: Path) -> Iterator[Row]:
    from rapidocr import RapidOCR

    engine: Any = RapidOCR(params={"Global.log_level": "error", "Global.use_det": False, "Global.use_cls": False})
    truth = read_csv(data / "places/truth.csv")
    read = (engine(data / "places" / row["file"]) for row in truth)
    rows = ([row["id"], own.txts[0], own.scores[0]] for row, own in zip(truth, read, strict=True))
    write_table(work / "rapidocr.csv", ["id", "text", "confidence"], rows)
    yield from outside(_imported(data, work, "places"), data / "places", work / "rapidocr.csv", "RapidOCR", "text")


def outside(store: curate.Store, folder: Path, real: Path, model: str, field: str) -> Iterator[Row]:
    """A real model, and two made-up ones that are sure of everything: one guesses, and one repeats the truth."""
    stored = dict(store.rows(["id", field]))
    wrong = {row["id"] for row in read_csv(folder / "key.csv") if row["fault"] and row["id"] in stored}
    useless = real.with_name("guessing.csv"), real.with_name("repeating.csv")
    values = list(stored.values())
    for path, answers in zip(useless, (np.random.default_rng(0).permutation(values).tolist(), values), strict=True):
        write_table(path, ["id", field, "confidence"], ((*pair, 0.999) for pair in zip(stored, answers, strict=True)))

    def f1(*paths: Path, alone: bool = False) -> str:
        found = audit(store, checks=[f"{field}s"], kinds=["wrong"], predictions=paths, predictions_only=alone).findings
        return f"{2 * sum(own.id in wrong for own in found) / (len(found) + len(wrong)):.3f}"

    without = f1()
    yield Row(f"`{folder.name}` F1, with {model}", f"{f1(real)} ({f1(real, alone=True)} by it alone)", without)
    yield Row(f"`{folder.name}` F1, with {model} and two useless models", f1(real, *useless), without)


def reviewed(store: curate.Store, folder: Path) -> Iterator[Row]:
    """A simulated reviewer, who knows the key, takes the likeliest open finding each time."""
    key = {row["id"]: row for row in read_csv(folder / "key.csv")}
    # As in the set's own scoring, a line whose marks or punctuation alone were changed counts neither way.
    top = audit(store, checks=["texts"], top=len(key) // 5).findings
    before = {own.id: own.score for own in top if key[own.id]["fault"] in ("", "proofread")}
    real, left = {item for item in before if key[item]["fault"]}, dict(before)
    for _ in range(DECISIONS):
        finding = next(own for own in curate.list_findings(store, top=len(key)) if own.id in left)
        del left[finding.id]
        if finding.id in real:
            curate.mend(store, [finding.number], key[finding.id]["text"])
        else:
            curate.dismiss(store, [finding.number])
    after = {own.id: own.score for own in curate.list_findings(store, top=len(key))}

    def expected(scores: dict[str, float]) -> str:
        brier = np.mean([(scores[item] - (item in real)) ** 2 for item in left])
        following = sorted(left, key=lambda item: -scores[item])[:DECISIONS]
        return f"{sum(map(scores.__getitem__, left)):.0f}; {brier:.3f}; {len(real.intersection(following))}"

    yield Row(
        f"`{folder.name}` after {DECISIONS} decisions, with {len(real & left.keys())} of {len(left)} left real: "
        f"expected real; Brier score; real in the next {DECISIONS}",
        expected(after),
        expected(before),
    )


def _imported(data: Path, work: Path, name: str) -> curate.Store:
    store = curate.Store(work / f"{name}.db", create=True)
    curate.import_truth(store, data / name / "truth.csv")
    return store

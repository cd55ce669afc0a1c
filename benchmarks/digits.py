"""Auditing and classifying handwritten digits, beside cleanlab over a support vector machine."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, curate, read_csv, timed
from curate.core.records import Record
from curate.formats.table_writer import write_table
from curate.imaging.picture import Picture
from harness.stages.classifier import Features, train_classifier
from harness.synth import sample_of

HEADINGS = ("Measure", "curate", "cleanlab over an SVM")
FOLDS, HARD_FAULTS = 5, 30


def run(data: Path, work: Path) -> Iterator[Row]:
    folder = data / "digits"
    truth, key = read_csv(folder / "truth.csv"), {row["id"]: row["label"] for row in read_csv(folder / "key.csv")}
    pictures = [Picture.from_file(folder / row["file"]) for row in truth]
    yield from audit(folder, work, truth, key, pictures)
    yield from hard_faults(folder, work, truth, key, pictures)
    yield from accuracy(truth, key, pictures, _listed(work))
    yield from small_digits()


def audit(
    folder: Path, work: Path, truth: list[dict[str, str]], key: dict[str, str], pictures: list[Picture]
) -> Iterator[Row]:
    wrong = {row["id"] for row in truth if row["label"] != key[row["id"]]}
    store = work / "digits.db"
    curate(store, "import", folder / "truth.csv")
    first = curate(store, "audit", "--out", work / "digit-findings.csv")
    ours = _listed(work)
    start = time.process_time()
    probabilities, seconds = timed(partial(svm_probabilities, truth, pictures))
    theirs, more = timed(partial(_cleanlab, truth, probabilities))
    peer = f"{seconds + more:.1f} s ({time.process_time() - start:.0f} CPU s)"

    def agreement(found: dict[str, str]) -> str:
        hits = len(wrong & found.keys())
        return f"{2 * hits / (len(found) + len(wrong)):.3f} ({hits} right of {len(found)} listed)"

    def mended(found: dict[str, str]) -> str:
        return f"{sum(found.get(name) == key[name] for name in wrong) / len(wrong):.1%}"

    yield Row(f"F1 of the default list, for {len(wrong)} wrong labels", agreement(ours), agreement(theirs))
    yield Row("wrong labels listed with the right suggestion", mended(ours), mended(theirs))
    yield Row("first audit, every check", f"{first} ({first.cpu_seconds:.0f} CPU s)", peer)
    corrections = "".join(f"{name},{key[name]}\n" for name in sorted(wrong)[:50])
    (work / "digit-corrections.csv").write_text(f"id,label\n{corrections}")
    curate(store, "apply", work / "digit-corrections.csv")
    yield Row("second audit, after 50 corrections", f"{curate(store, 'audit').seconds:.1f} s")


def accuracy(
    truth: list[dict[str, str]], key: dict[str, str], pictures: list[Picture], mends: dict[str, str]
) -> Iterator[Row]:
    """Each digit is read once, by a model that has not seen its writer. `mends` are the audit's, unreviewed."""
    from sklearn.model_selection import GroupKFold
    from sklearn.svm import SVC

    true, pixels = np.array([key[row["id"]] for row in truth]), _pixels(pictures)
    folds = list(GroupKFold(FOLDS).split(pixels, groups=[row["writer"] for row in truth]))
    for name, taken in (("faulty", {}), ("mended", mends)):
        labels = np.array([taken.get(row["id"], row["label"]) for row in truth])
        ours, theirs = np.empty_like(true), np.empty_like(true)
        records = [
            Record(fields={"label": str(label)}, groups={"writer": row["writer"]})
            for row, label in zip(truth, labels, strict=True)
        ]
        for train, test in folds:
            model = train_classifier([(records[at], pictures[at]) for at in train].copy)
            ours[test] = [model.read(pictures[at].gray()).label for at in test]
            theirs[test] = SVC().fit(pixels[train], labels[train]).predict(pixels[test])
        scores = (f"{(read == true).mean():.2%}; {(read == labels).mean():.2%}" for read in (ours, theirs))
        yield Row(f"accuracy on unseen writers, trained on the {name} truth: on the key; on that truth", *scores)


def small_digits() -> Iterator[Row]:
    """scikit-learn's 8 × 8 digits, split as in the photo OCR method."""
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    digits = load_digits()
    images = np.rint(digits.images * 255 / 16).astype(np.uint8)
    train, test = train_test_split(np.arange(len(images)), test_size=0.25, stratify=digits.target, random_state=0)
    samples = [sample_of(Record(fields={"label": str(digits.target[at])}), images[at]) for at in train]
    default = train_classifier(samples.copy)
    textbook = train_classifier(samples.copy, learner="logistic", features=Features("pixels", side=8))
    ours, theirs = (
        np.mean([m.read(images[at]).label == str(digits.target[at]) for at in test]) for m in (default, textbook)
    )
    yield Row("accuracy on scikit-learn's 8 × 8 digits", f"{ours:.2%}", f"{theirs:.2%} (logistic, on pixels)")


def _listed(work: Path) -> dict[str, str]:
    return {row["id"]: row["suggested"] for row in read_csv(work / "digit-findings.csv") if row["kind"] == "wrong"}


def hard_faults(
    folder: Path, work: Path, truth: list[dict[str, str]], key: dict[str, str], pictures: list[Picture]
) -> Iterator[Row]:
    """Real wrong labels sit on unclear images. So here the digits that the SVM finds closest get its second choice."""
    clean = [row | {"label": key[row["id"]]} for row in truth]
    probabilities, own = svm_probabilities(clean, pictures), np.array([int(row["label"]) for row in clean])
    others = np.where(np.arange(10) == own[:, None], 0, probabilities)
    unclear = np.argsort(probabilities[np.arange(len(own)), own])[: len(own) // 30]
    planted = np.random.default_rng(0).choice(unclear, HARD_FAULTS, replace=False)
    for at in planted:
        clean[at]["label"] = str(others[at].argmax())
    write_table(work / "hard.csv", list(clean[0]), (list(row.values()) for row in clean))
    curate(work / "hard.db", "import", work / "hard.csv", "--images", folder)
    curate(work / "hard.db", "audit", "--check", "labels", "--top", len(own) // 100, "--out", work / "hard-top.csv")
    top = {row["id"] for row in read_csv(work / "hard-top.csv")}
    found = sum(clean[at]["id"] in top for at in planted)
    yield Row(f"of {HARD_FAULTS} wrong labels planted on unclear digits, in the top hundredth", str(found))


def svm_probabilities(truth: list[dict[str, str]], pictures: list[Picture]) -> np.ndarray:
    """Out of fold, by writer."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import GroupKFold, cross_val_predict
    from sklearn.svm import SVC

    labels, writers = [int(row["label"]) for row in truth], [row["writer"] for row in truth]
    model = CalibratedClassifierCV(SVC(), cv=3, ensemble=False)
    return cross_val_predict(
        model, _pixels(pictures), labels, groups=writers, cv=GroupKFold(FOLDS), method="predict_proba"
    )


def _cleanlab(truth: list[dict[str, str]], probabilities: np.ndarray) -> dict[str, str]:
    from cleanlab.filter import find_label_issues

    doubted = np.flatnonzero(find_label_issues([int(row["label"]) for row in truth], probabilities, n_jobs=1))
    return {truth[at]["id"]: str(probabilities[at].argmax()) for at in doubted}


def _pixels(pictures: list[Picture]) -> np.ndarray:
    """What the peer learns from: the pixels' first 50 principal components."""
    from sklearn.decomposition import PCA

    return PCA(50, random_state=0).fit_transform([picture.gray().ravel() / 255 for picture in pictures])

"""Routing mail: accuracy, rejection and speed on the composed set; two protocols and envelopes on synthetic mail."""

import random
import shutil
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.mail_peer import rapidocr_countries
from benchmarks.measure import Row, curate, read_csv
from curate.core.records import Record
from curate.countries import resolve
from curate.imaging.picture import Picture
from curate.parallel import workers
from harness.learning.folds import FOLDS, Unit, folds_of
from harness.mail import MailModel, train_mail
from harness.mail.bayes.classifier import M
from harness.mail.routing.evidence import Evidence
from harness.mail.routing.extraction import evidence_of
from harness.mail.routing.model import DEFAULT_M
from harness.models import Model, save_model
from harness.stages.neural import pretrained
from harness.stages.protocols import Reading
from harness.synth import make_mail

HEADINGS = ("Measure", "curate", "RapidOCR and a fuzzy look-up")
Sample = tuple[Record, Picture]
PIPELINE = pretrained("address")
# The peer takes most of a second for each piece, so it reads only the first of those that curate does.
TIMED_PIECES, PEER_PIECES, ONE_THREAD_PIECES = 400, 100, 20
ENVELOPES = 400
SEED = 11


def run(data: Path, work: Path) -> Iterator[Row]:
    model = yield from composed(data / "mail")
    yield from beside_the_peer(data / "mail", work, model)
    yield from small_protocol()
    yield from large_protocol()
    yield from envelopes()


def beside_the_peer(folder: Path, work: Path, trained: MailModel) -> Iterator[Row]:
    """curate's times are those of the whole command, start-up included. The peer's leave start-up out."""
    key = {row["id"]: row["country"] for row in read_csv(folder / "key.csv")}
    ids = random.Random(SEED).sample(sorted(key), TIMED_PIECES)
    scans, model, out = work / "scans", work / "mail.safetensors", work / "reads.csv"
    scans.mkdir()
    files = [Path(shutil.copy(folder / "images" / f"{name}.png", scans)) for name in ids]
    save_model(Model("address", PIPELINE, mail=trained), model)
    with workers(jobs=1):
        theirs = list(rapidocr_countries(files[:PEER_PIECES], set(key.values()), threads=-1))
        alone = list(rapidocr_countries(files[:ONE_THREAD_PIECES], set(key.values())))
    seconds, cpu_seconds = np.mean([(routed.seconds, routed.cpu_seconds) for routed in theirs], axis=0)
    one_thread = np.mean([routed.cpu_seconds for routed in alone])

    for how, options in (("", ()), (" --model", ("--model", model)), (" --routing-only", ("--routing-only",))):
        cost = curate(work / "none.db", "read", *options, "--out", out, scans)
        if not options:
            ours = {Path(row["file"]).stem: row["country"] for row in read_csv(out)}
            yield Row(
                f"Accuracy of `read` on {PEER_PIECES} random pieces",
                _share([ours[name] == key[name] for name in ids[:PEER_PIECES]]),
                _share([routed.country == key[name] for name, routed in zip(ids, theirs, strict=False)]),
            )
        rate, own = TIMED_PIECES / cost.seconds, cost.cpu_seconds / TIMED_PIECES
        yield Row(f"`read{how}`: pieces a second", f"{rate:.1f} ({rate * seconds:.1f}×)", f"{1 / seconds:.1f}")
        yield Row(
            f"`read{how}`: CPU seconds a piece",
            f"{own:.3f} ({cpu_seconds / own:.1f}×; {one_thread / own:.1f}×)",
            f"{cpu_seconds:.2f}; {one_thread:.2f} on one thread",
        )


def composed(folder: Path) -> Generator[Row, None, MailModel]:
    """Each fold of writers is read by a model trained on the others' faulty truth, and scored against the key.

    Returns one of those models.
    """
    key = {row["id"]: row for row in read_csv(folder / "key.csv")}
    samples = []
    for row in read_csv(folder / "truth.csv"):
        code = resolve(row["country"]).code
        record = Record(row["id"], fields={"country": code} if code else {}, groups={"writer": row["writer"]})
        samples.append((record, Picture.from_file(folder / row["file"])))
    true = [key[record.id]["country"] for record, _ in samples]
    folds = folds_of([Unit(key[record.id]["writer"], record.id) for record, _ in samples], SEED).tolist()

    evidence = _evidence(samples)
    models: list[MailModel] = []

    def out_of_fold(features: str, m: M = DEFAULT_M) -> list[Reading]:
        rests = ([s for s, own in zip(samples, folds, strict=True) if own != fold] for fold in range(FOLDS))
        by_fold = [_trained(rest, features, m) for rest in rests]
        models.extend(by_fold)
        return [by_fold[fold].decide(piece) for fold, piece in zip(folds, evidence, strict=True)]

    untrained, trained = list(map(MailModel().decide, evidence)), out_of_fold("all")
    yield Row(f"Accuracy with no training, all {len(samples):,} pieces", _accuracy(untrained, true))
    yield Row("Accuracy, trained", _accuracy(trained, true))
    yield Row("Name reader alone", _accuracy(trained, true, "reader"))
    yield Row("Naive Bayes alone, `all`", _accuracy(trained, true, "bayes"))
    yield Row("Naive Bayes alone, `all`, m = k", _accuracy(out_of_fold("all", "k"), true, "bayes"))
    for features in ("twelve", "preliminary"):
        yield Row(f"Naive Bayes alone, `{features}`", _accuracy(out_of_fold(features), true, "bayes"))
    unnamed = [at for at, (record, _) in enumerate(samples) if not key[record.id]["written"]]
    yield Row(
        f"Accuracy on the {len(unnamed)} pieces with no name, trained",
        _accuracy([trained[at] for at in unnamed], [true[at] for at in unnamed]),
    )
    wrong = np.array([reading.country != own for reading, own in zip(trained, true, strict=True)])
    confidence = np.array([reading.confidence for reading in trained], float)
    within = wrong[np.argsort(-confidence)].cumsum() <= 0.01 * np.arange(1, len(wrong) + 1)
    yield Row("Accepted at 1% error, trained", f"{(np.flatnonzero(within).max(initial=-1) + 1) / len(wrong):.1%}")
    kept = np.array([not reading.rejected for reading in trained])
    yield Row(
        "At the model's own threshold: accepted; wrong among them", f"{kept.mean():.1%}; {wrong[kept].mean():.2%}"
    )
    yield Row("Errors expected from the confidences; made", f"{(1 - confidence).sum():.0f}; {wrong.sum()}")
    return models[0]


def small_protocol() -> Iterator[Row]:
    """1,450 pieces of 119 countries for training, and 500 by other writers for the test."""
    train = [piece.sample() for piece in make_mail(1450, seed=SEED, skew=0.2, faults=False)]
    test = [piece.sample() for piece in make_mail(500, seed=SEED + 1, skew=0.2, faults=False)]
    yield from _protocol("1,450 and 500", train, test)


def large_protocol() -> Iterator[Row]:
    """Of 10,330 pieces, a third of each country's for training, and 2,435 by other writers for the test."""
    made = (piece.sample() for piece in make_mail(10_330, seed=SEED + 2, faults=False))
    samples = [(replace(record, regions=None), picture) for record, picture in made]
    rng = random.Random(SEED)
    rng.shuffle(samples)
    writers = sorted({record.groups["writer"] for record, _ in samples})
    teaching = set(rng.sample(writers, len(writers) * 3 // 5))
    sizes, taken = Counter(record.fields["country"] for record, _ in samples), Counter[str]()
    train = []
    for record, picture in samples:
        country = record.fields["country"]
        if record.groups["writer"] in teaching and taken[country] < round(sizes[country] / 3):
            taken[country] += 1
            train.append((record, picture))
    test = [sample for sample in samples if sample[0].groups["writer"] not in teaching][:2435]
    yield from _protocol(f"10,330 ({len(train):,} and {len(test):,})", train, test)


def envelopes() -> Iterator[Row]:
    for name, whole in (("bare blocks", False), ("envelopes, lying any way up", True)):
        samples = [piece.sample() for piece in make_mail(ENVELOPES, seed=SEED + 3, envelopes=whole, faults=False)]
        readings = list(map(MailModel().decide, _evidence(samples)))
        accuracy = _accuracy(readings, [record.fields["country"] for record, _ in samples])
        rejected = _share([reading.rejected for reading in readings])
        yield Row(f"Synthetic, {ENVELOPES} {name}, no training: accuracy; rejected", f"{accuracy}; {rejected}")


def _protocol(name: str, train: list[Sample], test: list[Sample]) -> Iterator[Row]:
    # Only the country is known, as with real mail.
    train = [(Record(own.id, fields={"country": own.fields["country"]}, groups=own.groups), p) for own, p in train]
    true = [record.fields["country"] for record, _ in test]
    evidence = _evidence(test)
    readings = [list(map(_trained(train, features).decide, evidence)) for features in ("preliminary", "twelve", "all")]
    bayes = "; ".join(_accuracy(own, true, "bayes") for own in readings)
    yield Row(f"Synthetic, {name}: Naive Bayes on `preliminary`; `twelve`; `all`", bayes)
    yield Row(f"Synthetic, {name}: the combination", _accuracy(readings[-1], true))


def _trained(samples: list[Sample], features: str, m: M = DEFAULT_M) -> MailModel:
    return train_mail(lambda: samples, PIPELINE, features=features, m=m)


def _evidence(samples: list[Sample]) -> list[Evidence]:
    return [replace(piece, transcript=b"") for piece in evidence_of((picture for _, picture in samples), PIPELINE)]


def _accuracy(readings: Sequence[Reading], true: Sequence[str], part: str = "") -> str:
    guesses = [reading.stages["mail"][part] if part else reading.country for reading in readings]
    return _share([guess == own for guess, own in zip(guesses, true, strict=True)])


def _share(right: Sequence[bool]) -> str:
    return f"{np.mean(right):.1%}"

"""Routing mail: accuracy, rejection and speed on the composed set; two protocols and envelopes on synthetic mail."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.mail_peer import rapidocr_countries
from benchmarks.measure import Row, curate, read_csv
from curate.countries import resolve
from curate.images import Picture
from curate.parallel import workers
from curate.records import Record
from harness.mail import MailModel, train_mail
from harness.mail.bayes import M
from harness.mail.fitting import folds_of
from harness.stages.neural import pretrained
from harness.stages.protocols import Reading
from harness.synth import make_mail

Sample = tuple[Record, Picture]
PIPELINE = pretrained("address")
# The peer takes most of a second for each piece.
PEER_PIECES = 150
ENVELOPES = 500
SEED = 11


def run(data: Path, work: Path) -> Iterator[Row]:
    yield from beside_the_peer(data / "mail", work)
    yield from composed(data / "mail")
    yield from small_protocol()
    yield from large_protocol()
    yield from envelopes()


def beside_the_peer(folder: Path, work: Path) -> Iterator[Row]:
    key = {row["id"]: row["country"] for row in read_csv(folder / "key.csv")}
    ids = random.Random(SEED).sample(sorted(key), PEER_PIECES)
    files = [folder / "images" / f"{name}.png" for name in ids]
    read = partial(curate, work / "none.db", "--jobs", 1, "read", "--out", work / "reads.csv")
    theirs = list(rapidocr_countries(files, set(key.values())))
    peer = float(np.mean([routed.cpu_seconds for routed in theirs]))
    peer_right = _share([routed.country == key[name] for name, routed in zip(ids, theirs, strict=True)])
    yield peer_as_shipped(files[:20], set(key.values()))
    # The first read on a machine also builds the tables of names.
    read(files[0])
    for how, options in (("`--as address`", ("--as", "address")), ("kind guessed and full text", ())):
        start_up, cost = read(*options, files[0]), read(*options, *files)
        ours = {Path(row["file"]).stem: row["country"] for row in read_csv(work / "reads.csv")}
        right = _share([ours[name] == key[name] for name in ids])
        yield Row(f"`read`, {how}, no training: accuracy on {PEER_PIECES} random pieces", right, peer_right)
        own = (cost.cpu_seconds - start_up.cpu_seconds) / (PEER_PIECES - 1)
        yield Row(
            "The same: CPU seconds a piece", f"{own:.3f} ({peer / own:.1f}× as fast)", f"{peer:.2f} on one thread"
        )


def peer_as_shipped(files: list[Path], countries: set[str]) -> Row:
    with workers(jobs=1):
        seconds = [routed.cpu_seconds for routed in rapidocr_countries(files, countries, threads=-1)]
    return Row("CPU seconds a piece with the peer's default threads", "", f"{np.mean(seconds):.2f}")


def composed(folder: Path) -> Iterator[Row]:
    """Each fold of writers is read by a model trained on the others' faulty truth, and scored against the key."""
    key = {row["id"]: row for row in read_csv(folder / "key.csv")}
    samples = []
    for row in read_csv(folder / "truth.csv"):
        code = resolve(row["country"]).code
        record = Record(row["id"], fields={"country": code} if code else {}, groups={"writer": row["writer"]})
        samples.append((record, Picture.from_file(folder / row["file"])))
    true = [key[record.id]["country"] for record, _ in samples]
    folds = folds_of([key[record.id]["writer"] for record, _ in samples], SEED).tolist()

    def out_of_fold(features: str, m: M | None = None) -> list[Reading]:
        readings: dict[int, Reading] = {}
        for fold in set(folds):
            model = _trained([s for s, own in zip(samples, folds, strict=True) if own != fold], features, m)
            judged = [at for at, own in enumerate(folds) if own == fold]
            readings |= dict(zip(judged, _read(model, [samples[at] for at in judged]), strict=True))
        return [readings[at] for at in range(len(samples))]

    untrained, trained = _read(MailModel(), samples), out_of_fold("all")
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


def small_protocol() -> Iterator[Row]:
    """1,450 pieces of 119 countries for training, and 500 by other writers for the test."""
    train = [piece.sample() for piece in make_mail(1450, seed=SEED, skew=0.2, faults=False)]
    test = [piece.sample() for piece in make_mail(500, seed=SEED + 1, skew=0.2, faults=False)]
    yield from _protocol("1,450 and 500", train, test)


def large_protocol() -> Iterator[Row]:
    """Of 10,330 pieces, a third of each country's for training, and 2,435 by other writers for the test."""
    samples = [piece.sample() for piece in make_mail(10_330, seed=SEED + 2, faults=False)]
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
        readings = _read(MailModel(), samples)
        accuracy = _accuracy(readings, [record.fields["country"] for record, _ in samples])
        rejected = _share([reading.rejected for reading in readings])
        yield Row(f"Synthetic, {ENVELOPES} {name}, no training: accuracy; rejected", f"{accuracy}; {rejected}")


def _protocol(name: str, train: list[Sample], test: list[Sample]) -> Iterator[Row]:
    # Only the country is known, as with real mail.
    train = [(Record(own.id, fields={"country": own.fields["country"]}, groups=own.groups), p) for own, p in train]
    true = [record.fields["country"] for record, _ in test]
    readings = [_read(_trained(train, features), test) for features in ("preliminary", "twelve", "all")]
    bayes = "; ".join(_accuracy(own, true, "bayes") for own in readings)
    yield Row(f"Synthetic, {name}: Naive Bayes on `preliminary`; `twelve`; `all`", bayes)
    yield Row(f"Synthetic, {name}: the combination", _accuracy(readings[-1], true))


def _trained(samples: list[Sample], features: str, m: M | None = None) -> MailModel:
    train = partial(train_mail, lambda: samples, PIPELINE, features=features)
    return train(m=m) if m else train()


def _read(model: MailModel, samples: list[Sample]) -> list[Reading]:
    return list(model.read_pictures((picture for _, picture in samples), PIPELINE))


def _accuracy(readings: Sequence[Reading], true: Sequence[str], part: str = "") -> str:
    guesses = [reading.stages["mail"][part] if part else reading.country for reading in readings]
    return _share([guess == own for guess, own in zip(guesses, true, strict=True)])


def _share(right: Sequence[bool]) -> str:
    return f"{np.mean(right):.1%}"

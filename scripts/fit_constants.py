"""Fits again the constants that ship in the source, and prints them: `python scripts/fit_constants.py HANDS`.

HANDS is the truth file of the `hands` set. With our own synthetic writing, it is all that they may learn from.
"""

import random
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import click
import numpy as np

from curate.audit.contract import AuditContext
from curate.formats import read_truth
from curate.store import Store
from curate.truth.importing import import_records
from harness.checks.texts.calibration import USUAL, Calibration
from harness.checks.texts.conventions import conventions_of
from harness.checks.texts.entries import entries_of, hands_of, writing_of
from harness.checks.texts.error_model import ErrorKind
from harness.checks.texts.evidence import EVIDENCE, Evidence, Size
from harness.checks.texts.judging import Judgement, judgement_arrays
from harness.checks.texts.reading import Reader
from harness.checks.texts.rounds import PARTS
from harness.learning.calibration import Curve
from harness.learning.ctc import Frames
from harness.learning.folds import folds_of, unit_of
from harness.learning.label_noise import MAX_WRONG_TEXTS, fit_curve
from harness.stages.backbones.printed import PRINTED
from harness.stages.classifier import Features
from harness.stages.classifier.kernel import KernelSums
from harness.stages.classifier.model import numbered
from harness.stages.classifier.suspects import label_noise
from harness.stages.decoding.decoder import Decoder
from harness.stages.heads.feature_store import FeatureStore
from harness.stages.heads.head import shipped_head, untrained_frames
from harness.synth import make_characters

SEED, LINES, CHARACTERS = 0, 1200, 3000
AUDITED, PLANTS = 300, 4
ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


@click.command(help=__doc__)
@click.argument("hands", type=click.Path(exists=True, path_type=Path))
def main(hands: Path) -> None:
    click.echo(f"harness/stages/classifier/learners.py\n    KERNEL_INVERSE_TEMPERATURE = {inverse_temperature():.0f}")
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "hands.db"), create=True) as store:
        import_records(store, random.Random(SEED).sample(list(read_truth(hands).records), LINES))
        curve = tuple(np.round(line_curve(pretrained_frames(store)), 2).tolist())
        click.echo(f"harness/stages/decoding/decoder.py\n    PRETRAINED_LINE_CURVE = {curve}")
        usual = usual_calibration(evidence_of(store))
        click.echo(f"harness/checks/texts/calibration.py\n    USUAL_WEIGHTS = {usual.weights.round(2).tolist()}")
        click.echo(f"    USUAL_ODDS = {usual.odds.round(1).tolist()}")
        click.echo(f"    USUAL_CURVE = {usual.curve.round(2).tolist()}")


def inverse_temperature() -> float:
    """Of a kernel model of synthetic characters, out of fold."""
    samples = list(make_characters(CHARACTERS, ALPHABET, seed=SEED))
    rows = Features().of_pictures((picture for _, picture in samples), len(samples))
    labels, classes = numbered(record.fields["label"] for record, _ in samples)
    sums = KernelSums(rows, classes, folds_of([unit_of(*sample) for sample in samples], SEED), len(labels), SEED)
    return label_noise(sums.held_out_scores(), classes, classes >= 0).inverse_temperature


def pretrained_frames(store: Store) -> list[tuple[Frames, str]]:
    records = list(store.records())
    samples = zip(records, store.pictures(record.image or "" for record in records), strict=True)
    with FeatureStore(PRINTED) as features:
        return [(untrained_frames(PRINTED, features.features(line)), line.text) for line in features.add(samples)]


def line_curve(lines: Sequence[tuple[Frames, str]]) -> Curve:
    found = [Decoder().hypotheses(frames) for frames, _ in lines]
    right = np.array([own.texts[0] == text for own, (_, text) in zip(found, lines, strict=True)])
    return fit_curve(np.array([own.line_evidence for own in found]), right, MAX_WRONG_TEXTS)


def evidence_of(store: Store) -> Evidence:
    """Each line twice: as the print backbone reads it, which never saw it and often fails, and with its head."""
    context = AuditContext(store, store.version(), SEED)
    entries = [entry for entry in entries_of(context) if entry.text][:: LINES // AUDITED]
    conventions, _ = conventions_of(context, [entry.text or "" for entry in entries])
    texts, hands = [conventions(entry.text or "") for entry in entries], hands_of(context, entries)
    writing, head = list(writing_of(context, entries, PRINTED, "line")), shipped_head(PRINTED, "".join(texts))
    assert head
    judged, names = [], []
    for part, heads in product(range(PARTS), [(), (head,)]):
        known = tuple(text for at, text in enumerate(texts) if text and at % PARTS != part)
        reader = Reader(PRINTED, heads, known, conventions, PLANTS, "fr")
        for at in range(part, len(entries), PARTS):
            judged.append(Judgement.from_arrays(judgement_arrays(reader, entries[at].text, writing[at])))
            names.append(f"{hands[at]} {len(heads)}")
    return Evidence.of(judged, names)


def usual_calibration(evidence: Evidence) -> Calibration:
    """From a start that owes nothing to the shipped numbers, with each kind of error held at its usual rate."""
    start = Calibration(np.zeros((len(Size), len(EVIDENCE))), np.full(len(ErrorKind), -7.0), np.zeros(len(USUAL.curve)))
    return start.fitted(evidence, (2.0, 2.0, 1.0, 0.5, 1e4, 1e4))


if __name__ == "__main__":
    main()

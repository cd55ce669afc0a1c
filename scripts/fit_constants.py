"""Fits again the constants that ship in the source, and prints them: `python scripts/fit_constants.py HANDS`.

HANDS is the truth file of the `hands` set. With our own synthetic writing, it is all that they may learn from.
"""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from curate.audit.contract import AuditContext
from curate.formats import read_truth
from curate.store import Store
from curate.truth.importing import import_records
from harness.checks.texts.calibration import Calibration
from harness.checks.texts.candidates import EVIDENCE, Judgement
from harness.checks.texts.entries import conventions_of, entries_of
from harness.checks.texts.error_model import ErrorKind
from harness.checks.texts.fold_models import fold_models_for
from harness.checks.texts.out_of_fold import OutOfFoldScorer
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
from harness.stages.heads.head import untrained_frames
from harness.synth import make_characters

SEED, LINES, CHARACTERS = 0, 1200, 3000
ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


@click.command(help=__doc__)
@click.argument("hands", type=click.Path(exists=True, path_type=Path))
def main(hands: Path) -> None:
    click.echo(f"harness/stages/classifier/learners.py\n    KERNEL_INVERSE_TEMPERATURE = {inverse_temperature():.0f}")
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "hands.db"), create=True) as store:
        import_records(store, random.Random(SEED).sample(list(read_truth(hands).records), LINES))
        curve = tuple(np.round(line_curve(pretrained_frames(store)), 2).tolist())
        click.echo(f"harness/stages/decoding/decoder.py\n    PRETRAINED_LINE_CURVE = {curve}")
        usual = usual_calibration(judgements(store))
        click.echo(f"harness/checks/texts/calibration.py\n    USUAL_WEIGHTS = {usual.weights.round(2).tolist()}")
        click.echo(f"    USUAL_ODDS = {usual.odds.round(1).tolist()}")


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


def judgements(store: Store) -> list[Judgement]:
    context = AuditContext(store, store.version(), SEED)
    entries = [entry for entry in entries_of(context) if entry.text]
    conventions, _ = conventions_of(context, [entry.text or "" for entry in entries])
    return OutOfFoldScorer(context, *fold_models_for(context, entries, conventions)).judged(entries)


def usual_calibration(judged: Sequence[Judgement]) -> Calibration:
    """From a start that owes nothing to the shipped numbers, with each kind of error held at its usual rate."""
    kinds = len(ErrorKind)
    precisions = [2.0] * len(EVIDENCE) + [0.5] * kinds + [1e4] * kinds
    return Calibration(np.zeros(len(EVIDENCE)), np.full(kinds, -7.0)).fitted(judged, precisions)


if __name__ == "__main__":
    main()

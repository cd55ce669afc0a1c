"""Fits the starting head again: `python scripts/fit_starting_head.py HANDS`. It takes half an hour on one core.

HANDS is the truth file of the `hands` set.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression

from curate.core.records import Record
from curate.formats import read_truth
from curate.imaging.decode import encode
from curate.imaging.picture import Picture
from curate.views import random_views
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.protocol import LATIN
from harness.stages.backbones.starting import FILE, mean_frame, save_starting_head
from harness.stages.heads.feature_store import FeatureStore
from harness.stages.heads.fitting import Effort, blank_head, fit_head
from harness.stages.protocols import Sample
from harness.synth.text_lines import text_line

HANDWRITTEN, TYPESET = 6000, 3000
EFFORT = Effort(
    12_000_000,
    max_passes=40,
    hidden=224,
    blocks=5,
    batch_frames=1500,
    rate=2.5e-3,
    decay=0.1,
    input_dropout=0.3,
    dropout=0.15,
)
SCANNING = ("elastic", "stroke", "blur", "background", "noise", "jpeg")
# The editions differ in these, and the image does not.
PLAIN = str.maketrans({"’": "'", "‘": "'", "¬": "-", "⸗": "-", "–": "-", "“": '"', "”": '"', "^": None, "ſ": "s"})
# Their markup stands for strike-outs, gaps and expansions, which are not what the image shows.
MARKUP = frozenset("<>[]{}_|")


def real_lines(truth: Path) -> Iterator[Sample]:
    for record in read_truth(truth).records:
        text = unicodedata.normalize("NFC", record.fields["text"]).translate(PLAIN)
        if set(text) <= set(LATIN) - MARKUP:
            yield replace(record, fields={"text": text}), Picture.from_file(str(record.path))


def synthetic_lines() -> Iterator[Sample]:
    for number in range(HANDWRITTEN + TYPESET):
        pixels, text = text_line(number, printed=number >= HANDWRITTEN)
        if set(text) <= set(LATIN):
            picture = Picture.from_bytes(encode(pixels, compress_level=1))
            (view, *_) = [*random_views(picture, 1, operations=SCANNING), picture]
            yield Record(f"{'printed' if number >= HANDWRITTEN else 'written'} {number}", fields={"text": text}), view


@click.command(help=__doc__)
@click.argument("hands", type=click.Path(exists=True, path_type=Path))
def main(hands: Path) -> None:
    with FeatureStore(PRINTED) as features:
        for variant in (0, 1):
            features.add(real_lines(hands), variant)
        features.add(synthetic_lines())
        lines = [line for line in features.lines if line.learnable]
        start = blank_head(features, lines, EFFORT, np.random.default_rng(0))
        head = fit_head(features, lines, 0, EFFORT, start)
        rows = [mean_frame(features.features(line).values, head.arrays()) for line in lines]
    printed = LogisticRegression(C=0.1, class_weight="balanced", max_iter=500)
    printed.fit(rows, [line.item.startswith("printed ") for line in lines])
    save_starting_head(head.alphabet, head.arrays(), printed.coef_[0], printed.intercept_)
    click.echo(f"Wrote {FILE}.")


if __name__ == "__main__":
    main()

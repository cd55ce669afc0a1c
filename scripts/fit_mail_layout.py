"""Fits the layout's shipped weights again: `python -m scripts.fit_mail_layout HANDS`.

They learn from synthetic pieces alone. HANDS is a folder of images of real handwritten lines, which stand in for some
of the messages and addresses, so that not all script is a font's. NOTICE names those that the shipped weights saw.
"""

import random
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

from curate.imaging.picture import Picture
from curate.parallel import parallel_map
from harness.learning.calibration import Prior
from harness.mail.layout.blocks import WEIGHTS, Networks, find_blocks
from harness.mail.layout.fitting import Example, fit_networks
from harness.mail.layout.writing import find_writing
from harness.mail.parsing.choice import MOST_READ, Choice, Layout
from harness.mail.parsing.wording import DESCRIPTIONS
from harness.mail.routing.layout_training import Case, fit_weights
from harness.synth import Piece
from harness.synth.pieces import plan_mail
from harness.synth.whole import drawn

PIECES, PIECES_READ = 2200, 600
DOCUMENTS, REAL_DESTINATIONS = 0.12, 0.15
LINES_A_PIECE = 14
# In nats of the likeliest block's score.
READ_WITHIN = 7
USUAL_CUES = {"title": 1, "sender": -3, "imprint": -3, "postage": -2, "prose": -1, "place": 1.5, "country": 1.5}


def plans(count: int, seed: int) -> list[Piece]:
    rng = random.Random(seed)
    planned = plan_mail(count, seed=seed, writers=count // 8, whole=True, faults=False)
    return [replace(plan, form="document") if rng.random() < DOCUMENTS else plan for plan in planned]


def example_of(hands: list[Path], plan: Piece) -> tuple[Picture, Example]:
    rng = random.Random(plan.seed + 2)
    first = rng.randrange(len(hands))
    lines = [_on_white(Picture.from_file(path).gray()) for path in hands[first : first + LINES_A_PIECE]]
    piece = drawn(plan, lines, rng.random() < REAL_DESTINATIONS)
    picture = piece.sample()[1]
    return picture, Example.of(piece, find_writing(picture.gray()))


def _on_white(line: np.ndarray) -> np.ndarray:
    ink, paper = np.percentile(line, [1, 40])
    return cv2.LUT(line, ((np.arange(256) - ink) * 270 / max(paper - ink, 20)).clip(0, 255).astype(np.uint8))


def case_of(nets: Networks, piece: tuple[Picture, Example]) -> Case:
    """The likeliest blocks are read, right or not, as they would be in use."""
    picture, plain = piece
    # Real pieces are laid out less predictably than ours, so the layout is given a harder case than the reading.
    example = plain.varied(plain.writing.lines.appearance, np.random.default_rng(int(picture.image[:8], 16)), False)
    blocks = find_blocks(example.writing, nets)
    choice = Choice(picture.gray(), example.writing, blocks, Layout())
    for index, block in enumerate(blocks):
        if choice.lines_read < MOST_READ and (index < 2 or block.score > blocks[0].score - READ_WITHIN):
            choice.read(index)
    return choice.features, np.zeros(len(blocks)), example.right([(block.turns, block.lines) for block in blocks])


def fit_wording(cases: list[Case]) -> np.ndarray:
    """The cues that synthetic pieces seldom show start from what they plainly mean."""
    start = [1, 0, *(USUAL_CUES.get(name, 0) for name in DESCRIPTIONS)]
    return fit_weights(cases, Prior(start, 0.4, -np.inf, np.inf))


def refit(hands: Path) -> dict[str, np.ndarray]:
    made = partial(example_of, sorted(hands.iterdir()))
    pieces = list(parallel_map(made, plans(PIECES, 0), batch=20))
    # The choice is fitted on pieces that its networks have not seen, so that it knows how far to trust them.
    nets = fit_networks([example for _, example in pieces[PIECES_READ:]])
    unseen = [piece for piece in pieces[:PIECES_READ] if piece[1].is_mail and len(piece[1].writing)]
    choice = fit_wording(list(parallel_map(partial(case_of, nets), unseen, batch=20)))
    return fit_networks([example for _, example in pieces]).arrays() | {"choice": choice}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    save_file(refit(Path(sys.argv[1])), WEIGHTS)

"""The fit itself, on a mix of real and synthetic lines."""

from collections.abc import Iterator

import numpy as np
import torch

from harness.learning.backpropagation import Weights
from harness.stages.backbones import network
from harness.stages.fine_tuning.batches import Batch, Strips
from harness.stages.fine_tuning.fitting import Reader, Schedule
from harness.stages.fine_tuning.layers import TorchLayers
from harness.stages.heads.head import DILATIONS
from scripts.pretraining.material import Line
from scripts.pretraining.start import at_random

HIDDEN = 224
# Each source's share of the frames that are seen.
SHARES = {"real": 0.38, "spliced": 0.24, "written": 0.24, "other scripts": 0.07, "printed": 0.07}
Sources = dict[str, list[Line]]


def alphabet_of(sources: Sources) -> str:
    return "".join(sorted({character for lines in sources.values() for line in lines for character in line.text}))


def mixed(sources: Sources, alphabet: str, frames: int, device: torch.device) -> Iterator[Batch]:
    lines = [line for own in sources.values() for line in own]
    strips = Strips([line.strip for line in lines], [line.text for line in lines], alphabet, device)
    shares = [np.full(len(own), SHARES[name] / sum(line.strip.size for line in own)) for name, own in sources.items()]
    return strips.batches(frames, np.random.default_rng(0), np.concatenate(shares))


def fit_reader(start: Weights, alphabet: str, batches: Iterator[Batch], schedule: Schedule) -> Reader:
    """A new head is fitted alone at first, so that its noise does not undo the pretrained blocks."""
    ink = next(batches).ink
    with torch.no_grad():
        features = network.trunk(TorchLayers(start, ink.device), ink).flatten(0, 1).cpu().numpy()
    shapes: dict[str, tuple[int, ...]] = {"in": (features.shape[1], HIDDEN), "out": (HIDDEN, len(alphabet) + 1)}
    shapes |= {f"block {number}": (3 * HIDDEN, HIDDEN) for number in range(len(DILATIONS))}
    head = {name: own / (1 if name == "in" else 3) for name, own in at_random(shapes, np.random.default_rng(0)).items()}
    head |= {"mean": features.mean(0), "scale": 1 / (features.std(0) + 0.05 * np.median(features.std(0)))}
    reader = Reader(start, head, DILATIONS, ink.device)
    reader.fit(batches, Schedule(min(200, schedule.steps), rate=0, head_rate=3e-3))
    reader.fit(batches, schedule)
    return reader

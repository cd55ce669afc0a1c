"""Fine-tuning the handwriting network on a user's lines."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from curate.core.errors import CurateError
from harness.stages.backbones.handwriting import Handwriting
from harness.stages.fine_tuning.batches import Strips
from harness.stages.fine_tuning.fitting import Reader, Schedule, best_device
from harness.stages.heads.feature_store import FeatureStore, Line
from harness.stages.heads.fitting import Effort
from harness.stages.heads.head import Head

# The whole network goes on gaining for this many times the frames that a head does.
LONGER = 6
BATCH_FRAMES, MIN_STEPS = 3000, 40
# Of the head's learning rate.
NETWORK_RATE = 0.25


def fine_tune(feature_store: FeatureStore, lines: Sequence[Line], seed: int, effort: Effort, start: Head) -> Head:
    """Like `fit_head`, but the head that it returns has a backbone of its own. The store must keep strips."""
    assert isinstance(start.backbone, Handwriting)
    device, frames = best_device(), LONGER * effort.frames_for(lines)
    pixels = [feature_store.strip(line).pixels for line in lines]
    strips = Strips(pixels, [line.text for line in lines], start.alphabet, device)
    size = min(BATCH_FRAMES, frames // MIN_STEPS)
    rates = NETWORK_RATE * effort.rate, effort.rate
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        reader = Reader(start.backbone.weights, start.arrays(), start.dilations, device)
        schedule = Schedule(frames // size, *rates, effort.decay / 2, effort.input_dropout, effort.dropout)
        reader.fit(strips.batches(size, np.random.default_rng(seed)), schedule)
    network, head = reader.arrays()
    if not all(abs(own).max() < np.finfo(np.float16).max for own in (network | head).values()):
        raise CurateError("Fine-tuning diverged on these lines. Try another seed, or train without it.")
    return replace(
        start, backbone=Handwriting.with_weights(network), weights={name: head[name] for name in start.weights}
    )

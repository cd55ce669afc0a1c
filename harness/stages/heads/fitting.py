"""Fitting a head under the CTC loss, with little weight on lines whose text seems to be wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from curate.core import progress
from curate.parallel import one_thread
from harness.learning.backpropagation import AdamW
from harness.learning.calibration import log_softmax
from harness.learning.ctc import encode
from harness.learning.ctc_loss import ctc_loss, trust_in
from harness.stages.heads.feature_store import FeatureStore, Line
from harness.stages.heads.head import DILATIONS, Head, Pass, shipped_head

GAP = max(DILATIONS)
# A short fit takes smaller batches rather than fewer steps than this.
MIN_STEPS = 300
MIN_FRAMES = 60_000


@dataclass(frozen=True)
class Effort:
    """How large a head to fit, and for how long. The cost follows the frames seen and the square of `hidden`."""

    frames: int = 1_800_000
    """Frames to learn from in all, counting repeats. A character takes two or three."""
    max_passes: float = 25
    """A small set is done sooner: each line is seen about this often, its views included."""
    distinct_frames: int = 500_000
    """Training distorts the lines itself until they and their views have about this many frames."""
    max_variants: int = 5
    hidden: int = 160
    blocks: int = 3
    """These two size a new head, for a backbone that comes with none."""
    batch_frames: int = 800
    rate: float = 2e-3
    decay: float = 0.2
    input_dropout: float = 0.4
    dropout: float = 0.25
    hiding: float = 0.03
    """The share of frames that are hidden whole, to be guessed from their neighbours."""

    def frames_for(self, lines: Sequence[Line]) -> int:
        originals = sum(line.frames for line in lines if not line.is_view) or sum(line.frames for line in lines)
        return int(min(self.frames, max(MIN_FRAMES, self.max_passes * originals)))


EFFORTS = {
    "quick": Effort(frames=200_000, max_passes=8, distinct_frames=0),
    "normal": Effort(),
    "thorough": Effort(frames=6_000_000, max_passes=60, distinct_frames=1_000_000, max_variants=10),
}


def fit_head(
    feature_store: FeatureStore,
    lines: Sequence[Line],
    seed: int = 0,
    effort: Effort | None = None,
    start: Head | None = None,
) -> Head:
    """A head fitted to some of a feature store's lines, of which at least one must be `learnable`.

    With `start`, fitting goes on from that head, whose alphabet must cover the lines.
    """
    effort = effort or Effort()
    lines = [line for line in lines if line.learnable]
    random = np.random.default_rng(seed)
    if start is None:
        start = new_head(feature_store, lines, effort, random)
    head = replace(start, weights={name: array.copy() for name, array in start.weights.items()})
    optimizer = AdamW(head.weights, effort.rate, effort.decay)
    dropout = _Dropout(effort, head, max(line.frames for line in lines), random)
    total, done = effort.frames_for(lines), 0
    batch_frames = min(effort.batch_frames, max(100, total // MIN_STEPS))
    typical = np.inf
    with one_thread(), progress.step("Fitting the head", total) as advance:
        for batch in _batches(lines, batch_frames, random):
            lengths = np.array([line.frames for line in batch])
            starts = np.cumsum(lengths + GAP) - lengths - GAP
            features = np.zeros((starts[-1] + lengths[-1], head.backbone.width), np.float32)
            real = np.zeros((len(features), 1), np.float32)
            for line, first in zip(batch, starts, strict=True):
                features[first : first + line.frames] = feature_store.features(line).values
                real[first : first + line.frames] = 1
            masks, shown = dropout.draw(len(features))
            run = Pass(head, features, real, masks)
            probabilities = np.exp(log_softmax(run.correction + shown * head.prior(features, head.alphabet)))
            labels = [encode(line.text, head.alphabet) for line in batch]
            losses, expected = ctc_loss(probabilities, starts, lengths, labels)

            losses /= [len(line.text) + 2 for line in batch]
            middle = float(np.median(losses))
            typical = middle if np.isinf(typical) else 0.9 * typical + 0.1 * middle
            trust = trust_in(losses, typical)
            weights = real * np.repeat(trust, lengths + GAP)[: len(real), None].astype(np.float32)
            optimizer.step(run.gradients((probabilities - expected) * weights / batch_frames), done / total)
            advance(min(int(lengths.sum()), total - done))
            done += int(lengths.sum())
            if done >= total:
                break
    return head


def alphabet_of(lines: Sequence[Line]) -> str:
    return "".join(sorted({character for line in lines for character in line.text}))


def new_head(feature_store: FeatureStore, lines: Sequence[Line], effort: Effort, random: np.random.Generator) -> Head:
    """The head that comes with the backbone, if there is one, ready for these lines' characters."""
    return shipped_head(feature_store.backbone, alphabet_of(lines)) or blank_head(feature_store, lines, effort, random)


def blank_head(feature_store: FeatureStore, lines: Sequence[Line], effort: Effort, random: np.random.Generator) -> Head:
    sample = [feature_store.features(lines[index]).values for index in random.permutation(len(lines))[:200]]
    sizes = effort.hidden, effort.blocks
    return Head.new(feature_store.backbone, alphabet_of(lines), np.concatenate(sample), *sizes, random)


def _batches(lines: Sequence[Line], frames: int, random: np.random.Generator) -> Iterator[list[Line]]:
    """Shuffled batches without end."""
    while True:
        batch: list[Line] = []
        size = 0
        for index in random.permutation(len(lines)):
            batch.append(lines[index])
            size += lines[index].frames
            if size >= frames:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


class _Dropout:
    """Masks cut at random from one long draw, since drawing afresh would cost as much as the network."""

    def __init__(self, effort: Effort, head: Head, longest: int, random: np.random.Generator) -> None:
        self._random, self._hiding = random, effort.hiding
        size = 2 * (2 * effort.batch_frames + longest) * head.backbone.width
        inputs, inner = (
            (random.random(size, np.float32) >= share) / np.float32(1 - share)
            for share in (effort.input_dropout, effort.dropout)
        )
        self._draws = [(inputs, head.backbone.width), *[(inner, len(head.weights["out"]))] * (len(head.dilations) + 1)]

    def draw(self, rows: int) -> tuple[list[np.ndarray], np.ndarray]:
        """The masks for a pass, and a column that is 0 for each hidden frame."""
        masks = []
        for draw, width in self._draws:
            first = self._random.integers(len(draw) - rows * width)
            masks.append(draw[first : first + rows * width].reshape(rows, width))
        shown = (self._random.random((rows, 1)) >= self._hiding).astype(np.float32)
        return [masks[0] * shown, *masks[1:]], shown

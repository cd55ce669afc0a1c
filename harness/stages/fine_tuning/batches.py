"""Strips held on the training device, and dealt out in distorted batches of like width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from harness.learning.ctc import encode, frames_needed
from harness.stages.backbones.line_normalization import FRAME_WIDTH, HEIGHT
from harness.stages.fine_tuning.distortions import distorted

# A GPU plans its convolutions anew for each shape, so batches come in few widths.
WIDTHS = np.array([12, 18, 26, 36, 48, 64, 84, 110, 150, 210, 320, 540, 1100])
STRETCH = 0.22


@dataclass(frozen=True)
class Batch:
    ink: Tensor
    """Lines × rows × columns × 1."""
    frames: np.ndarray
    labels: Tensor
    lengths: np.ndarray


class Strips:
    def __init__(self, strips: Sequence[np.ndarray], texts: Sequence[str], alphabet: str, device: torch.device) -> None:
        self.device = device
        self._widths = np.array([strip.shape[1] for strip in strips])
        self._starts = np.cumsum(self._widths) - self._widths
        self._columns = torch.from_numpy(np.hstack(strips)).to(device).T.contiguous()
        self._labels = [encode(text, alphabet) for text in texts]
        self._least = np.array([frames_needed(labels) + 1 for labels in self._labels])

    @property
    def frames(self) -> np.ndarray:
        return self._widths // FRAME_WIDTH

    def batches(self, size: int, random: np.random.Generator, shares: np.ndarray | None = None) -> Iterator[Batch]:
        """Of about `size` frames, without end. `shares` says how often each line is drawn."""
        count, waiting = len(self._widths), [list[tuple[int, int]]() for _ in WIDTHS]
        while True:
            lines = (
                random.permutation(count) if shares is None else random.choice(count, count, p=shares / shares.sum())
            )
            stretched = self.frames[lines] * np.exp(random.uniform(-STRETCH, STRETCH, count))
            frames = np.maximum(stretched.round(), self._least[lines]).clip(4, WIDTHS[-1]).astype(int)
            for line, own, bucket in zip(lines, frames, WIDTHS.searchsorted(frames), strict=True):
                waiting[bucket].append((line, own))
                if len(waiting[bucket]) * WIDTHS[bucket] >= size:
                    chosen, lengths = np.array(waiting[bucket]).T
                    yield self._batch(chosen, lengths, WIDTHS[bucket])
                    waiting[bucket].clear()

    def _batch(self, lines: np.ndarray, frames: np.ndarray, width: int) -> Batch:
        lengths = np.array([len(self._labels[line]) for line in lines])
        labels = np.zeros((len(lines), max(1, lengths.max())), int)
        for row, line in zip(labels, lines, strict=True):
            row[: len(self._labels[line])] = self._labels[line]
        starts, widths, targets, sent = (
            torch.from_numpy(own).to(self.device, non_blocking=True)
            for own in (self._starts[lines], self._widths[lines], frames * FRAME_WIDTH, labels)
        )
        across = torch.arange(int(self._widths[lines].max()), device=self.device)
        pixels = self._columns[(starts[:, None] + across).clamp(max=len(self._columns) - 1)]
        ink = ((1 - pixels / 255) * (across < widths[:, None])[..., None]).transpose(1, 2)[:, None]
        inside = torch.arange(width * FRAME_WIDTH, device=self.device) < targets[:, None]
        ink = distorted(ink, widths / targets, (HEIGHT, width * FRAME_WIDTH)) * inside[:, None, None]
        return Batch(ink.permute(0, 2, 3, 1), frames, sent, lengths)

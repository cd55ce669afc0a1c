"""Fitting the handwriting network and its head together, under the CTC loss."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain

import torch
from torch import Tensor
from torch.nn import functional

from curate.core import progress
from harness.learning.backpropagation import Weights
from harness.learning.ctc_loss import trust_in
from harness.stages.backbones import network
from harness.stages.fine_tuning.batches import Batch
from harness.stages.fine_tuning.layers import TorchLayers, affine

WARM_UP = 0.04
# Batches of short lines and of long ones differ in their moments, so this last share of the steps uses fixed ones,
# as reading will.
FIXED_MOMENTS = 0.2


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 1e-3
    head_rate: float = 1e-3
    decay: float = 0.05
    input_dropout: float = 0.3
    dropout: float = 0.15


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def half_precision(device: torch.device) -> AbstractContextManager[object]:
    """Where the processor does it natively, which is over twice as quick. Emulated, it would be slower."""
    is_native = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


class Reader:
    """The network under a head. `head` is as `Head.arrays` gives it, and `dilations` are its blocks'."""

    def __init__(self, weights: Weights, head: Weights, dilations: Iterable[int], device: torch.device) -> None:
        self.layers = TorchLayers(weights, device)
        self.head = {name: torch.tensor(own, dtype=torch.float32, device=device) for name, own in head.items()}
        self._mean, self._scale = self.head.pop("mean"), self.head.pop("scale")
        self._dilations = list(dilations)
        for parameter in self.head.values():
            parameter.requires_grad_()

    def log_probs(self, ink: Tensor, input_dropout: float = 0.0, dropout: float = 0.0) -> Tensor:
        """Lines × frames × classes."""
        with half_precision(ink.device):
            features = (network.trunk(self.layers, ink) - self._mean) * self._scale
            hidden = affine(self.head, "in", functional.dropout(features, input_dropout)).relu()
            for number, dilation in enumerate(self._dilations):
                padded = functional.pad(hidden, (0, 0, dilation, dilation))
                windows = torch.cat([padded[:, : -2 * dilation], hidden, padded[:, 2 * dilation :]], 2)
                hidden = hidden + functional.dropout(affine(self.head, f"block {number}", windows).relu(), dropout)
            return affine(self.head, "out", functional.dropout(hidden, dropout)).float().log_softmax(2)

    def fit(self, batches: Iterator[Batch], schedule: Schedule) -> None:
        typical: Tensor | None = None

        def loss(batch: Batch, done: float) -> Tensor:
            nonlocal typical
            self.layers.training = done < 1 - FIXED_MOMENTS
            log_probs = self.log_probs(batch.ink, schedule.input_dropout, schedule.dropout).transpose(0, 1)
            sizes = batch.frames.tolist(), batch.lengths.tolist()
            losses = functional.ctc_loss(log_probs, batch.labels, *sizes, reduction="none", zero_infinity=True)
            each = losses.detach() / ((batch.labels > 0).sum(1) + 2)
            typical = each.median() if typical is None else typical.lerp(each.median(), 0.1)
            return (losses * trust_in(each, typical)).sum() / batch.frames.sum()

        rates = [(self.layers.parameters, schedule.rate), (self.head, schedule.head_rate)]
        minimize(loss, batches, rates, schedule)

    def arrays(self) -> tuple[Weights, Weights]:
        """The network's weights and the head's."""
        head = self.head | {"mean": self._mean, "scale": self._scale}
        return self.layers.folded(), {name: own.detach().cpu().numpy() for name, own in head.items()}


def minimize(
    loss: Callable[[Batch, float], Tensor],
    batches: Iterator[Batch],
    rates: list[tuple[dict[str, Tensor], float]],
    schedule: Schedule,
) -> None:
    """By AdamW, with rates that warm up and then fall along a cosine. `loss` is told the share of steps done."""
    groups = [
        {"params": [own for own in named.values() if (own.ndim > 1) == decays], "lr": rate, "weight_decay": decay}
        for named, rate in rates
        for decays, decay in ((True, schedule.decay), (False, 0.0))
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    parameters = list(chain.from_iterable(named.values() for named, _ in rates))
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _share_of_rate((step + 1) / schedule.steps))
    for step in progress.track(range(schedule.steps), "Fitting the network"):
        loss(next(batches), step / schedule.steps).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        scheduler.step()


def _share_of_rate(done: float) -> float:
    return min(1.0, done / WARM_UP) * (1 + math.cos(math.pi * done)) / 2

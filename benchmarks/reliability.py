"""A reliability plot: findings' scores against how often they are real."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

BANDS = (0, 0.02, 0.15, 0.5, 0.85, 0.97, 1)
# Where each band's count stands, since the two ends are crowded.
LABELS = (((0, -12), "center"), *[((6, -4), "left")] * 3, ((-6, -2), "right"), ((0, 9), "center"))
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
COLUMNS = 3


def plot(scored: Mapping[str, tuple[np.ndarray, np.ndarray]], path: Path) -> None:
    """`scored` has each set's scores, and whether each is a fault in its key."""
    from matplotlib.figure import Figure
    from scipy.stats import binomtest

    rows = -(-len(scored) // COLUMNS)
    figure = Figure(figsize=(3.4 * COLUMNS, 3.6 * rows + 0.3), layout="constrained")
    panels = figure.subplots(rows, COLUMNS, sharey=True, squeeze=False)
    for axes in panels.flat[len(scored) :]:
        axes.set_visible(False)
    for axes, colour, (name, (scores, real)) in zip(panels.flat, COLOURS, scored.items(), strict=False):
        axes.plot([0, 1], [0, 1], color="0.7", linewidth=1, linestyle="--")
        for (low, high), (offset, side) in zip(pairwise(BANDS), LABELS, strict=True):
            if count := int((band := (low <= scores) & ((scores < high) | (high == 1))).sum()):
                x, y = scores[band].mean(), real[band].mean()
                interval = binomtest(int(real[band].sum()), count).proportion_ci(0.9, "wilson")
                axes.plot([x, x], interval, color=colour, linewidth=1.2)
                axes.plot(x, y, "o", color=colour, markersize=5)
                axes.annotate(f"{count:,}", (x, y), offset, textcoords="offset points", ha=side, fontsize=8)
        axes.set(title=name, xlabel="score", xlim=(-0.07, 1.06), ylim=(-0.08, 1.1))
        axes.spines[["top", "right"]].set_visible(False)
    for axes in panels[:, 0]:
        axes.set_ylabel("share that the key calls wrong")
    figure.supxlabel("Each point is a band of scores, with its number of values and a 90% interval.", fontsize=9)
    figure.savefig(path, dpi=110)

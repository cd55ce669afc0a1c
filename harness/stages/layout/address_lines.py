"""The detector and segmenter for an address block, which need no network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curate.core.records import Region
from curate.imaging.ink import analyse
from curate.imaging.lines import cut_clean, line_outlines
from harness.stages.protocols import Crop


@dataclass(frozen=True)
class AddressLines:
    """A detector and a segmenter. Its crops are free of specks, rules and the neighbouring lines' strokes."""

    def detect(self, image: np.ndarray) -> list[Region]:
        return [Region(f"l{n}", "line", outline) for n, outline in enumerate(line_outlines(analyse(image)), 1)]

    def segment(self, image: np.ndarray, regions: Sequence[Region]) -> list[Crop]:
        ink = analyse(image)
        return [Crop(region, cut_clean(ink, *region.outline)) for region in regions]

"""PP-OCRv6's features with an earlier layer's beside them, which still tells strokes and their heights apart.

The later layers keep only what the scripts that they know need, so a head learns another script better with these.
"""

from dataclasses import dataclass

import numpy as np

from harness.stages.backbones import graphs
from harness.stages.backbones.line_normalization import Strip
from harness.stages.backbones.printed import Printed
from harness.stages.backbones.protocol import Features

BANDS, CHANNELS = 3, 192


@dataclass(frozen=True)
class Strokes(Printed):
    version = 5
    width = Printed.width + BANDS * CHANNELS
    head = None

    def features(self, strip: Strip) -> Features:
        top, pooled, early = graphs.run(graphs.recognizer(), strip.pixels)
        bands = early[0].reshape(CHANNELS, BANDS, 2, -1, 2).mean((2, 4)).reshape(BANDS * CHANNELS, -1)
        values = np.concatenate([top[0, :, 0], pooled[0, :, 0], bands]).T
        return Features(values.astype(np.float16, order="C"), strip.extent)


STROKES = Strokes()

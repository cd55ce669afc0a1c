"""Working out whether an image is a character, a line, an address or a page."""

import numpy as np

from harness.stages.crops import frames_of
from harness.stages.neural import TextDetector
from harness.stages.neural.ink import survey
from harness.stages.order import LineOrder
from harness.stages.protocols import InputKind

# An envelope, with both its addresses and its stamp, stays under these.
ADDRESS_MARKS, ADDRESS_LINES, ADDRESS_LINE_ASPECT = 300, 14, 18


def guess_kind(image: np.ndarray) -> InputKind:
    ink = survey(image)
    height, width = ink.small.shape
    if len(ink.marks) > ADDRESS_MARKS:
        return "page"
    if not len(ink.marks):
        return "line" if height <= 128 else "page"
    across, down = (ink.marks[:, :2] + ink.marks[:, 2:4]).max(0) - ink.marks[:, :2].min(0)
    if len(ink.marks) <= 3 and across < 1.4 * down and max(height, width) < 5 * down and down < 2 * ink.letter_height:
        return "character"

    # Counting lines takes fewer pixels than outlining them.
    regions = TextDetector(letter_height=10).detect(image)
    frames = frames_of(region.polygon for region in regions) * ink.scale
    lengths, heights = (np.hypot(*(frames[:, corner] - frames[:, 0]).T) for corner in (1, 3))
    # A crop of one line often shows the edges of its neighbours.
    inside = abs(frames[:, :, 1].mean(1) - height / 2) < height / 2 - 0.3 * heights
    real = np.flatnonzero(inside & (heights > 0.45 * np.median(heights))) if regions else np.arange(0)
    lines = len(LineOrder().order([regions[index] for index in real]))
    level = lengths.sum() > heights.sum()
    if lines <= 1 and (level or not regions):
        return "line" if height < max(8 * ink.letter_height, width / 3) else "page"
    upright_sheet = level and height > 1.2 * width and height > 25 * ink.letter_height
    long_lines = (lengths > ADDRESS_LINE_ASPECT * heights).sum() > 1
    return "page" if lines > ADDRESS_LINES or long_lines or upright_sheet else "address"

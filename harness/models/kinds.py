"""Working out whether an image is a character, a line, an address or a page."""

import numpy as np

from curate.imaging.ink import analyse, survey
from curate.imaging.lines import line_outlines
from harness.mail.layout.blocks import find_blocks, networks, of_image
from harness.mail.layout.plain import plain_turns
from harness.mail.layout.writing import find_writing
from harness.stages.crops import frames_of
from harness.stages.layout import TextDetector
from harness.stages.order import LineOrder
from harness.stages.protocols import InputKind

# In pixels, and as a ratio: a narrower or a longer image is no whole piece of mail.
PIECE_SIDE, PIECE_ASPECT = 200, 3.3
# Upright paper with more lines is a receipt or a letter, even if it has an address on it.
UPRIGHT_LINES = 20
# Log odds of being mail.
SURELY_MAIL, SURELY_NOT, LANDSCAPE = 1.5, -2.5, 2.0
# An address block stays under these.
ADDRESS_MARKS, ADDRESS_LINES, ADDRESS_LINE_ASPECT = 300, 14, 18
# A few short lines that fill their image are an address block, and no network is needed to see it.
BLOCK_LINES, BLOCK_HEIGHT, BLOCK_PIXELS = range(3, 9), 25, 1_500_000


def guess_kind(image: np.ndarray) -> InputKind:
    return possible_kinds(image)[0]


def possible_kinds(image: np.ndarray) -> tuple[InputKind, ...]:
    """One kind, or two where only reading can tell an address from a few lines of a page. The likelier comes first."""
    short, long = sorted(image.shape)
    if short < PIECE_SIDE or long > PIECE_ASPECT * short or plain_turns(image) or len(find_writing(image)) < 2:
        return (_by_ink(image),)
    writing = find_writing(image)
    blocks = find_blocks(writing, networks())
    odds = float(networks().kind(of_image(writing, blocks)))
    width, height = writing.upright(blocks[0].turns)[1]
    if height > width and len(writing) > UPRIGHT_LINES:
        return ("page",)
    # Few pages lie on their side, and an address alone looks like any few lines.
    odds += LANDSCAPE * (width > 1.2 * height)
    if odds > SURELY_MAIL and (width > 1.2 * height or len(writing) > len(blocks[0].lines) + 2):
        return ("address",)
    return ("address", "page") if odds > 0 else ("page", "address") if odds > SURELY_NOT else ("page",)


def _by_ink(image: np.ndarray) -> InputKind:
    if _is_plain_block(image):
        return "address"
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
    lengths, heights = _sides(frames)
    inside = _clear_of_edges(frames, height)
    real = np.flatnonzero(inside & (heights > 0.45 * np.median(heights))) if regions else np.arange(0)
    lines = len(LineOrder().order([regions[index] for index in real]))
    level = lengths.sum() > heights.sum()
    if lines <= 1 and (level or not regions):
        return "line" if height < max(8 * ink.letter_height, width / 3) else "page"
    upright_sheet = level and height > 1.2 * width and height > 25 * ink.letter_height
    return "page" if lines > ADDRESS_LINES or _is_prose(frames) or upright_sheet else "address"


def _is_plain_block(image: np.ndarray) -> bool:
    if image.size > BLOCK_PIXELS or len(image) > 1.2 * image.shape[1]:
        return False
    ink = analyse(image)
    if not 3 * ink.height < len(ink.gray) < BLOCK_HEIGHT * ink.height or len(ink.components[1]) > ADDRESS_MARKS:
        return False
    frames = frames_of(line_outlines(ink)) * ink.scale
    lengths, heights = _sides(frames)
    whole = _clear_of_edges(frames, len(ink.gray)) & (lengths > 2 * heights) & (lengths > 3 * ink.height)
    return whole.sum() in BLOCK_LINES and not _is_prose(frames)


def _sides(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.hypot(*(frames[:, 1] - frames[:, 0]).T), np.hypot(*(frames[:, 3] - frames[:, 0]).T)


def _clear_of_edges(frames: np.ndarray, height: int) -> np.ndarray:
    """A crop of one line often shows the edges of its neighbours."""
    return abs(frames[:, :, 1].mean(1) - height / 2) < height / 2 - 0.3 * _sides(frames)[1]


def _is_prose(frames: np.ndarray) -> bool:
    lengths, heights = _sides(frames)
    return (lengths > ADDRESS_LINE_ASPECT * heights).sum() > 1

"""What happens to a piece after it is written: underlines, postmarks, dirt, the envelope and the scanner."""

import cv2
import numpy as np

from curate.core.geometry import bounds
from curate.core.records import Box
from harness.synth.writing import Written, moved

MARKS = ("underline", "postmark", "specks")
STRAY_TEXTS = ("POST", "POSTES", "CORREOS", "PRIORITY", "45", "1.20", "90c")


def add_mark(pixels: np.ndarray, mark: str, over: Box, rng: np.random.Generator) -> None:
    """Draw one of `MARKS` in place, on or around a box."""
    left, top, right, bottom = over
    height = bottom - top
    if mark == "underline":
        xs = np.linspace(left - rng.uniform(0, 8), right + rng.uniform(0, 15), 8)
        ys = bottom + rng.uniform(-0.15, 0.1) * height + np.cumsum(rng.normal(0, 0.6, len(xs)))
        _curve(pixels, xs, ys, int(rng.integers(1, 3)))
    elif mark == "postmark":
        start, step = rng.uniform(left - height, (left + right) / 2), height * rng.uniform(0.35, 0.55)
        middle = top + height * rng.uniform(0, 0.7)
        if rng.random() < 0.5:
            _ring(pixels, (right + height * rng.uniform(-0.5, 0.8), middle), height * rng.uniform(1.1, 1.6), rng)
        else:
            _waves(pixels, start, pixels.shape[1], middle, step, rng)
    else:
        for x, y in rng.uniform(0, pixels.shape[::-1], (int(pixels.size * rng.uniform(4e-4, 1.2e-3)), 2)):
            axes = int(rng.integers(0, 3)), int(rng.integers(0, 2))
            cv2.ellipse(pixels, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, (0,), -1)


def scanned(pixels: np.ndarray, threshold: float = 128) -> np.ndarray:
    """Black and white, as a sorting machine's camera gives it."""
    return np.where(pixels < threshold, np.uint8(0), np.uint8(255))


def rescanned(written: Written, rng: np.random.Generator) -> Written:
    """The same paper through the scanner again: a little turned, moved, resized, and darker or lighter."""
    pixels, regions = written
    height, width = pixels.shape
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-2, 2), rng.uniform(0.9, 1.1))
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ turn[:, :2].T
    turn[:, 2] = rng.uniform(0, 12, 2) - corners.min(axis=0)
    size = (corners.max(axis=0) + turn[:, 2] + rng.uniform(0, 12, 2)).astype(int).tolist()
    again = cv2.GaussianBlur(cv2.warpAffine(pixels, turn, size, borderValue=255), (0, 0), 0.6)
    return scanned(again + rng.normal(0, 8, again.shape), rng.uniform(125, 165)), moved(regions, turn)


def on_envelope(destination: Written, sender: np.ndarray | None, turns: int, rng: np.random.Generator) -> Written:
    """An envelope with a cancelled stamp and perhaps a return address, turned clockwise by quarter turns.

    The regions are the destination's. Each starts at the corner that is top left to its reader.
    """
    block, regions = destination
    sender_height, sender_width = (0, 0) if sender is None else sender.shape
    stamp_width, stamp_height = int(rng.uniform(95, 140)), int(rng.uniform(115, 160))
    band = max(sender_height + 30, stamp_height + 60)
    width = int(max(block.shape[1] * rng.uniform(1.5, 1.9), sender_width + stamp_width + 400, 1000))
    height = int(max(width * rng.uniform(0.5, 0.7), band + block.shape[0] + 80))
    paper = np.full((height, width), 255, np.uint8)
    x = int((width - block.shape[1]) * rng.uniform(0.4, 0.85))
    y = int(band + (height - band - block.shape[0]) * rng.uniform(0.15, 0.7))
    paper[y : y + block.shape[0], x : x + block.shape[1]] = block
    if sender is not None:
        left, top = rng.integers(10, 30, 2)
        paper[top : top + sender_height, left : left + sender_width] = sender
    left, top = width - stamp_width - int(rng.integers(20, 50)), int(rng.integers(20, 45))
    paper[top : top + stamp_height, left : left + stamp_width] = _stamp(stamp_width, stamp_height, rng)
    _ring(paper, (left - rng.uniform(60, 120), top + stamp_height * 0.5), rng.uniform(45, 60), rng)
    _waves(paper, left - 50, width, top + stamp_height * rng.uniform(0.3, 0.6), rng.uniform(13, 20), rng)

    regions = moved(regions, np.array([[1, 0, x], [0, 1, y]]))
    for _ in range(turns):
        regions = moved(regions, np.array([[0, -1, paper.shape[0]], [1, 0, 0]]))
        paper = np.rot90(paper, -1)
    return np.ascontiguousarray(paper), regions


def line_box(written: Written, line: int) -> Box:
    return bounds([region for region in written[1] if region.kind == "line"][line].polygon)


def _stamp(width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    picture = cv2.resize(rng.uniform(0, 255, (9, 7)), (width, height), interpolation=cv2.INTER_CUBIC)
    stamp = scanned(picture + rng.normal(0, 25, picture.shape), rng.uniform(100, 170))
    stamp[-34:] = 255
    cv2.putText(stamp, rng.choice(STRAY_TEXTS), (12, height - 14), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0,), 2)
    cv2.rectangle(stamp, (0, 0), (width - 1, height - 1), (0,), 10)
    holes = [(x, y) for x in range(0, width, 10) for y in (0, height - 1)]
    for hole in holes + [(x, y) for y in range(0, height, 10) for x in (0, width - 1)]:
        cv2.circle(stamp, hole, 3, (255,), -1)
    return stamp


def _ring(pixels: np.ndarray, centre: tuple[float, float], radius: float, rng: np.random.Generator) -> None:
    x, y = map(int, centre)
    cv2.circle(pixels, (x, y), int(radius), (0,), 2)
    date = f"{rng.integers(1, 29)}.{rng.integers(1, 13)}.{rng.integers(10, 30)}"
    cv2.putText(pixels, date, (int(x - 0.65 * radius), y + 4), cv2.FONT_HERSHEY_SIMPLEX, radius / 110, (0,), 1)


def _waves(pixels: np.ndarray, left: float, right: float, middle: float, step: float, rng: np.random.Generator) -> None:
    xs = np.arange(left, right + 4, 4)
    wave = rng.uniform(3, 7) * np.sin(xs / rng.uniform(12, 25) + rng.uniform(0, 6))
    for line in range(-1, int(rng.integers(2, 4))):
        _curve(pixels, xs, middle + line * step + wave, 1)


def _curve(pixels: np.ndarray, xs: np.ndarray, ys: np.ndarray, thickness: int) -> None:
    cv2.polylines(pixels, [np.column_stack([xs, ys]).astype(np.int32)], False, (0,), thickness, cv2.LINE_AA)

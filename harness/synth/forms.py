"""Where things stand on postcards, envelopes and sheets. The ranges are wide, so that no one look is learnt."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from curate.core.geometry import bounds
from curate.core.records import DESTINATION, Box
from harness.synth import clutter, phrases
from harness.synth.addresses import make_address
from harness.synth.canvas import BLACK, PENS, Canvas
from harness.synth.phrases import phrase
from harness.synth.writers import Writer
from harness.synth.writing import Written, moved


@dataclass(frozen=True)
class Content:
    lines: tuple[str, ...]
    """The destination's. Empty on a piece that was never addressed."""
    writer: Writer
    origin: str
    blanked: bool = False
    """Whether there is a gap below the addressee, where the street was painted out."""
    real: bool = False
    """Whether real lines of handwriting stand in for the destination's, which then says nothing."""


def draw(form: str, content: Content, seed: int, real_lines: Sequence[np.ndarray] = ()) -> Canvas:
    fill, aspects = FORMS[form]
    rng = random.Random(seed + 1)
    unit, aspect = rng.uniform(800, 1050), rng.uniform(*aspects) if rng.random() < 0.92 else rng.uniform(0.7, 2.8)
    canvas = Canvas(round(unit * aspect**0.5), round(unit / aspect**0.5), seed, content.origin, real_lines)
    fill(canvas, content)
    return canvas


def _postcard(canvas: Canvas, content: Content, old: bool = False) -> None:
    rng, pen = canvas.rng, canvas.rng.choice(PENS)
    if canvas.chance(0.05 if old else 0.2):
        clutter.background(canvas)
    middle = canvas.between(0.42, 0.62)
    if canvas.chance(0.75):
        canvas.rule((middle, canvas.between(0.05, 0.3)), (middle, canvas.between(0.8, 0.97)))
    area = middle + canvas.between(-0.04, 0.04), canvas.between(0.22, 0.42), 0.995, canvas.between(0.85, 0.99)
    if canvas.chance(0.06):
        area, middle = (0.25, 0.3, 0.9, 0.95), 0.3
    size = canvas.between(0.035, 0.08) if old else canvas.between(0.022, 0.055)
    _destination(canvas, content, area, size, pen, typed=0.02 if old else 0.1, ruled=0.15 if old else 0.55)
    clutter.postage(canvas)
    if canvas.chance(0.9 if old else 0.15):
        _type(canvas, phrases.HEADINGS, "heading", (0.25, 0.03, 0.75, 0.2), canvas.between(0.03, 0.06))
        _type(canvas, phrases.INSTRUCTIONS, "heading", (middle, 0.17, 0.9, 0.33), canvas.between(0.011, 0.02))
    if canvas.chance(0.4 if old else 0.8):
        corner = rng.choice([(0.02, 0.02, middle, 0.25)] * 2 + [(0.02, 0.75, middle + 0.1, 0.98)])
        _type(canvas, phrases.CAPTIONS, "caption", corner, 0.011 * 3 ** rng.random() ** 2, rng.randint(1, 5))
    for _ in range(rng.randint(0, 3)):
        size = 0.008 * 3 ** rng.random() ** 2
        if canvas.chance(0.35):
            x = rng.choice([middle - 0.02, middle - 0.02, 0.01, 0.94])
            _type(canvas, phrases.IMPRINTS, "imprint", (x, 0.1, x + 0.05, 0.95), size, rng.randint(1, 2), 90)
        else:
            _type(canvas, phrases.IMPRINTS, "imprint", (0.02, 0.82, 0.98, 0.99), size, rng.choice([1, 1, 2, 3, 4]))
    if not old:
        _extras(canvas, content, pen, middle)
    if canvas.chance(0.92):
        _message(canvas, content, (0.02, canvas.between(0.03, 0.3), middle, canvas.between(0.8, 0.99)), pen)
    _notes(canvas, content, pen)


def _extras(canvas: Canvas, content: Content, pen: tuple[int, int, int], middle: float) -> None:
    if canvas.chance(0.3):
        clutter.bar_code(canvas, (0.02, 0.8, 0.98, 0.98), postal=False)
    if canvas.chance(0.4):
        clutter.bar_code(canvas, (0.25, 0.86, 0.99, 0.99), postal=True)
    if canvas.chance(0.3):
        clutter.sticker(canvas, canvas.rng.choice([(0.2, 0.02, 0.8, 0.35), (0.02, 0.02, 0.98, 0.98)]))
    if canvas.chance(0.3):
        clutter.logo(canvas, (0.02, 0.02, 0.98, 0.98))
    if canvas.chance(0.2):
        _sender(canvas, content, canvas.rng.choice([(0.02, 0.02, middle, 0.4), (0.02, 0.7, middle, 0.98)]), pen, 0.7)


def _envelope(canvas: Canvas, content: Content, old: bool = False) -> None:
    pen = canvas.rng.choice(PENS)
    area = canvas.between(0.1, 0.42), canvas.between(0.28, 0.45), canvas.between(0.85, 0.99), canvas.between(0.85, 0.99)
    size = canvas.between(0.03, 0.075) if old else canvas.between(0.022, 0.055)
    _destination(canvas, content, area, size, pen, typed=0.12 if old else 0.3, ruled=0.08)
    if canvas.chance(0.75):
        corner = (0.01, 0.02, 0.45, 0.4) if canvas.chance(0.85) else (0.01, canvas.between(0.3, 0.7), 0.4, 0.99)
        _sender(canvas, content, corner, pen, 0.3)
    clutter.postage(canvas, 0.8)
    if canvas.chance(0.35):
        clutter.sticker(canvas, canvas.rng.choice([(0.02, 0.3, 0.35, 0.95), (0.3, 0.02, 0.98, 0.45)]))
    if canvas.chance(0.25):
        area = 0.02, 0.5, 0.35, 0.98
        _type(canvas, phrases.SLOGANS, "slogan", area, 0.018, canvas.rng.randint(1, 3), canvas.rng.gauss(0, 12))
    if canvas.chance(0.15):
        clutter.logo(canvas, (0.01, 0.02, 0.3, 0.98))
    if not old and canvas.chance(0.4):
        clutter.bar_code(canvas, (0.3, 0.88, 0.99, 0.99), postal=True)
    if canvas.chance(0.15):
        for x in range(0, canvas.width, 60):
            for y in (0, canvas.height):
                cv2.line(canvas.pixels, (x, y), (x + 25, y), (190, 40, 50) if x % 120 else (40, 60, 150), 26)
    _notes(canvas, content, pen)


def _window(canvas: Canvas, content: Content) -> None:
    rng, size = canvas.rng, canvas.between(0.012, 0.026)
    x = rng.choice([canvas.between(0.05, 0.2)] * 2 + [canvas.between(0.2, 0.6)])
    area = x, canvas.between(0.25, 0.5), x + 0.4, canvas.between(0.75, 0.93)
    if box := _destination(canvas, content, area, size, BLACK, typed=1, ruled=0):
        left, top, right, bottom = box
        step = 2.2 * size * canvas.unit / canvas.height
        for _ in range(2):
            above, gap = top - step * canvas.between(1, 2), canvas.rng.random()
            if gap < 0.25:
                clutter.bar_code(canvas, (left, above, left + 0.4, top), True, (0, 0))
            elif gap < 0.45:
                line = canvas.printed([phrase(phrases.REFERENCES, rng)], size * canvas.between(0.6, 1))
                canvas.put(line, "reference", "print", (left, above, left + 0.4, top), (0, 0))
            elif gap < 0.65:
                sender = ", ".join(make_address(content.origin, rng).lines)
                line = canvas.printed([sender], size * canvas.between(0.5, 0.7))
                canvas.put(line, "sender", "print", (left, above, left + 0.45, top), (0, 0))
            top = above if gap < 0.65 else top
        if canvas.chance(0.25):
            clutter.bar_code(canvas, (left, bottom + 0.005, left + 0.4, bottom + 2 * step), True, (0, 0.3))
        corners = left - canvas.between(0.01, 0.05), top - 0.04, max(right + 0.03, left + 0.38), bottom + 2 * step
        x0, y0, x1, y1 = (np.clip(corners, 0, 1) * ([canvas.width, canvas.height] * 2)).astype(int).tolist()
        pane = np.full((y1 - y0, x1 - x0), rng.randint(205, 255), np.uint8)
        cv2.rectangle(pane, (0, 0), (x1 - x0 - 1, y1 - y0 - 1), (rng.randint(90, 220),), 2)
        canvas.tint(pane, x0, y0, BLACK)
    clutter.postage(canvas, 0.12)
    if canvas.chance(0.65):
        _sender(canvas, content, rng.choice([(0.02, 0.03, 0.45, 0.3)] * 5 + [(0.55, 0.7, 0.98, 0.97)]), BLACK, 1)
    if canvas.chance(0.5):
        clutter.logo(canvas, (0.02, 0.02, 0.6, 0.3))
    for _ in range(rng.randint(0, 3)):
        size = 0.012 * 4 ** rng.random()
        _type(canvas, phrases.SLOGANS, "slogan", (0.02, 0.02, 0.98, 0.98), size, rng.randint(1, 3))
    if canvas.chance(0.4):
        clutter.bar_code(canvas, (0.4, 0.85, 0.99, 0.99), postal=True)


def _sheet(canvas: Canvas, content: Content) -> None:
    """An address alone. On a sheet that lies like an envelope it keeps clear of the sender's corner."""
    area = (0.04, 0.04, 0.96, 0.9) if canvas.width < canvas.height else (0.15, 0.2, 0.95, 0.95)
    size = 0.012 * 11 ** canvas.rng.random()
    if canvas.chance(0.3):
        # As if it had been cut out.
        area, size = (0.02, 0.02, 0.98, 0.98), 0.16
    _destination(canvas, content, area, size, canvas.rng.choice(PENS), 0.4 * (size < 0.1), 0.1)


def _document(canvas: Canvas, content: Content) -> None:
    """No mail at all: a letter, notes or a receipt, which may well hold an address."""
    rng, top, by_hand = canvas.rng, canvas.between(0.02, 0.15), canvas.chance(0.55)
    size = canvas.between(0.012, 0.035) if by_hand else canvas.between(0.008, 0.024)
    left, end = canvas.between(0.02, 0.15), canvas.between(0.5, 1.3)
    if canvas.chance(0.3):
        _sender(canvas, content, (0.05, top, 0.95, top + 0.2), BLACK, 0 if by_hand else 1)
        top += 0.2
    words, columns = (phrases.RECEIPT, rng.randint(1, 3)) if not by_hand and canvas.chance(0.4) else (phrases.PROSE, 1)
    while top < min(end, 0.92):
        count, width, box = rng.randint(3, 12), (1 - 2 * left) / columns, None
        for column in range(columns):
            if by_hand and canvas.real_lines:
                block = canvas.copied(count, size, width, canvas.between(1.7, 2.8))
            else:
                letters = int(width * canvas.width / (0.8 * size * canvas.unit))
                lines = _wrapped(canvas, words, count, letters if words == phrases.PROSE else 1)
                block = canvas.written(lines, size, content.writer) if by_hand else canvas.printed(lines, size)
            area = left + column * width, top, left + (column + 1) * width, 0.99
            box = canvas.put(block, "text", "script" if by_hand else "print", area, (0, 0)) or box
        top = (box[3] if box else 1) + canvas.between(0.005, 0.05)


def _destination(
    canvas: Canvas, content: Content, area: Box, size: float, pen: tuple[int, int, int], typed: float, ruled: float
) -> Box | None:
    if not content.lines:
        return None
    style, angle = "script", canvas.rng.gauss(0, canvas.rng.choice([1.5, 2, 5]))
    if canvas.chance(0.25):
        content = replace(content, writer=replace(content.writer, word_gap=canvas.between(1, 2.6)))
    leading = canvas.between(1.35, 2.2) if canvas.chance(0.6) else canvas.between(2.2, 3.6)
    if canvas.chance(typed):
        leading = canvas.between(1.05, 1.45) if typed == 1 or canvas.chance(0.6) else canvas.between(1.5, 2.4)
        block, style, pen = (
            canvas.printed(content.lines, min(size, canvas.between(0.016, 0.03)), leading),
            "print",
            BLACK,
        )
        angle /= 4
    elif content.real and canvas.real_lines:
        indent = canvas.rng.choice([0, canvas.between(0, 1)])
        block = canvas.copied(len(content.lines), size, area[2] - area[0], max(leading, 1.7), indent)
    elif content.blanked and len(content.lines) > 1:
        name = canvas.written(
            content.lines[:1], size * canvas.between(0.9, 1.7), None if canvas.chance(0.3) else content.writer
        )
        rest = canvas.written(content.lines[1:], size, content.writer, leading=leading)
        block = _stacked(name, rest, canvas.between(0, 0.15) * canvas.width, canvas.between(0.08, 0.36) * canvas.height)
    else:
        block = _staggered(canvas, content, size, leading)
    box = canvas.put(block, DESTINATION, style, area, ink=pen, angle=angle, over=True)
    if canvas.chance(ruled):
        feet = [bounds(line.polygon)[3] / canvas.height for line in canvas.parts[-1] if line.kind == "line"]
        for y in feet if canvas.chance(0.6) else np.linspace(area[1] + 0.12, area[3] - 0.05, 4):
            canvas.rule((area[0] + 0.02, y - 0.003), (area[2] - 0.03, y - 0.003))
    return box


def _staggered(canvas: Canvas, content: Content, size: float, leading: float) -> Written:
    """The last line often stands apart, further right, or larger."""
    if len(content.lines) < 2 or canvas.chance(0.6):
        return canvas.written(content.lines, size, content.writer, leading=leading)
    first = canvas.written(content.lines[:-1], size, content.writer, leading=leading)
    last = canvas.written(content.lines[-1:], size * canvas.between(0.85, 1.3), content.writer)
    gap = max(0.0, leading - 1.4 + canvas.between(-0.3, 1)) * size * canvas.unit
    return _stacked(first, last, canvas.between(0, 0.95) * first[0].shape[1], gap)


def _stacked(above: Written, below: Written, indent: float, gap: float) -> Written:
    x, y = int(indent), len(above[0]) + int(gap)
    pixels = np.full((y + len(below[0]), max(above[0].shape[1], x + below[0].shape[1])), 255, np.uint8)
    pixels[: len(above[0]), : above[0].shape[1]], pixels[y:, x : x + below[0].shape[1]] = above[0], below[0]
    lower = [
        replace(region, id=f"{region.id}b", parent=region.parent and f"{region.parent}b")
        for region in moved(below[1], np.array([[1, 0, x], [0, 1, y]]))
    ]
    return pixels, above[1] + lower


def _sender(canvas: Canvas, content: Content, area: Box, pen: tuple[int, int, int], typed: float) -> None:
    rng = canvas.rng
    address = phrases.domestic_address("US", rng, True) if canvas.chance(0.3) else make_address(content.origin, rng)
    lines = [phrase(phrases.RETURNS, rng)] * canvas.chance(0.3) + list(address.lines)
    at = canvas.between(0, 0.3), canvas.between(0, 0.4)
    if canvas.chance(typed):
        canvas.put(canvas.printed(lines, canvas.between(0.01, 0.022)), "sender", "print", area, at)
    else:
        block = canvas.written(lines, canvas.between(0.018, 0.045), content.writer, leading=canvas.between(1.3, 2))
        canvas.put(block, "sender", "script", area, at, ink=pen, angle=rng.gauss(0, 2))


def _message(canvas: Canvas, content: Content, area: Box, pen: tuple[int, int, int]) -> None:
    rng, count = canvas.rng, canvas.rng.choice([1, 2, 3, 4, 6, 8, 10, 13])
    size, leading = canvas.between(0.022, 0.06 if count < 5 else 0.036), canvas.between(1.5, 2.4)
    angle = rng.choices([0, 90, -90, 180, rng.uniform(-35, 35)], [14, 3, 1, 0.5, 1.5])[0] + rng.gauss(0, 2)
    if canvas.real_lines and canvas.chance(0.4):
        block = canvas.copied(count, size, area[2] - area[0], max(leading, 1.7))
    else:
        letters = int((area[2] - area[0]) * canvas.width / (0.75 * size * canvas.unit))
        lines = _wrapped(canvas, phrases.MESSAGES, count, letters)
        lines += [phrase(phrases.SIGNATURES, rng, canvas.origin)] * canvas.chance(0.6)
        block = canvas.written(lines, size, content.writer, leading=leading)
    canvas.put(block, "message", "script", area, ink=pen, angle=angle, over=area[2] > 0.35)


def _notes(canvas: Canvas, content: Content, pen: tuple[int, int, int]) -> None:
    for _ in range(canvas.rng.choice([0, 0, 1, 1, 2])):
        note = canvas.written(
            [phrase(phrases.NOTES, canvas.rng, canvas.origin)], canvas.between(0.018, 0.04), content.writer
        )
        edge = canvas.rng.choice([(0.01, 0.9, 0.99, 1), (0.01, 0, 0.99, 0.12), (0.01, 0.3, 0.3, 1)])
        canvas.put(note, "note", "script", edge, ink=pen, angle=canvas.rng.gauss(0, 4))


def _type(canvas: Canvas, words: str, role: str, area: Box, size: float, count: int = 1, angle: float = 0) -> None:
    lines = [phrase(words, canvas.rng, canvas.origin) for _ in range(count)]
    block = canvas.printed(lines, size, align=canvas.rng.choice([0, 0, 0.5, 1]))
    canvas.put(block, role, "print", area, ink=canvas.rng.choice(clutter.POSTAL_INKS[:3] + PENS[:4]), angle=angle)


def _wrapped(canvas: Canvas, words: str, count: int, letters: int) -> list[str]:
    lines: list[str] = []
    for _ in range(count):
        line = phrase(words, canvas.rng, canvas.origin)
        while len(line) < 0.7 * letters:
            line += " " + phrase(words, canvas.rng, canvas.origin)
        lines.append(line[: max(letters, 12) + 6].rsplit(" ", 1)[0] if len(line) > max(letters, 12) + 6 else line)
    return lines


# Each with its usual range of width over height.
FORMS: dict[str, tuple[Callable[[Canvas, Content], None], tuple[float, float]]] = {
    "postcard": (_postcard, (1.35, 1.6)),
    "old postcard": (lambda canvas, content: _postcard(canvas, content, old=True), (1.5, 1.65)),
    "envelope": (_envelope, (1.35, 2.3)),
    "old envelope": (lambda canvas, content: _envelope(canvas, content, old=True), (1.25, 2.3)),
    "window": (_window, (1.4, 2.35)),
    "sheet": (_sheet, (0.6, 1.7)),
    "document": (_document, (0.35, 1.2)),
}

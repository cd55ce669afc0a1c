"""A picture of a reading: boxes and cuts on the image, the text where it was found, and the confidence map."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from curate.core.bidi import to_visual
from curate.core.geometry import bounds
from curate.core.records import Point
from curate.imaging.decode import encode
from harness.stages.protocols import Reading
from harness.synth.printing import font_of

MIN_SIDE, MAX_SIDE = 500, 1400
CAPTION = 30
LINE, WORD, CUT, DETECTION = "#0b61d6", "#12893a", "#e8590c", "#b9b9b9"
CHOSEN, RUNNER_UP = "#9c36b5", "#6b6b6b"
SURE, UNSURE = "#111111", "#c92a2a"


def draw_reading(image: np.ndarray, reading: Reading, detector: object = None) -> bytes:
    """A PNG of three panels. A detector with no `confidence_map` is shown by its reading's confidences instead."""
    scale = np.clip(max(image.shape), MIN_SIDE, MAX_SIDE) / max(image.shape)
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    shown = Image.fromarray(image).resize(size).convert("RGB")
    own_map = getattr(detector, "confidence_map", None)
    probabilities = own_map(image) if own_map else _word_confidences(image, reading)
    heat = cv2.applyColorMap((cv2.resize(probabilities, size).clip(0, 1) * 255).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    blocks = "Destination (purple), other blocks (grey). " if reading.stages.get("mail", {}).get("blocks") else ""
    panels = {
        blocks + "Lines (blue), words (green), cuts (orange)": _boxes(shown, reading, scale),
        _verdict(reading): _texts(size, reading, scale),
        "Confidence that there is text" if own_map else "Confidence in each word": Image.blend(
            shown, Image.fromarray(heat[:, :, ::-1]), 0.65
        ),
    }
    width, height = max(size[0], MIN_SIDE) + 10, size[1] + CAPTION
    stacked = size[0] > 1.5 * size[1]
    sheet = Image.new("RGB", (width, 3 * height) if stacked else (3 * width, height), "#eeeeee")
    for place, (caption, panel) in enumerate(panels.items()):
        left, top = (5, place * height) if stacked else (5 + place * width, 0)
        ImageDraw.Draw(sheet).text((left, top + 7), caption, SURE, _font(15))
        sheet.paste(panel, (left, top + CAPTION))
    return encode(sheet)


def _boxes(shown: Image.Image, reading: Reading, scale: float) -> Image.Image:
    panel = shown.copy()
    pen = ImageDraw.Draw(panel)

    def outline(points: Sequence[Point], colour: str, width: int = 1) -> None:
        pen.line([(x * scale, y * scale) for x, y in (*points, *points[:1])], colour, width)

    for polygon in reading.stages.get("detect", ()):
        outline(polygon, DETECTION)
    mail = reading.stages.get("mail", {})
    for number, block in reversed(list(enumerate(mail.get("blocks", ()), 1))):
        colour = CHOSEN if number == 1 else RUNNER_UP
        outline(block["polygon"], colour, 3)
        x, y = np.maximum(np.min(block["polygon"], 0) * scale, (0, 20)).tolist()
        label = f"{number}: {block['probability']:.0%}, layout {block['layout']:+.1f}"
        label += "" if block["wording"] is None else f", wording {block['wording']:+.1f}"
        x = max(0, min(x, panel.width - _font(15).getlength(label)))
        pen.rectangle(pen.textbbox((x, y), label, _font(15), "ld"), "white")
        pen.text((x, y), label, colour, _font(15), "ld")
    for region in reading.regions:
        for cut in region.attributes.get("cuts", ()):
            outline(cut, CUT)
        outline(region.polygon, {"line": LINE, "glyph": CUT}.get(region.kind, WORD), 2 if region.kind == "line" else 1)
    return panel


def _texts(size: tuple[int, int], reading: Reading, scale: float) -> Image.Image:
    panel = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(panel)
    placed = [region for region in reading.regions if region.polygon and region.text]
    words = [region for region in placed if region.kind == "word"] or placed
    boxes = np.array([bounds(word.polygon) for word in words]).reshape(-1, 4) * scale
    # One size that fits most words keeps the page legible.
    fits = [
        min(0.7 * (bottom - top), 20 * (right - left) / max(1, _font(20).getlength(word.text or "")))
        for word, (left, top, right, bottom) in zip(words, boxes, strict=True)
    ]
    for word, (left, top, _, bottom), fit in zip(words, boxes, fits, strict=True):
        colour = UNSURE if word.confidence is not None and word.confidence < 0.5 else SURE
        font = _font(max(7, int(min(np.median(fits), 1.1 * fit))))
        pen.text((left, (top + bottom) / 2), _drawn(" ".join((word.text or "").split())), colour, font, anchor="lm")
    if not words:
        pen.text((10, 10), _drawn(reading.text or reading.label or ""), SURE, _font(24))
    return panel


def _verdict(reading: Reading) -> str:
    parts = [
        "Text (red where unsure)",
        reading.country and f"country {reading.country}",
        reading.label and f"label {reading.label}",
        reading.confidence is not None and f"confidence {reading.confidence:.2f}",
        reading.rejected and "rejected",
        reading.stages.get("mail", {}).get("rejection"),
    ]
    return ", ".join(str(part) for part in parts if part)


def _word_confidences(image: np.ndarray, reading: Reading) -> np.ndarray:
    probabilities = np.zeros(image.shape, np.float32)
    for region in reading.regions:
        if region.polygon:
            cv2.fillPoly(probabilities, [np.array(region.polygon).round().astype(np.int32)], region.confidence or 0.0)
    return probabilities


def _font(size: int) -> ImageFont.FreeTypeFont:
    return font_of("DejaVuSans", size, shaped=True)


def _drawn(text: str) -> str:
    """Pillow lays out right-to-left text by itself only where the system has the libraries for it."""
    if _font(20).layout_engine == ImageFont.Layout.RAQM:
        return text
    return "\n".join(to_visual(line).text for line in text.split("\n"))

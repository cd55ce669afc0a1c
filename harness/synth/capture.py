"""From a drawn piece to its image: on a scanner, or photographed on a table."""

import cv2
import numpy as np

from curate.core.geometry import box_polygon
from harness.synth.canvas import Canvas
from harness.synth.clutter import picture


def captured(canvas: Canvas, photographed: bool, turns: int) -> tuple[np.ndarray, np.ndarray]:
    """The image, turned clockwise by quarter turns, and the perspective map from the canvas to it."""
    size = np.array([canvas.width, canvas.height])
    corners = np.array(box_polygon(0, 0, *size), np.float32)
    if photographed:
        margins = canvas.noise.uniform(0.02, canvas.between(0.08, 0.35), (2, 2)) * canvas.unit
        # A close shot cuts off an edge or two.
        margins[canvas.noise.random((2, 2)) < 0.12] = -0.03 * canvas.unit
        angle, skew = canvas.rng.gauss(0, 0.07), canvas.between(0, 0.03)
    else:
        margins = canvas.noise.uniform(0, 1, (2, 2)) * canvas.rng.choice([0, 0.02, 0.06]) * canvas.unit
        angle, skew = canvas.rng.gauss(0, 0.008) * margins.any(), 0
    seen = corners @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    seen += canvas.noise.normal(0, skew * canvas.unit, (4, 2))
    seen += margins[0] - seen.min(0)
    width, height = (seen.max(0) + margins[1]).astype(int).tolist()
    matrix = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    if photographed:
        table = cv2.resize(picture(canvas, 160, 120), (width, height))
        pixels = cv2.addWeighted(table, canvas.between(0, 0.4), table, 0, canvas.between(10, 170))
    else:
        pixels = np.full((height, width, 3), canvas.rng.choice([5, 5, 40, 250]), np.uint8)
    cv2.warpPerspective(canvas.pixels, matrix, (width, height), pixels, borderMode=cv2.BORDER_TRANSPARENT)
    if photographed:
        light = canvas.noise.uniform(canvas.between(130, 230), 255, (3, 3, 1)).repeat(3, 2).astype(np.uint8)
        pixels = cv2.multiply(pixels, cv2.resize(light, (width, height), interpolation=cv2.INTER_CUBIC), scale=1 / 255)
    pixels = cv2.GaussianBlur(pixels, (3, 3), canvas.between(0.3, 1.0))
    grain = canvas.noise.integers(0, canvas.rng.randint(2, 14), (height, width), np.uint8)
    pixels = cv2.subtract(pixels, cv2.merge([grain] * 3))
    for _ in range(turns):
        matrix = np.array([[0, -1, len(pixels)], [1, 0, 0], [0, 0, 1]]) @ matrix
        pixels = cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE)
    return pixels, matrix

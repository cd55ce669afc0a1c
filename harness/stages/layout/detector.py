"""The pretrained text detector, run only where there is ink and at no more pixels than the writing needs."""

from dataclasses import dataclass

import cv2
import numpy as np

from curate.core.geometry import as_polygon
from curate.core.records import Region
from curate.imaging.ink import Survey, survey
from curate.imaging.raster import reduced, resized
from harness.stages.backbones import graphs
from harness.stages.crops import frame_of

STRIDE = 32
MAX_PIXELS = 4_000_000
# The network needs 200 bytes a pixel, so a large image goes through it in bands, each with some of its neighbours.
BAND_PIXELS, BAND_MARGIN = 1_600_000, 3 * STRIDE
MAX_ENLARGEMENT = 2.0
# Where the ink says nothing about the size of the writing, as in a photograph.
FALLBACK_SIDE = 960

Core = tuple[np.ndarray, float]
"""An outline on the network's map, and the mean probability inside it."""


@dataclass(frozen=True)
class TextDetector:
    letter_height: float = 14.0
    """The image is scaled until a typical letter is so many pixels high."""
    threshold: float = 0.3
    min_confidence: float = 0.5
    growth: float = 1.6
    """The network marks a shrunken core of each line. It is grown by this times its area over its perimeter."""

    def detect(self, image: np.ndarray) -> list[Region]:
        probabilities, to_image = self._probabilities(image)
        regions: list[Region] = []
        for outline, confidence in self._lines(probabilities):
            corners = self._grown(outline[:, 0] + 0.5) @ to_image[:, :2].T + to_image[:, 2]
            polygon = as_polygon(corners.round(1))
            regions.append(Region(f"d{len(regions) + 1}", "line", polygon, confidence=round(confidence, 4)))
        return regions

    def describe(self, image: np.ndarray, pixels: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The lines in any direction, in the image scaled to about so many pixels.

        For each: its corners, of which the first two run along it; the confidence; and the network's mean features.
        """
        if not image.size:
            return np.zeros((0, 4, 2)), np.zeros(0), np.zeros((0, graphs.APPEARANCE_WIDTH))
        scale = min(MAX_ENLARGEMENT, (pixels / image.size) ** 0.5, 4 * pixels**0.5 / max(image.shape))
        width, height = (max(1, round(side * scale / STRIDE)) * STRIDE for side in image.shape[::-1])
        # Averaging by a whole factor is several times as quick as by any other.
        small = cv2.resize(reduced(image, round(3 * width * height))[0], (width, height), interpolation=cv2.INTER_AREA)
        probabilities, *layers = graphs.run(graphs.detector(), small)
        cores = self._lines(probabilities[0, 0])
        frames = np.reshape([self._grown(outline[:, 0] + 0.5) for outline, _ in cores], (-1, 4, 2))
        steep = np.hypot(*(frames[:, 3] - frames[:, 0]).T) > np.hypot(*(frames[:, 1] - frames[:, 0]).T)
        frames[steep] = np.roll(frames[steep], -1, 1)
        starts, ends = frames[:, [0, 3]].mean(1), frames[:, [1, 2]].mean(1)
        points = (starts + np.linspace(0.1, 0.9, 12)[:, None, None] * (ends - starts)) / (width, height)
        features = []
        for (layer,) in layers:
            xs, ys = (points.clip(0, 0.999) * layer.shape[:0:-1]).astype(int).T
            features.append(layer[:, ys, xs].mean(2).T)
        to_image = np.divide(image.shape[::-1], (width, height))
        return frames * to_image, np.array([confidence for _, confidence in cores]), np.hstack(features)

    def confidence_map(self, image: np.ndarray) -> np.ndarray:
        """For each pixel, the probability that it lies in the core of a line."""
        probabilities, to_image = self._probabilities(image)
        return cv2.warpAffine(probabilities, to_image, image.shape[::-1])

    def _lines(self, probabilities: np.ndarray) -> list[Core]:
        if not (cores := self._cores(probabilities, self.threshold)):
            return []
        lengths = [cv2.boundingRect(outline)[2] for outline, _ in cores]
        usual = np.quantile([_thickness(outline) for outline, _ in cores], 0.5, weights=lengths, method="inverted_cdf")
        return [part for core in cores for part in self._parted(probabilities, core, usual)]

    def _cores(self, probabilities: np.ndarray, threshold: float) -> list[Core]:
        cores = []
        mask = (probabilities > threshold).view(np.uint8)
        for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][::-1]:
            window, inside = _within(probabilities, outline)
            confidence = cv2.mean(window, inside)[0]
            if min(window.shape) >= 3 and confidence >= self.min_confidence:
                cores.append((outline, confidence))
        return cores

    def _parted(self, probabilities: np.ndarray, core: Core, usual: float) -> list[Core]:
        """Two lines whose cores have run together come apart where the network is least sure."""
        outline, thickness = core[0], _thickness(core[0])
        if thickness > 1.8 * usual:
            window, inside = _within(probabilities, outline)
            for threshold in (0.5, 0.7, 0.85, 0.95):
                parts = self._cores(window * inside, threshold)
                if len(parts) > 1 and max(_thickness(part) for part, _ in parts) < 0.65 * thickness:
                    return [(part + outline.min(0), confidence) for part, confidence in parts]
        return [core]

    def _grown(self, core: np.ndarray) -> np.ndarray:
        frame = frame_of(as_polygon(np.concatenate([core + step for step in ((-0.5, -0.5), (0.5, 0.5))])))
        along, down = frame[1] - frame[0], frame[3] - frame[0]
        width, height = np.hypot(*along), max(np.hypot(*down), 1)
        distance = self.growth * width * height / (2 * (width + height))
        return frame + distance * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ [along / width, down / height]

    def _probabilities(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's map, and the affine transform from it to the image."""
        ink = survey(image)
        if ink.letter_height:
            found = _run(ink, _inked(ink), min(self.letter_height / ink.letter_height, MAX_ENLARGEMENT))
            if found[0].max() > self.min_confidence:
                return found
        if np.ptp(ink.small) < 8:
            return np.zeros((1, 1), np.float32), np.eye(2, 3)
        return _run(ink, (0, 0, *ink.small.shape[::-1]), min(1.0, FALLBACK_SIDE / max(ink.small.shape)))


def _thickness(outline: np.ndarray) -> float:
    return min(cv2.minAreaRect(outline)[1]) + 1


def _within(probabilities: np.ndarray, outline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The map in an outline's box, and a mask of the outline there."""
    x, y, across, down = cv2.boundingRect(outline)
    inside = cv2.drawContours(np.zeros((down, across), np.uint8), [outline], 0, 1, -1, offset=(-x, -y))
    return probabilities[y : y + down, x : x + across], inside


def _inked(ink: Survey) -> tuple[int, ...]:
    margin = 2 * ink.letter_height
    first = np.maximum(ink.marks[:, :2].min(0) - margin, 0)
    last = np.minimum((ink.marks[:, :2] + ink.marks[:, 2:4]).max(0) + margin, ink.small.shape[::-1])
    return tuple(map(int, (*first, *last)))


def _run(ink: Survey, box: tuple[int, ...], scale: float) -> tuple[np.ndarray, np.ndarray]:
    left, top, right, bottom = box
    window = ink.small[top:bottom, left:right]
    scale = min(scale, np.sqrt(MAX_PIXELS / window.size))
    scaled = resized(window, window.shape[1] * scale, len(window) * scale)
    spare = [-(side + 8) % STRIDE + 8 for side in scaled.shape]
    paper = int(np.median(scaled[::2, ::2]))
    padded = np.pad(scaled, [(room // 2, room - room // 2) for room in spare], constant_values=paper)
    down, across = np.divide(window.shape, scaled.shape)
    to_small = np.array([[across, 0, left - spare[1] // 2 * across], [0, down, top - spare[0] // 2 * down]])
    return _in_bands(padded), to_small / ink.scale


def _in_bands(pixels: np.ndarray) -> np.ndarray:
    rows = len(pixels)
    if pixels.size > BAND_PIXELS:
        rows = max(BAND_PIXELS // pixels.shape[1] // STRIDE * STRIDE - 2 * BAND_MARGIN, 4 * BAND_MARGIN)
    bands = []
    for top in range(0, len(pixels), rows):
        above = min(top, BAND_MARGIN)
        probabilities, *_ = graphs.run(graphs.detector(), pixels[top - above : top + rows + BAND_MARGIN])
        bands.append(probabilities[0, 0, above : above + rows])
    return np.concatenate(bands)

"""Laying one picture's ink over another's, and measuring what does not coincide."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from curate.duplicates.stroke_map import StrokeMap
from curate.imaging.components import components

MIN_MATCHES = 3
REFINED_PIXELS = 60_000
INK, TRACE = 110, 45
# In stroke widths: how far ink may lie from its counterpart, and the shortest mark that is not dust.
TOLERANCE = 0.8
DUST = 3.0
HOT, HOT_RATIO = 0.25, 4.0
ABOUT_AS_WELL = 1.2


@dataclass(frozen=True)
class Overlay:
    """Two inks in one frame, and the part of it that both images cover."""

    first: np.ndarray
    second: np.ndarray
    common: np.ndarray
    stroke: float
    covered: tuple[float, float]
    """The share of each one's ink that lies in the common part."""
    angle: float
    """Degrees clockwise from the first to the second."""

    def own_ink(self) -> tuple[float, float]:
        """The share of each one's strokes, in the common part, that the other lacks."""
        return self._lacking(self.first, self.second), self._lacking(self.second, self.first)

    def residue(self) -> float:
        """How much the greys differ once weight and sharpness are allowed for: 0 for not at all, 1 for wholly."""
        return self._misfit[0]

    def has_hot_spot(self) -> bool:
        """Whether the inks differ far more at one spot than elsewhere, as where one printed character is changed."""
        reach = np.ones((2 * round(1.5 * self.stroke) + 1,) * 2, np.uint8)
        both = (np.minimum(cv2.dilate(self.first, reach), cv2.dilate(self.second, reach)) > INK) & (
            cv2.erode(self.common, reach) > 0
        )
        heat = np.abs(cv2.GaussianBlur(self._misfit[1], (0, 0), 0.5 * self.stroke))[both]
        return bool(len(heat) and heat.max() > max(HOT, HOT_RATIO * np.quantile(heat, 0.85)))

    @cached_property
    def _misfit(self) -> tuple[float, np.ndarray]:
        """What is left when one is predicted from softened copies of the other, whichever way leaves less."""
        fits = []
        for source, target in ((self.first, self.second), (self.second, self.first)):
            source, target = source.astype(np.float32) / 255, target.astype(np.float32) / 255
            layers = [source, *(cv2.GaussianBlur(source, (0, 0), self.stroke * width) for width in (0.3, 0.6))]
            near = ((layers[-1] > 0.03) | (target > 0.1)) & (self.common > 0)
            terms = np.stack(
                [layers[0][near] ** 0, *(layer[near] ** power for layer in layers for power in (1, 2))]
            ).astype(float)
            wanted = target[near]
            fitted = np.linalg.solve(terms @ terms.T + 1e-4 * np.eye(len(terms)), terms @ wanted) @ terms
            left = np.zeros_like(target)
            left[near] = fitted.clip(0, 1) - wanted
            fits.append((float(np.linalg.norm(left) / max(float(np.linalg.norm(wanted)), 1e-6)), left))
        return min(fits, key=lambda fit: fit[0])

    def _lacking(self, ours: np.ndarray, theirs: np.ndarray) -> float:
        reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(1, round(TOLERANCE * self.stroke)) + 1,) * 2)
        inked = (ours > INK) & (cv2.erode(self.common, reach) > 0)
        alone = (inked & (cv2.dilate(theirs, reach) < TRACE)).view(np.uint8)
        if not alone.any():
            return 0.0
        _, _, width, height, area = components(alone)[1].T
        length = np.hypot(width, height)
        # A faint ruled line, or the paper's edge, comes and goes between scans.
        ruled = np.minimum(width, height) <= self.stroke + 0.08 * length
        ruled &= (length > 8 * self.stroke) & (area < 1.5 * self.stroke * length)
        marks = (length >= DUST * self.stroke) & ~ruled
        return float(area[marks].sum() / np.count_nonzero(inked))


def by_features(first: StrokeMap, second: StrokeMap) -> Overlay | None:
    """Aligned by matching features, at any angle. None if too few agree."""
    (here, ours), (there, theirs) = first.features, second.features
    if min(len(ours), len(theirs)) < MIN_MATCHES:
        return None
    likeness = ours @ theirs.T
    best = likeness.argmax(axis=1)
    mutual = (likeness.argmax(axis=0)[best] == np.arange(len(best))) & (likeness.max(axis=1) > 0.93)
    if mutual.sum() < MIN_MATCHES:
        return None
    reach = 1.5 * second.stroke + 0.003 * max(second.darkness.shape)
    onto, inliers = cv2.estimateAffinePartial2D(here[mutual, :2], there[best[mutual], :2], ransacReprojThreshold=reach)
    if onto is None or inliers.sum() < MIN_MATCHES or not 0.15 < np.hypot(*onto[0, :2]) < 7:
        return None
    return _overlay(first, second, onto)


def by_moments(first: StrokeMap, second: StrokeMap) -> list[Overlay]:
    """Aligned by their centres and spreads: upright, upside down, or both ways if the ink fits about as well."""
    (x, y, radius), (u, v, other_radius) = first.spread, second.spread
    scales = other_radius / radius, -other_radius / radius
    ways = [np.array([[s, 0, u - s * x], [0, s, v - s * y]]) for s in scales]
    size, flags = first.darkness.shape[::-1], cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    misfits = [cv2.norm(first.darkness, cv2.warpAffine(second.darkness, onto, size, flags=flags)) for onto in ways]
    worst = ABOUT_AS_WELL * min(misfits)
    return [_overlay(first, second, onto) for onto, misfit in zip(ways, misfits, strict=True) if misfit <= worst]


def _overlay(first: StrokeMap, second: StrokeMap, onto: np.ndarray) -> Overlay:
    """In the coarser one's frame. `onto` takes the first's points to the second's."""
    scale = float(np.hypot(*onto[0, :2]))
    if scale < 1:
        back = _overlay(second, first, cv2.invertAffineTransform(onto * (1 - 1e-6)))
        return Overlay(back.second, back.first, back.common, back.stroke, back.covered[::-1], -back.angle)
    frame, finer = first.darkness, second.darkness
    onto = _refined(first, second, onto, scale)
    if scale > 1.3:
        finer = cv2.GaussianBlur(finer, (0, 0), 0.4 * (scale**2 - 1) ** 0.5)
    size, flags = frame.shape[::-1], cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(finer, onto, size, flags=flags | cv2.INTER_LINEAR)
    common = cv2.warpAffine(np.ones_like(finer), onto, size, flags=flags | cv2.INTER_NEAREST)
    area = abs(np.linalg.det(onto[:, :2]))
    covered = (
        cv2.sumElems(frame * common)[0] / max(1, cv2.sumElems(frame)[0]),
        cv2.sumElems(moved)[0] * area / max(1, cv2.sumElems(finer)[0]),
    )
    stroke = max(1.5, min(first.stroke, second.stroke / scale))
    return Overlay(frame, moved, common, stroke, covered, float(np.degrees(np.arctan2(onto[1, 0], onto[0, 0]))))


def _refined(first: StrokeMap, second: StrokeMap, onto: np.ndarray, scale: float) -> np.ndarray:
    """`onto`, polished by maximizing the correlation of softened copies. It stays if that fails or distorts."""
    step = max(1, int((first.darkness.size / REFINED_PIXELS) ** 0.5))
    sigma = max(0.5 * first.stroke, 0.6 * step)
    frame = cv2.GaussianBlur(first.darkness, (0, 0), sigma)[::step, ::step]
    finer = cv2.GaussianBlur(second.darkness, (0, 0), sigma * scale)[::step, ::step]
    start = (onto / (1, 1, step)).astype(np.float32)
    with suppress(cv2.error):
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4
        _, found = cv2.findTransformECC(frame, finer, start, cv2.MOTION_AFFINE, stop, np.ones_like(finer), 1)
        polished = found * (1, 1, step)
        most, least = np.linalg.svd(polished[:, :2], compute_uv=False)
        if most < 1.08 * least and 0.8 < most / scale < 1.25:
            return polished
    return onto

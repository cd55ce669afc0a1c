"""Deciding whether two pictures show one piece, by laying the ink of one over the other's."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations

from curate.duplicates.alignment import Overlay, by_features, by_moments
from curate.duplicates.fingerprints import SHORT
from curate.duplicates.stroke_map import StrokeMap, stroke_map
from curate.imaging.picture import Picture

# The part that both images show must hold these shares of the one's ink and of the other's.
MIN_COVERED = 0.25, 0.6
# Dust, folds and edges may give both scans this share of ink of their own.
MAX_OWN_IN_BOTH = 0.005
# One of them may have this much more, since fading, binarizing and masking lose ink.
MAX_OWN_IN_ONE = 0.3
# In stroke widths.
FEW_CHARACTERS = 40

# Little ink can coincide by chance, so there the greys must agree too, and far better than with any look-alike.
DOT = 4
RESIDUE_AT_NO_INK, RESIDUE_PER_STROKE_WIDTH, MAX_RESIDUE = 0.05, 0.007, 0.32
LOOK_ALIKE_RATIO = 0.4
# In a steady hand, two words with one ending can lie within a stroke's width of each other, but not on each other.
FEW_WORDS, MAX_RESIDUE_OF_WORDS = 1000, 0.5


@dataclass(frozen=True, slots=True)
class Case:
    """A picture, those that may be its rescans, and others like it. With no candidates: is it only preprinted?"""

    picture: Picture
    candidates: list[Picture]
    similar: list[Picture]


@dataclass(frozen=True, slots=True)
class Match:
    first: str
    second: str
    score: float
    how: str


def verify(case: Case) -> list[Match]:
    comparison = _Comparison(case)
    own = case.picture.image
    matches = []
    for other in (picture.image for picture in case.candidates):
        if verdict := comparison.judge(own, other):
            overlay, uncertainty = verdict
            matches.append(Match(own, other, round(1 - uncertainty, 3), _how(overlay)))
    return matches


def is_preprinted(case: Case) -> bool:
    """Whether the picture is an empty form: two others hold all its ink, and each has writing that the other lacks."""
    return _Comparison(case).is_empty_form(case.picture.image)


class _Comparison:
    """Decodes and aligns each picture and pair of a case once, and only if it is needed."""

    def __init__(self, case: Case) -> None:
        pictures = {picture.image: picture for picture in (case.picture, *case.candidates, *case.similar)}
        self.others = [picture.image for picture in case.similar]
        self.ink = cache(lambda image: _ink(pictures[image]))
        self.overlay = cache(self._overlay)
        self.own_ink = cache(self._own_ink)

    def judge(self, first: str, second: str) -> tuple[Overlay, float] | None:
        """The overlay and the uncertainty that remains, if they are one piece."""
        overlay, own = self.overlay(first, second), self.own_ink(first, second)
        if overlay is None or min(own) > MAX_OWN_IN_BOTH or max(own) > MAX_OWN_IN_ONE:
            return None
        length = min(ink.length for ink in self._inks(first, second))
        if length < SHORT:
            residue = overlay.residue()
            limit = min(MAX_RESIDUE, RESIDUE_AT_NO_INK + RESIDUE_PER_STROKE_WIDTH * length)
            if length < DOT or residue > limit or self._has_look_alikes(first, second, residue):
                return None
            return overlay, 0.01 + 0.2 * residue / limit
        if length < FEW_WORDS and overlay.residue() > MAX_RESIDUE_OF_WORDS:
            return None
        poorer, richer = (first, second) if own[0] <= own[1] else (second, first)
        if self._has_relatives(poorer, richer, length) and overlay.has_hot_spot():
            return None
        # On a form that others share, ink of its own in both is somebody's entry, however little.
        if self._is_common_to_others(poorer, richer, MAX_OWN_IN_ONE if min(own) else 0):
            return None
        return overlay, 0.005 + 0.2 * min(own) / MAX_OWN_IN_BOTH + 0.2 * max(own) / MAX_OWN_IN_ONE

    def is_empty_form(self, image: str) -> bool:
        """Strict, since a 7 holds the ink of a 1, and identical files that are taken for a form may cross a split."""
        if not (ink := self.ink(image)) or ink.length < SHORT:
            return False
        holders = self._holders(image, 0)
        return self._two_differ([h for h in holders if self.own_ink(image, h)[1] * ink.length >= FEW_CHARACTERS])

    def _is_common_to_others(self, image: str, partner: str, allowance: float) -> bool:
        """Whether two different pieces both hold this picture's ink, which is then preprinted."""
        return self._two_differ([partner, *self._holders(image, allowance, but=partner)])

    def _holders(self, image: str, allowance: float, but: str = "") -> list[str]:
        others = (other for other in self.others if other not in (image, but))
        return [other for other in others if self.own_ink(image, other)[0] <= allowance]

    def _two_differ(self, images: list[str]) -> bool:
        return any(0 < min(self.own_ink(*pair)) < 1 for pair in combinations(images, 2))

    def _has_relatives(self, first: str, second: str, length: float) -> bool:
        """Whether other pieces have all but a few characters of the first, so that one may be what tells two apart."""
        others = (self.own_ink(first, other) for other in self.others if other not in (first, second))
        near = (own for own in others if own[0] * length < FEW_CHARACTERS and max(own) <= MAX_OWN_IN_ONE)
        # One that lacks nothing may be a third scan.
        return any(min(own) > 0 or number for number, own in enumerate(near))

    def _has_look_alikes(self, first: str, second: str, residue: float) -> bool:
        """Further scans of the piece would be alike too, so a look-alike counts only if the rest are not far worse."""
        overlays = [self.overlay(first, other) for other in self.others if other not in (first, second)]
        candidates = [overlay.residue() for overlay in overlays if overlay]
        close = [candidate for candidate in candidates if residue > LOOK_ALIKE_RATIO * candidate]
        far = [candidate for candidate in candidates if candidate not in close]
        return bool(close) and not (far and max(residue, *close) < LOOK_ALIKE_RATIO / 1.5 * min(far))

    def _inks(self, *images: str) -> list[StrokeMap]:
        return list(filter(None, map(self.ink, images)))

    def _overlay(self, first: str, second: str) -> Overlay | None:
        if len(inks := self._inks(first, second)) < 2:
            return None
        found = [overlay] if (overlay := by_features(*inks)) else []
        if min(ink.length for ink in inks) < SHORT:
            found += by_moments(*inks)
        found = [o for o in found if min(o.covered) >= MIN_COVERED[0] and max(o.covered) >= MIN_COVERED[1]]
        return min(found, key=Overlay.residue) if len(found) > 1 else next(iter(found), None)

    def _own_ink(self, first: str, second: str) -> tuple[float, float]:
        overlay = self.overlay(first, second)
        return overlay.own_ink() if overlay else (1.0, 1.0)


@lru_cache(maxsize=16)
def _ink(picture: Picture) -> StrokeMap | None:
    """Among forms, case after case has the same similar pictures."""
    return stroke_map(picture.gray()) if picture.data else None


def _how(overlay: Overlay) -> str:
    angle = abs(overlay.angle)
    turn = ", upside down" if angle > 160 else f", turned {angle:.0f}°" if angle >= 1 else ""
    return "the ink coincides" + turn + ", cropped" * bool(min(overlay.covered) < 0.9)

"""Drawing random recipes that suit an image and lose none of its ink."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from curate.imaging.binarization import binarize
from curate.imaging.components import pen_width
from curate.imaging.crops import MAX_SIDE
from curate.imaging.distortions.effects import EFFECT_FUNCTIONS
from curate.imaging.distortions.motion import Motion
from curate.imaging.distortions.recipe import OPERATIONS, Recipe, Step, as_recipe, check_operation
from curate.imaging.picture import Picture
from curate.imaging.polarity import paper_of

# How often each operation is part of a view, in the order in which they apply.
PROBABILITIES = {
    "scale": 0.7,
    "slant": 0.7,
    "rotate": 0.6,
    "shift": 0.5,
    "elastic": 0.5,
    "stroke": 0.4,
    "blur": 0.25,
    "contrast": 0.3,
    "background": 0.2,
    "postmark": 0.08,
    "noise": 0.25,
    "jpeg": 0.2,
}
ATTEMPTS = 12
FAINTEST_INK = 24
# Thinning and blurring may leave this share of the strokes' length too faint to see, as resampling does.
FADED_SHARE = 0.02


class Original:
    """What must be known of an original to choose operations for it and to tell whether they lose ink."""

    def __init__(self, pixels: np.ndarray) -> None:
        found = binarize(pixels)
        self.pixels, self.paper, self.mask = found.pixels, paper_of(found.pixels), found.mask
        self.size = pixels.shape[1], pixels.shape[0]
        outlines = cv2.findContours(self.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        self.hull = cv2.convexHull(np.vstack(outlines))[:, 0] + 0.5 if outlines else np.empty((0, 2))
        self.depth = max(0.0, self.paper - cv2.mean(self.pixels, self.mask)[0]) if outlines else 0.0
        self.stroke = min(pen_width(self.mask), min(self.size) / 6 + 1)

    def leaves_canvas(self, recipe: Recipe) -> bool:
        if recipe.grow:
            return False
        motion = Motion(recipe, self.size)
        moved = self.hull @ motion.linear.T + motion.offset
        margin = motion.amplitude + 0.499
        return bool((moved < margin).any() or (moved > np.array(motion.size) - margin).any())

    def fades(self, recipe: Recipe) -> bool:
        fading = [
            (name, numbers[0])
            for name, numbers in recipe.steps
            if name == "blur" or (name == "stroke" and numbers[0] < 0) or (name == "contrast" and numbers[0] < 1)
        ]
        if not fading or not self.depth:
            return False
        view, random = self.pixels, np.random.RandomState(recipe.seed)
        for name, number in fading:
            view = EFFECT_FUNCTIONS[name](view, self.paper, random, number)
        reach = np.ones((2 * round(self.stroke / 2) + 1,) * 2, np.uint8)
        faded = cv2.erode(view, reach) > self.paper - max(0.25 * self.depth, FAINTEST_INK / 2)
        return cv2.mean(faded.view(np.uint8), self.mask)[0] > FADED_SHARE


def loses_ink(pixels: np.ndarray, recipe: Recipe | str) -> bool:
    """Whether the view would push ink off its canvas, or thin, blur or pale some of it away."""
    original, recipe = Original(pixels), as_recipe(recipe)
    return original.leaves_canvas(recipe) or original.fades(recipe)


def draw_recipes(
    pixels: np.ndarray, count: int, seed: object = 0, *, operations: Sequence[str] = (), grow: bool = False
) -> list[Recipe]:
    """Up to `count` random recipes for a grey image, made of `operations` (default: all), none of which loses ink.

    A view keeps its original's size where the ink still fits, unless `grow` asks for room for the whole image, as
    regions need. A longer list starts with the shorter one. `seed` is anything with a stable `repr`.
    """
    for name in operations:
        check_operation(name)
    original = Original(pixels)
    names = [name for name in PROBABILITIES if name in (operations or OPERATIONS)]
    # OpenCV cannot bend a larger image, and the other operations may make it grow.
    if 1.5 * max(original.size) > MAX_SIDE and "elastic" in names:
        names.remove("elastic")
    recipes = []
    for number in range(count if names else 0):
        random = Random(hashlib.sha256(repr((seed, number)).encode()).digest())
        for _ in range(ATTEMPTS):
            chosen = [name for name in names if random.random() < PROBABILITIES[name]] or [random.choice(names)]
            recipe = Recipe(tuple(_step(name, original, random) for name in chosen), random.getrandbits(32), grow)
            if original.leaves_canvas(recipe):
                recipe = replace(recipe, grow=True)
            if not original.fades(recipe):
                recipes.append(recipe)
                break
    return recipes


def random_views(
    picture: Picture, count: int, seed: int = 0, *, operations: Sequence[str] = (), grow: bool = False
) -> list[Picture]:
    """Views of an original, with no store: the same ones that `augment` would keep."""
    recipes = draw_recipes(picture.gray(), count, (seed, picture.image), operations=operations, grow=grow)
    return [replace(picture, recipe=str(recipe)) for recipe in recipes]


def _step(name: str, original: Original, random: Random) -> Step:
    def around(limit: float, centre: float = 0) -> float:
        return centre + random.uniform(-limit, limit)

    width, height = original.size
    # A lone character can turn further than a long line or a page before it looks unlike its kind.
    lone = max(original.size) < 20 * original.stroke
    numbers: tuple[float, ...]
    match name:
        case "scale":
            both = around(0.1, 1)
            numbers = both * around(0.1, 1), both
        case "slant":
            numbers = (around(12 if lone or width > 2 * height else 8),)
        case "rotate":
            numbers = (around(10 if lone else min(3, 8 * height / width)),)
        case "shift":
            reach = max(1, round(0.07 * min(original.size)))
            numbers = random.randint(-reach, reach), random.choice((-1, 1)) * random.randint(1, reach)
        case "elastic":
            wavelength = original.stroke * random.uniform(10, 20)
            numbers = wavelength * random.uniform(0.03, 0.06), wavelength
        case "stroke":
            numbers = (original.stroke * random.choice((-0.8, 1)) * random.uniform(0.08, 0.22),)
        case "blur":
            numbers = (max(0.4, original.stroke * random.uniform(0.12, 0.28)),)
        case "contrast":
            numbers = (random.uniform(0.55, 1.3),)
        case "background":
            numbers = (random.uniform(0.15, 0.4) * max(original.depth, FAINTEST_INK) / 255,)
        case "postmark":
            numbers = (random.uniform(0.2, 0.45),)
        case "noise":
            numbers = (max(2, round(original.depth * random.uniform(0.03, 0.12))),)
        case _:
            numbers = (random.randint(35, 85),)
    return name, tuple(round(number, 3) for number in numbers)

"""From an original and a recipe to the view's pixels."""

import numpy as np

from curate.views.motion import Motion
from curate.views.recipe import EFFECTS, Recipe, as_recipe


def render(pixels: np.ndarray, recipe: Recipe | str) -> np.ndarray:
    """The view of a grey original. What moves in from outside is paper: nothing wraps or mirrors."""
    from curate.views.effects import EFFECT_FUNCTIONS

    recipe = as_recipe(recipe)
    view, paper, inverted = dark_on_light(pixels)
    view = Motion(recipe, (pixels.shape[1], pixels.shape[0])).pixels(view, paper)
    random = np.random.RandomState(recipe.seed)
    for name, numbers in recipe.steps:
        if name in EFFECTS:
            view = EFFECT_FUNCTIONS[name](view, paper, random, numbers[0])
    return ~view if inverted else view


def dark_on_light(pixels: np.ndarray) -> tuple[np.ndarray, int, bool]:
    """The pixels with ink darker than paper, the paper's grey, and whether that took inverting them."""
    import cv2

    pixels = np.ascontiguousarray(pixels)
    counts = cv2.calcHist([pixels], [0], None, [256], [0, 256]).ravel().astype(float).cumsum()
    darkest, paper, lightest = np.searchsorted(counts, counts[-1] * np.array([0.002, 0.5, 0.998])).tolist()
    if paper < 128 and lightest - paper > paper - darkest:
        return ~pixels, 255 - paper, True
    return pixels, paper, False

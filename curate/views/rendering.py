"""From an original and a recipe to the view's pixels."""

import numpy as np

from curate.raster import dark_on_light
from curate.views.effects import EFFECT_FUNCTIONS
from curate.views.motion import Motion
from curate.views.recipe import EFFECTS, Recipe, as_recipe


def render(pixels: np.ndarray, recipe: Recipe | str) -> np.ndarray:
    """The view of a grey original. What moves in from outside is paper: nothing wraps or mirrors."""
    recipe = as_recipe(recipe)
    view, paper, inverted = dark_on_light(pixels)
    view = Motion(recipe, (pixels.shape[1], pixels.shape[0])).pixels(view, paper)
    random = np.random.RandomState(recipe.seed)
    for name, numbers in recipe.steps:
        if name in EFFECTS:
            view = EFFECT_FUNCTIONS[name](view, paper, random, numbers[0])
    return ~view if inverted else view

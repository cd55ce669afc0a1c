"""From an original and a recipe to the view's pixels."""

import numpy as np

from curate.imaging.distortions.effects import EFFECT_FUNCTIONS
from curate.imaging.distortions.motion import Motion
from curate.imaging.distortions.recipe import EFFECTS, Recipe, as_recipe
from curate.imaging.polarity import dark_on_light, paper_of


def render(pixels: np.ndarray, recipe: Recipe | str) -> np.ndarray:
    """The view of a grey original. What moves in from outside is paper: nothing wraps or mirrors."""
    recipe = as_recipe(recipe)
    view, inverted = dark_on_light(pixels)
    paper = paper_of(view)
    view = Motion(recipe, (pixels.shape[1], pixels.shape[0])).pixels(view, paper)
    random = np.random.RandomState(recipe.seed)
    for name, numbers in recipe.steps:
        if name in EFFECTS:
            view = EFFECT_FUNCTIONS[name](view, paper, random, numbers[0])
    return ~view if inverted else view

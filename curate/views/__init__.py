"""Augmented views: recipes that are drawn from their originals whenever they are needed."""

from curate.views.drawing import draw_recipes, loses_ink, random_views
from curate.views.motion import move_regions, view_size
from curate.views.recipe import OPERATIONS, Recipe, as_recipe
from curate.views.rendering import render

__all__ = [
    "OPERATIONS",
    "Recipe",
    "as_recipe",
    "draw_recipes",
    "loses_ink",
    "move_regions",
    "random_views",
    "render",
    "view_size",
]

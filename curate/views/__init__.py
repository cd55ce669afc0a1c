"""Augmented views: recipes that are drawn from their originals whenever they are needed."""

from curate.imaging.distortions.motion import move_regions, view_size
from curate.imaging.distortions.recipe import OPERATIONS, Recipe, as_recipe
from curate.imaging.distortions.rendering import render
from curate.views.sampling import draw_recipes, loses_ink, random_views
from curate.views.stored import Augmented, augment, item_views, preview, samples, view_of, views_of

__all__ = [
    "OPERATIONS",
    "Augmented",
    "Recipe",
    "as_recipe",
    "augment",
    "draw_recipes",
    "item_views",
    "loses_ink",
    "move_regions",
    "preview",
    "random_views",
    "render",
    "samples",
    "view_of",
    "view_size",
    "views_of",
]

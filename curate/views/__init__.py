"""Augmented views: recipes that are drawn from their originals whenever they are needed."""

from curate.imaging.distortions.motion import move_regions
from curate.imaging.distortions.recipe import Recipe
from curate.imaging.distortions.rendering import render
from curate.views.sampling import loses_ink, random_views
from curate.views.stored import augment, item_views, preview, samples, view_of, views_of

__all__ = [
    "Recipe",
    "augment",
    "item_views",
    "loses_ink",
    "move_regions",
    "preview",
    "random_views",
    "render",
    "samples",
    "view_of",
    "views_of",
]

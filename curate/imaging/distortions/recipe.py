"""A view's recipe: everything besides the original that fixes its pixels."""

import json
from dataclasses import dataclass

from curate.core.errors import CurateError

VERSION = 1

# Each operation's name, and its numbers. Lengths are in pixels and angles in degrees, clockwise.
MOVES = {
    "shift": ("right", "down"),
    "rotate": ("angle",),
    "slant": ("angle",),
    "scale": ("across", "down"),
    "elastic": ("amplitude", "wavelength"),
}
EFFECTS = {
    "stroke": ("widening",),
    "blur": ("sigma",),
    "contrast": ("gain",),
    "background": ("depth",),
    "postmark": ("strength",),
    "noise": ("bound",),
    "jpeg": ("quality",),
}
OPERATIONS = MOVES | EFFECTS

Step = tuple[str, tuple[float, ...]]


@dataclass(frozen=True, slots=True)
class Recipe:
    """Moves are composed and resampled once; effects follow, in order.

    With `grow` the canvas becomes whatever holds the moved image. Without it the view is its original's size.
    """

    steps: tuple[Step, ...]
    seed: int = 0
    grow: bool = True

    def __post_init__(self) -> None:
        for name, numbers in self.steps:
            check_operation(name)
            if len(numbers) != len(OPERATIONS[name]):
                raise CurateError(f"{name} takes {' and '.join(OPERATIONS[name])}, not {list(numbers)}.")

    def __str__(self) -> str:
        fields = {"version": VERSION, "seed": self.seed, "grow": self.grow, "steps": self.steps}
        return json.dumps(fields, separators=(",", ":"))


def as_recipe(recipe: Recipe | str) -> Recipe:
    """A recipe from its serialized form, which `str` gives."""
    if isinstance(recipe, Recipe):
        return recipe
    fields = json.loads(recipe)
    if fields["version"] != VERSION:
        raise CurateError(f"This view's recipe is of version {fields['version']}. Upgrade curate to draw it.")
    return Recipe(tuple((name, tuple(numbers)) for name, numbers in fields["steps"]), fields["seed"], fields["grow"])


def check_operation(name: str) -> None:
    if name not in OPERATIONS:
        raise CurateError(f"There is no operation {name!r}. Choose from {', '.join(OPERATIONS)}.")

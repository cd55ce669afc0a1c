"""The features of a piece, by name, and the sets that they form. Every value is text, or None where missing."""

from collections.abc import Sequence

from curate.core.errors import CurateError

Features = dict[str, str | None]

DESCRIPTIONS = {
    "lines": "F1 number of lines",
    "components_1": "F2 components on the third last line",
    "components_2": "F3 components on the second last line",
    "components_3": "F4 components on the last line",
    "first_letter": "F5 first letter of the country name",
    "last_letter": "F6 last letter of the country name",
    "noise": "F7 noise",
    "other_alphabet": "F8 different alphabet",
    "gap": "F9 gap in the name",
    "code_length": "F10 postal code's length",
    "code_line": "F11 postal code's line, from the bottom",
    "continent": "F12 continent",
    "line_first": "first letter on the last line",
    "line_last": "last letter on the last line",
    "line_length": "characters on the last line",
    "name_length": "length of the name",
    "code_format": "postal code's format",
    "first_bigram": "name's first two letters",
    "middle_bigram": "name's middle two letters",
    "last_bigram": "name's last two letters",
    "first_trigram": "name's first three letters",
    "last_trigram": "name's last three letters",
    "order": "order of city, code and country",
    "words_1": "words on the third last line",
    "words_2": "words on the second last line",
    "words_3": "words on the last line",
    "height": "character height",
    "aspect": "character aspect",
    "holes": "holes in the name",
    "roundness": "roundness of the name's characters",
}
_ALL = tuple(DESCRIPTIONS)
FEATURE_SETS = {
    "preliminary": (*_ALL[:4], "line_first", "line_last", "line_length"),
    "twelve": _ALL[:12],
    "all": _ALL,
}
MISSING = "?"


def feature_set(name: str) -> tuple[str, ...]:
    if name not in FEATURE_SETS:
        raise CurateError(f"There is no feature set {name!r}. Choose from {', '.join(FEATURE_SETS)}.")
    return FEATURE_SETS[name]


def to_vector(features: Features, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(features.get(name) or MISSING for name in names)


def from_vector(vector: Sequence[str]) -> Features:
    """A vector's length tells its feature set. One of any other length holds someone else's features."""
    own = (f"value_{at}_of_{len(vector)}" for at in range(1, len(vector) + 1))
    names = next((names for names in FEATURE_SETS.values() if len(names) == len(vector)), tuple(own))
    values = (str(int(value)) if value.isdecimal() and len(value) < 10 else value.upper() for value in vector)
    return {name: None if value in (MISSING, "-", "") else value for name, value in zip(names, values, strict=True)}

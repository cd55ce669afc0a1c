"""What counts as a character, when two texts count as the same, and where they differ.

Training, the audit and scoring all go through here, so that they agree.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from curate.core.errors import CurateError

if TYPE_CHECKING:
    import regex


def graphemes(text: str) -> list[str]:
    """The characters as a reader counts them: a letter with its accents is one."""
    return list(text) if is_plain(text) else _clusters().findall(text)


def is_plain(text: str) -> bool:
    """Whether each code point is certain to be a grapheme by itself."""
    return "\r" not in text and (text.isascii() or not _joiners().search(text))


@dataclass(frozen=True)
class Normalization:
    """A project's conventions. Calling it on a text applies them.

    It always composes (NFC, never NFKC), trims, and makes each run of white space or line breaks one space.
    Markup is declared by example, with `x` for what stands between the marks: `>x<`, `[x]`, `<del>x</del>`.
    """

    casefold: bool = False
    skip: tuple[str, ...] = ()
    """Markup that is removed with what it holds, such as crossed-out text."""
    unwrap: tuple[str, ...] = ()
    """Markup whose marks are removed, and whose contents stay."""
    equivalents: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Characters or strings, each with the one that it counts as."""

    def __post_init__(self) -> None:
        for example in (*self.skip, *self.unwrap):
            _markup(example)
        if "" in self.equivalents:
            raise CurateError("Give a character before the = sign, as in ’='.")

    @classmethod
    def from_json(cls, setting: Mapping[str, Any]) -> "Normalization":
        return cls(
            bool(setting.get("casefold")),
            tuple(setting.get("skip", ())),
            tuple(setting.get("unwrap", ())),
            dict(setting.get("equivalents", {})),
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"skip": list(self.skip), "unwrap": list(self.unwrap)}

    def __call__(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        if self.casefold or self.skip or self.unwrap or self.equivalents:
            text = unicodedata.normalize("NFC", self._declared(text))
        return " ".join(text.split())

    def has_markup(self, text: str) -> bool:
        """Whether the image shows something that the normalized text may not, such as a crossed-out word."""
        return any(_markup(example).search(text) for example in (*self.skip, *self.unwrap))

    def __str__(self) -> str:
        return ", ".join(
            [
                "NFC graphemes",
                "white space collapsed",
                "case ignored" if self.casefold else "case kept",
                *(f"{example} skipped" for example in self.skip),
                *(f"{example} unwrapped" for example in self.unwrap),
                *(f"{variant} counts as {usual or 'nothing'}" for variant, usual in self.equivalents.items()),
            ]
        )

    def _declared(self, text: str) -> str:
        for example in self.skip:
            text = _markup(example).sub("", text)
        for example in self.unwrap:
            text = _markup(example).sub(r"\1", text)
        if self.equivalents:
            pattern, usual = self._replacements
            text = pattern.sub(lambda found: usual[found[0]], text)
        # casefold() would write ß as ss, and so change the count of characters.
        return text.lower().replace("ς", "σ") if self.casefold else text

    @cached_property
    def _replacements(self) -> tuple[re.Pattern[str], dict[str, str]]:
        usual = {unicodedata.normalize("NFC", variant): same for variant, same in self.equivalents.items()}
        return re.compile("|".join(map(re.escape, sorted(usual, key=len, reverse=True)))), usual


class Piece(NamedTuple):
    """A stretch of two aligned texts. Where they differ, either side may be empty."""

    first: str
    second: str

    @property
    def same(self) -> bool:
        return self.first == self.second


def differences(first: str, second: str) -> list[Piece]:
    """Both texts cut into stretches that are in turn the same and different, by the fewest grapheme edits.

    Joining the pieces' `first` gives the first text in NFC, and likewise `second`.
    """
    from rapidfuzz.distance import Levenshtein

    left, right = (graphemes(unicodedata.normalize("NFC", text)) for text in (first, second))
    pieces: list[Piece] = []
    for edit in Levenshtein.opcodes(left, right):
        piece = Piece("".join(left[edit.src_start : edit.src_end]), "".join(right[edit.dest_start : edit.dest_end]))
        if edit.tag != "equal" and pieces and not pieces[-1].same:
            earlier = pieces.pop()
            piece = Piece(earlier.first + piece.first, earlier.second + piece.second)
        pieces.append(piece)
    return pieces


def some(values: Sequence[str], limit: int = 5) -> str:
    """For a message: `a, b and 3 more`."""
    return ", ".join(values[:limit]) + (f" and {len(values) - limit:,} more" if len(values) > limit else "")


def marked(first: str, second: str) -> str:
    """The differences in plain text: `Stra[ss→ß]e`."""
    return "".join(p.first if p.same else f"[{p.first}→{p.second}]" for p in differences(first, second))


@cache
def _markup(example: str) -> re.Pattern[str]:
    shape = re.fullmatch(r"(.*\W)x(\W.*)", example)
    if not shape:
        raise CurateError(f"Write markup as an x between its marks, as in '>x<' or '[x]', not {example!r}.")
    opening, closing = map(re.escape, shape.groups())
    # Marks pair within a line and innermost first, so that a stray one swallows nothing.
    return re.compile(f"{opening}((?:(?!{opening}).)*?){closing}")


@cache
def _clusters() -> "regex.Pattern[str]":
    import regex

    return regex.compile(r"\X")


@cache
def _joiners() -> "regex.Pattern[str]":
    import regex

    kinds = ("Extend", "ZWJ", "SpacingMark", "Prepend", "Regional_Indicator", "L", "V", "T")
    return regex.compile("[" + "".join(rf"\p{{GCB={kind}}}" for kind in kinds) + "]")


def listed_names(value: str, kind: str) -> list[str]:
    """The names that a group's value surely lists: `Anna; Bob`. A comma or a slash may stand within one name."""
    between = r"[;|\n\t、]"
    if kind == "writer":
        # A source may well be `Smith & Sons`.
        between += r"""|[&+]|['"]\s*,\s*['"]| (?i:and|und|et) """
    return [name.strip(" []'\"") for name in re.split(between, value)]


def names_of_group(value: str, kind: str) -> list[str]:
    """What an item with this value counts under: each name that it lists, or else the value as it is."""
    names = list(dict.fromkeys(filter(None, listed_names(value, kind))))
    return names if names[1:] and kind != "document" else [value]

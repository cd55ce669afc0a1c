"""Finding the postal code in a line, and the countries whose format it has."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from curate.countries import codes
from curate.countries.postal import postal_format, shape_of
from harness.mail.parsing.gazetteer import default_priors
from harness.mail.parsing.posteriors import Posteriors

AS_DIGITS = str.maketrans("oilszbgtq", "011526979")
# A house number is taken for a code, or a code is badly written, about so often.
NO_EVIDENCE, NO_EVIDENCE_SHORT = 0.06, 0.4
LETTERS_EXPLAINED = 20
LONGEST = 10
# A date's slashes are often read as ones.
DATE = re.compile(r"[0-3]?\d[ 1][01]?\d[ 1](19|20)\d\d|[0-3]?\d [0-3]?\d \d\d")
ONE_ERROR = 0.05
ONLY_THE_SHAPE = 0.5


@dataclass(frozen=True)
class PostalCode:
    start: int
    end: int
    digits: int
    spellings: tuple[str, ...]
    """The likeliest first. Short words beside the digits may belong to a code, and lookalikes may be digits."""

    def likeliest(self) -> str:
        """The longest spelling that is a code somewhere, or else the plainest."""
        whole = [spelling for spelling in self.spellings if _fit(spelling).max() == 1]
        return max(whole, key=len, default=self.spellings[0])

    @cached_property
    def ratios(self) -> np.ndarray:
        """For each country, how much likelier this code is on its mail than on any."""
        # A format that also accounts for the letters beside the digits explains more of the line.
        shortest = min(map(len, self.spellings))
        fits = np.zeros(len(codes()))
        for spelling in self.spellings:
            fit = _fit(spelling)
            fits = np.maximum(fits, np.where((fit == 1) & (len(spelling) > shortest), LETTERS_EXPLAINED, fit))
        uninformative = NO_EVIDENCE if self.digits >= 3 else NO_EVIDENCE_SHORT
        return uninformative + (1 - uninformative) * fits / (fits @ default_priors() + 0.01)


def find_code(line: Posteriors) -> PostalCode | None:
    """The run of words with the most digits, if it could be a code."""
    if DATE.fullmatch(line.spelt(0, len(line.text))):
        return None
    words = [piece for start, end in line.words() for piece in _detached(line.text, start, end)]
    texts = [line.text[start:end] for start, end in words]
    kinds = "".join("d" if _numeric(text) else "t" if len(text) <= 3 else " " for text in texts)
    runs = [run.span() for run in re.finditer("d+", kinds)]
    if not runs:
        return None
    first, last = max(runs, key=lambda run: sum(map(str.isdigit, "".join(texts[run[0] : run[1]]))))
    # A garbled town beside the code may look numeric too.
    while last - first > 1 and sum(map(len, texts[first:last])) > LONGEST:
        first, last = (first + 1, last) if len(texts[first]) >= len(texts[last - 1]) else (first, last - 1)
    core = "".join(texts[first:last])
    before = texts[first - 1] if first and kinds[first - 1] == "t" else ""
    after = texts[last] if kinds[last : last + 1] == "t" else ""
    digits = core.translate(AS_DIGITS)
    plain = [digits, core] if digits.isdigit() and sum(map(str.isdigit, core)) > 0.6 * len(core) else [core, digits]
    spellings = [left + middle + right for middle in plain for left in ("", before) for right in ("", after)]
    spellings = [spelling for spelling in dict.fromkeys(spellings) if 3 <= len(spelling) <= LONGEST]
    # One to three digits that open a line of words are a house number.
    if not spellings or (first == 0 and len(core) <= 3 and len(line.text) - len(core) > 3):
        return None
    return PostalCode(
        words[first][0],
        words[last - 1][1],
        sum(map(str.isdigit, core)),
        tuple(spelling.upper() for spelling in spellings),
    )


def _detached(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """A word, cut where a name runs into a number without a space."""
    if sum(map(str.isdigit, text[start:end])) < 2:
        return [(start, end)]
    pieces = re.finditer(r"[a-z]{4,}|(?:(?![a-z]{4}).)+", text[start:end])
    return [(start + piece.start(), start + piece.end()) for piece in pieces]


def _numeric(word: str) -> bool:
    return 3 * sum(map(str.isdigit, word)) >= len(word) - 1 and not word.isalpha()


@lru_cache(256)
def _fit(spelling: str) -> np.ndarray:
    fit = _shape_fit(shape_of(spelling)).copy()
    for country in np.flatnonzero(fit):
        if postal_format(codes()[country]).fits(spelling):
            fit[country] = 1
    return fit


@lru_cache(4096)
def _shape_fit(shape: str) -> np.ndarray:
    # Most countries share a few shapes.
    nearest = {
        shapes: min((Levenshtein.distance(shape, own) for own in shapes), default=2) for shapes in set(_shapes())
    }
    edits = [nearest[shapes] for shapes in _shapes()]
    return np.array([ONLY_THE_SHAPE, ONE_ERROR, 0])[np.minimum(edits, 2)]


@cache
def _shapes() -> list[tuple[str, ...]]:
    formats = [postal_format(code) for code in codes()]
    return [(*own.shapes, *(shape_of(own.prefix) + shape for shape in own.shapes)) for own in formats]

"""What the words found in an address say about its country, given where they stand.

Each word is weighed against the other words that claim the same ink, and against the probability that it is there for
another reason: `Peru` loses to `Perugia`, and `France Road` counts for little. The shares below are round figures
for how people address mail. Training rescales the three kinds of evidence that come of them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from curate.countries import codes
from harness.mail.parsing.domestic import domestic_priors
from harness.mail.parsing.gazetteer import (
    CONTINENT,
    ENDORSEMENT,
    NAME,
    STATE,
    STREET,
    default_priors,
    gazetteer,
)
from harness.mail.parsing.postcodes import DATE, PostalCode, find_code
from harness.mail.parsing.posteriors import FIRST_DIGIT, Posteriors

# The probability that a piece has no legible country name, no listed city, no state.
WITHOUT = np.array([0.05, 0.3, 0.8])
# Blocks are cut from mail that is known to go abroad. A whole piece may as well be domestic, and one
# with no postal code is mostly old and domestic.
WHOLE_WITHOUT_NAME, UNCODED_WITHOUT_NAME = 0.3, 0.6
# The probability that a line holds a word of each kind which says nothing about the destination.
BY_CHANCE = np.array([0.001, 0.02, 0.02, 0.002, 0.1, 0.1])
# Where the name stands: by its line, counted up from the last one of the address proper.
NAME_LINE = np.array([0.9, 0.06, 0.01, 0.003])
# What is left of a word's probability for each side on which other words adjoin it.
WORDS_BEFORE = np.array([0.15, 0.1, 0.7, 0.3, 0.5, 1])
WORDS_AFTER = np.array([0.01, 0.1, 0.1, 0.1, 0.5, 1])
DIGITS_BESIDE_NAME = 0.15
CITY_LINE = 0.35
# The first line names a person, and people are often called what places are.
FIRST_LINE = 0.02
# A whole piece surely opens with its addressee, even where nothing follows: `Georgia Williams` names no place.
ADDRESSEE = 1e-5
# Streets and firms are often called after places too, and the city comes below them.
STREET_OR_ABOVE = 0.02
SHORT_WORD = 10
LEAST_RATIO = 0.01
ASIDES = (CONTINENT, ENDORSEMENT)
# Such a line may stand so close to an address that it is taken in, but it names where the piece came from.
IMPRINT = re.compile(r"\b(PRINTED|MADE|IMPRIME|GREETINGS|PUBLISHED) ?(IN|EN|BY|FROM)|^WWW|\bPOSTAGE\b|. POST$")
# What a country's name counts for in a line that is hardly legible, and the legibility at which it counts in full.
ILLEGIBLE_TRUST, LEGIBLE = 0.1, 0.9
HOUSE_NUMBER = re.compile(r"\d{1,4}[a-z]{5}")


@dataclass(frozen=True)
class Line:
    """A line that has been read, and the senses of the words in it as parallel arrays."""

    number: int
    """From 0 at the top."""
    letters: Posteriors
    code: PostalCode | None
    words: np.ndarray
    kinds: np.ndarray
    owners: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    ratios: np.ndarray
    """How much likelier the line is if this sense is meant than if nothing in it concerns the destination."""
    claims: np.ndarray
    """The probability, from this line alone, that the word is really there."""

    @cached_property
    def text(self) -> str:
        """In capitals, with spaces for punctuation."""
        return self.letters.spelt(0, len(self.letters.text))

    @property
    def code_first(self) -> bool | None:
        """Whether the postal code stands before the town. None unless the line shows it."""
        if not self.code:
            return None
        before, after = self.code.start > 3, len(self.letters.text) - self.code.end > 3
        return after if before != after else None

    @cached_property
    def aside(self) -> bool:
        """Whether the line is no part of the address proper: `Air Mail`, a continent, a date or a stray mark."""
        covers = self.ends - self.starts >= 0.6 * len(self.letters.text)
        dated = self.code is None and DATE.fullmatch(self.text)
        return bool(dated) or len(self.letters.text) < 2 or self.claims[covers & _among(self.kinds, ASIDES)].sum() > 0.5

    @cached_property
    def street(self) -> bool:
        """Whether the line has a word such as `Road`, or opens with a house number."""
        numbered = self.code is None and HOUSE_NUMBER.match(self.letters.text)
        return bool(numbered or self.claims[self.kinds == STREET].sum() > 0.9)


@dataclass(frozen=True)
class Element:
    """One sense of one word, and how much it counts for its country."""

    line: Line
    sense: int
    ratio: float

    @property
    def span(self) -> tuple[int, int]:
        return int(self.line.starts[self.sense]), int(self.line.ends[self.sense])

    @property
    def owner(self) -> int:
        return int(self.line.owners[self.sense])

    @property
    def word(self) -> str:
        return gazetteer().words[self.line.words[self.sense]]


def interpret(number: int, letters: Posteriors, thorough: bool = False) -> Line:
    known = gazetteer()
    hits = known.lexicon.spot(letters, thorough)
    senses, hit = known.senses(hits.words)
    kinds, owners, starts, ends = known.kinds[senses], known.owners[senses], hits.starts[hit], hits.ends[hit]
    likelihoods = np.exp(hits.ratios[hit].clip(max=200)) * known.shares[senses]
    # Arbitrary text is seldom as short as `UK` alone on a line, and seldom a word of two letters before a code.
    if len(letters.text) <= 3:
        likelihoods[ends - starts == len(letters.text)] *= SHORT_WORD
    short = (kinds == STATE) & (ends - starts <= 3) & (letters.gaps[starts] > 0.5)
    if code := find_code(letters):
        likelihoods[short & (ends == code.start)] *= SHORT_WORD
    else:
        likelihoods[short & (starts > 2) & (ends == len(letters.text))] *= SHORT_WORD**0.5
    usual = np.where(kinds <= STATE, default_priors()[owners], 1) * likelihoods
    overlapping = partial(_overlapping, starts, ends)
    # A word by itself between two breaks is as likely to be one kind as another; by chance, none is likely.
    claims = 0.3 * usual / (1 + overlapping(0.3 * usual))
    placed = _placed(letters, kinds, starts, ends, claims)
    ratios = likelihoods * placed / (1 + overlapping(usual * BY_CHANCE[kinds] * np.sqrt(placed)))
    kept = ratios > LEAST_RATIO
    columns = (hits.words[hit], kinds, owners, starts, ends, ratios, claims)
    return Line(number, letters, code, *(column[kept] for column in columns))


def _overlapping(starts: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each span, the total weight of those that overlap it, itself included. Thousands may share a few places."""
    size = int(ends.max(initial=0)) + 1
    places, place = np.unique(starts * size + ends, return_inverse=True)
    first, last = np.divmod(places, size)
    return (((first[:, None] < last) & (last[:, None] > first)) @ np.bincount(place, weights))[place]


def _placed(
    letters: Posteriors, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray, claims: np.ndarray
) -> np.ndarray:
    """How usual each word's neighbours in the line are for its kind."""
    size = len(letters.text)
    digits = letters.runs[:, 2] >= FIRST_DIGIT
    at = np.arange(size)
    covered = (at >= starts[:, None]) & (at < ends[:, None])
    # A city may be followed by its state and country, and any word by an endorsement.
    trailing = (claims * _among(kinds, (NAME, STATE, *ASIDES))) @ covered > 0.3
    aside = (claims * _among(kinds, ASIDES)) @ covered > 0.3
    in_code = digits.copy()
    for start, end in letters.words():
        in_code[start:end] |= digits[start:end].mean() >= 0.3
    before, after = at < starts[:, None], at >= ends[:, None]
    explained = np.where((kinds == NAME)[:, None], aside, trailing)
    words_before = (before & ~in_code).sum(1)
    words_after = (after & ~in_code & ~explained).sum(1)
    # A letter or two may be part of a code, or a blot.
    placed = WORDS_BEFORE[kinds] ** np.minimum(words_before / 3, 1) * WORDS_AFTER[kinds] ** np.minimum(
        words_after / 3, 1
    )
    beside_digits = (kinds == NAME) & ((after & in_code).any(1) | ((before & in_code).any(1) & (words_before < 3)))
    street = (claims * (kinds == STREET)) @ covered > 0.5
    return placed * np.where(beside_digits, DIGITS_BESIDE_NAME, 1) * np.where((street & ~covered).any(1), 0.2, 1)


def _trust(line: Line) -> np.ndarray:
    """Joined-up script that cannot be read resembles some country's name more often than arbitrary text does."""
    legibility = line.letters.confidences.mean() if line.letters.text else 0
    return np.where(line.kinds == NAME, ILLEGIBLE_TRUST ** np.clip((LEGIBLE - legibility) / 0.2, 0, 1), 1)


def _among(kinds: np.ndarray, chosen: Sequence[int]) -> np.ndarray:
    """`np.isin` takes ten times as long on arrays this small."""
    return (kinds[:, None] == chosen).any(1)


def probabilities_from(evidence: np.ndarray) -> np.ndarray:
    """Of each country, with nothing learned."""
    logs = evidence.sum(0)
    probabilities = default_priors() * np.exp(logs - logs.max())
    return probabilities / probabilities.sum()


class Address:
    """The lines read so far, from the bottom up, and what they say together."""

    def __init__(self, lines: Sequence[Line], total: int, whole: bool = False) -> None:
        """`total` counts the unread lines too. On a `whole` piece, nothing of the address has been cut off."""
        self.lines = lines
        self._weights = []
        rank, in_street = 0, False
        for line in lines:
            by_kind = np.array([NAME_LINE[min(rank, len(NAME_LINE) - 1)], CITY_LINE, CITY_LINE, 1, 1, 1])
            in_street = in_street or (rank > 0 and line.street)
            if line.number == 0 and total > 2:
                by_kind[: STATE + 1] *= FIRST_LINE
            if in_street:
                by_kind[: STATE + 1] *= STREET_OR_ABOVE
            weights = line.ratios * by_kind[line.kinds]
            if whole and line.number == 0 and not line.code:
                alone = (line.kinds == NAME) & (line.ends - line.starts == len(line.letters.text))
                weights *= np.where(alone | (line.kinds > STATE), 1, ADDRESSEE)
            imprint = whole and IMPRINT.search(line.text)
            if whole:
                weights *= np.where(line.kinds > STATE, 1, 0 if imprint else _trust(line))
            self._weights.append(weights)
            rank += not (line.aside or imprint)

        totals = np.zeros((STATE + 1, len(codes())))
        for line, weights in zip(lines, self._weights, strict=True):
            own = line.kinds <= STATE
            kinds, owners, starts, ends = line.kinds[own], line.owners[own], line.starts[own], line.ends[own]
            odds = weights[own] * ((1 - WITHOUT) / WITHOUT)[kinds]
            # One word is a country's name or its city, never both: such senses must add up, and not multiply.
            competing = (owners[:, None] == owners) & (kinds[:, None] > kinds)
            competing &= (starts[:, None] < ends) & (ends[:, None] > starts)
            np.add.at(totals, (kinds, owners), odds / (1 + competing @ odds))
        name, city, state = np.log1p(totals)
        # A misread word may hold a digit or two; failing better, the lowest code counts.
        coded = [line for line in lines if line.code and (line.number or total <= 2)]
        self.coded = max(coded, key=lambda line: min(3, line.code.digits if line.code else 0), default=None)
        code = np.log(self.coded.code.ratios) if self.coded and self.coded.code else np.zeros(len(codes()))
        if whole:
            without = WHOLE_WITHOUT_NAME if self.coded else UNCODED_WITHOUT_NAME
            named = totals[NAME] * WITHOUT[NAME] / (1 - WITHOUT[NAME]) * (1 - without) / without
            domestic = domestic_priors([line.text for line in lines], self.coded.code_first if self.coded else None)
            name = np.log(domestic / default_priors() + named)
        self.evidence = np.stack([name, city + state, code])
        """Log likelihood ratios by country: of the name, of the city or state, and of the postal code."""

    def probabilities(self) -> np.ndarray:
        return probabilities_from(self.evidence)

    def best(self, kinds: Sequence[int], country: int | None = None) -> Element | None:
        """The strongest word of these kinds, among those that speak for a country if one is given."""
        found = []
        for line, weights in zip(self.lines, self._weights, strict=True):
            ratios = weights * _among(line.kinds, kinds) * (True if country is None else line.owners == country)
            if ratios.any():
                found.append(Element(line, int(ratios.argmax()), float(ratios.max())))
        return max(found, key=lambda element: element.ratio, default=None)

    def likeliest(self, kinds: Sequence[int]) -> Element | None:
        """The word of these kinds that is most surely there, if any is likelier than not."""
        found = []
        for line, weights in zip(self.lines, self._weights, strict=True):
            placed = line.kinds <= STATE
            odds = weights * _among(line.kinds, kinds) * np.where(placed, default_priors()[line.owners], 0.01)
            odds *= np.where(placed, 1 / WITHOUT[line.kinds.clip(max=STATE)], 1)
            if odds.max(initial=0) > 1:
                found.append(Element(line, int(odds.argmax()), float(odds.max())))
        return max(found, key=lambda element: element.ratio, default=None)

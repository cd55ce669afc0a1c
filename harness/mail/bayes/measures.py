"""Measuring the features on a parsed piece. Nothing here sees the truth, or the country that is finally chosen."""

from dataclasses import dataclass

import numpy as np

from curate.countries import codes
from curate.countries.places import CONTINENTS, continent_of
from curate.countries.postal import shape_of
from curate.countries.spelling import is_latin
from curate.imaging.components import HEIGHT, WIDTH
from harness.mail.bayes.features import Features
from harness.mail.bayes.initials import end_letters
from harness.mail.parsing.gazetteer import CITY, CONTINENT, NAME, STATE
from harness.mail.parsing.grammar import Element
from harness.mail.parsing.parser import USUAL_LINES, Parse
from harness.mail.parsing.shapes import Shapes

NOISY = 0.2
# A recognizer makes out at least this share of the letters of Latin writing, counting each by its confidence.
LEAST_READ = 0.55


@dataclass(frozen=True)
class Name:
    """The country name as found. Its letters are the recognizer's own, not those of the name that they resemble."""

    element: Element
    shapes: Shapes
    first: tuple[str, float]
    last: tuple[str, float]

    @property
    def letters(self) -> str:
        return self.element.line.letters.text[slice(*self.element.span)].upper()

    @property
    def lengths(self) -> tuple[int, int, int]:
        """By the parser, the word recognizer and the character recognizer."""
        return self.shapes.letter_count, len(self.element.word), len(self.letters)


def reconcile(parser: int, word: int, characters: int, cursive: bool) -> int:
    """What two estimates agree on; failing that, the estimate of the recognizer that suits the hand."""
    if parser in (word, characters):
        return parser
    return word if cursive else characters


def find_name(parsed: Parse) -> Name | None:
    element = parsed.address.likeliest([NAME])
    if element is None:
        return None
    letters = element.line.letters
    return Name(element, parsed.shapes(letters.outline(*element.span)), *end_letters(letters, *element.span))


def measure(parsed: Parse, name: Name | None) -> Features:
    values = _of_block(parsed) | _of_locality(parsed, name) | (_of_name(name) if name else {})
    return {feature: str(value).upper() for feature, value in values.items()}


def _of_block(parsed: Parse) -> dict[str, object]:
    values: dict[str, object] = {"lines": len(parsed.crops)}
    lines = parsed.last_shapes
    if not lines:
        return values
    for number, shapes in enumerate([None] * (USUAL_LINES - len(lines)) + lines, 1):
        values[f"components_{number}"] = len(shapes.stats) if shapes else 0
        values[f"words_{number}"] = shapes.word_count if shapes else 0
    values["noise"] = int(max(shapes.noise for shapes in lines) > NOISY)
    values["other_alphabet"] = int(_other_alphabet(parsed))
    if len(solid := np.concatenate([shapes.solid for shapes in lines])):
        # In half octaves of pixels, and in quarters.
        values["height"] = round(2 ** (round(2 * np.log2(np.median(solid[:, HEIGHT]) / parsed.ink.scale)) / 2))
        values["aspect"] = min(12, round(4 * float(np.median(solid[:, WIDTH] / solid[:, HEIGHT]))))
    if last := parsed.lines[0].letters.text:
        values |= {"line_first": last[0], "line_last": last[-1], "line_length": len(last)}
    return values


def _other_alphabet(parsed: Parse) -> bool:
    """Greek, Cyrillic and flowing Arabic have as many transitions as Latin, so the recognizer is heard too."""
    if 2 * sum(shapes.unlike_latin for shapes in parsed.last_shapes) >= len(parsed.last_shapes):
        return True
    lines = list(zip(parsed.lines, parsed.last_shapes[::-1], strict=False))
    text = "".join(read.text for line, _ in lines for _, read in parsed.read[line.number])
    if sum(not is_latin(character) for character in text) >= 2:
        return True
    # Any alphabet may have our digits, and a postmark hides Latin letters too.
    clean = [(line.letters, shapes) for line, shapes in lines if not shapes.ruled]
    digits = sum(character.isdigit() for letters, _ in clean for character in letters.text)
    written = sum(shapes.letter_count for _, shapes in clean) - digits
    return written >= 4 and sum(letters.confidences.sum() for letters, _ in clean) - digits < LEAST_READ * written


def _of_name(name: Name) -> dict[str, object]:
    letters = name.letters
    holes, roundness = name.shapes.holes_and_roundness()
    start, end = name.element.span
    # Ink alone breaks words that a loose hand spreads out, and misses gaps that noise fills.
    by_ink = 1 - sum(cut.probability for cut in name.shapes.word_hypotheses if len(cut.spans) == 1)
    by_reading = name.element.line.letters.gaps[start + 1 : end].max(initial=0)
    return {
        "first_letter": name.first[0],
        "last_letter": name.last[0],
        "gap": int(0.35 * by_ink + 0.65 * by_reading > 0.5),
        "name_length": reconcile(*name.lengths, name.shapes.cursive),
        "first_bigram": letters[:2],
        "middle_bigram": letters[max(0, len(letters) // 2 - 1) :][:2],
        "last_bigram": letters[-2:],
        "first_trigram": letters[:3],
        "last_trigram": letters[-3:],
        "holes": min(holes, 8),
        "roundness": round(10 * roundness),
    }


def _of_locality(parsed: Parse, name: Name | None) -> dict[str, object]:
    address = parsed.address
    values: dict[str, object] = {"code_length": 0, "code_line": 0, "code_format": "none"}
    place, continent = address.likeliest([CITY, STATE]), address.likeliest([CONTINENT])
    # T for the town, P for the postal code, C for the country.
    order = {mark: (e.line.number, e.span[0]) for mark, e in (("T", place), ("C", name and name.element)) if e}
    if address.coded and (code := address.coded.code):
        spelling = code.likeliest()
        values = {
            "code_length": len(spelling),
            "code_line": len(parsed.crops) - address.coded.number,
            "code_format": shape_of(spelling),
        }
        order["P"] = address.coded.number, code.start
    if order:
        values["order"] = "".join(sorted(order, key=order.__getitem__))
    if continent:
        values["continent"] = list(CONTINENTS)[continent.owner]
    elif place:
        values["continent"] = continent_of(codes()[place.owner])
    return values

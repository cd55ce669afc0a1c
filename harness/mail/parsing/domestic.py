"""Where a piece goes if it names no country: mostly to the country in which it was posted, whose habits it follows."""

import re
from functools import cache

import numpy as np

from curate.countries import codes
from curate.countries.postal import postal_format
from harness.mail.parsing.gazetteer import default_priors

# A few posts carry most of the world's letters. These are round shares.
SHARES = {"US": 0.35, "GB": 0.07, "DE": 0.06, "FR": 0.04, "CA": 0.02, "IT": 0.015, "AU": 0.015, "NL": 0.01}
# Titles and words for streets, by the countries whose own mail has them.
WORDS = {
    "US GB CA AU IE NZ ZA IN": r"^(MRS?|MISS?|MESSRS|MASTER|PVT|PFC|CPL|SGT|CAPT|REV)\b|\bR ?F ?D\b|^(P ?O )?BOX\b"
    r"|\w (ST|STREET|AVE|ROAD|RD|LANE|DRIVE|TERRACE|ESQ)$",
    "DE AT CH": r"^(HERRN?|FRAU|FRAULEIN|FRL|FAMILIE)\b|(STR|STRASSE|WEG|PLATZ|GASSE)\b|POSTFACH",
    "FR BE CH CA LU": r"^(MONSIEUR|MADAME|MADEMOISELLE|MME|MLLE)\b|\b(RUE|CHEMIN|CEDEX)\b",
    "IT CH": r"^(SIG|SIGNOR[AE]?|SIGNORINA|EGR|GENT)\b|\b(VIALE|PIAZZA|CORSO)\b|^VIA (?!AIR|AER)",
    "ES MX AR CL CO PE": r"^(SRA?|SRTA|SENORA?)\b|\b(CALLE|AVDA|PLAZA)\b",
    "NL BE": r"^(DHR|MEVR|MEVROUW)\b|(STRAAT|LAAN|GRACHT)\b|POSTBUS",
}
# How much likelier such a word is there than elsewhere, and a code that stands where that post wants it.
OWN_WORD, OWN_ORDER = 12.0, 8.0


def domestic_priors(texts: list[str], code_first: bool | None) -> np.ndarray:
    """Each country's probability, given the lines in capitals, and whether a postal code stands before the town."""
    shares, first = _tables()
    text = "\n".join(texts)
    for countries, pattern in WORDS.items():
        if re.search(pattern, text, re.MULTILINE):
            shares = shares * np.where(_among(countries), OWN_WORD, 1)
    if code_first is not None:
        shares = shares * np.where(first == code_first, OWN_ORDER, 1)
    return shares / shares.sum()


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    shares = np.array([SHARES.get(code, 0.0) for code in codes()])
    layouts = ["".join(postal_format(code).layout) for code in codes()]
    first = [0 <= layout.find("{code}") < layout.find("{city}") for layout in layouts]
    return shares + (1 - shares.sum()) * default_priors(), np.array(first)


@cache
def _among(countries: str) -> np.ndarray:
    return np.isin(codes(), countries.split())

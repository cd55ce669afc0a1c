"""The words that an address may hold, with the countries that each speaks for and how often it is written."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from curate.countries import codes, everyday, fold, names_of
from curate.countries.places import CONTINENTS, cities_of, population_of, states_of, towns_of
from curate.countries.regions import written_regions
from curate.countries.tables import kept
from harness.mail.parsing.spotting import Lexicon

NAME, CITY, STATE, CONTINENT, ENDORSEMENT, STREET = range(6)

# The share of a country's mail that bears a name of each kind.
NAME_SHARES = {
    "english": 0.6,
    "abbreviation": 0.15,
    "everyday": 0.06,
    "native": 0.08,
    "official": 0.02,
    "foreign": 0.015,
    "other": 0.0005,
    "code": 0.004,
}
ENDORSEMENTS = (
    "Air Mail|By Air Mail|Via Air Mail|Via Air|By Air|Par Avion|Luftpost|Mit Luftpost|Correo Aereo|Via Aerea|Por Avion"
    "|Posta Aerea|Luchtpost|Priority|Prioritaire|Priority Mail|First Class|Registered|Registered Mail|Recommande"
    "|Einschreiben|Express|Urgent|Fragile|Personal|Confidential|Printed Matter|Surface Mail|Do Not Bend|Please Forward"
    "|Small Packet|Overseas|International"
)
STREET_WORDS = (
    "Street|Road|Avenue|Lane|Drive|Place|Square|Court|Terrace|Close|Gardens|Park|Hill|Way|Boulevard|Highway|PO Box|Rue"
    "|Chemin|Via|Viale|Piazza|Calle|Avenida|Plaza|Rua|Strasse|Platz|Weg|Allee|Straat|Ulica|Flat|Apartment|Floor"
)
REGIONS = {
    "AF": "Afrique|Afrika|West Africa|East Africa|North Africa",
    "AS": "Asie|Asien|Middle East|Far East|South East Asia",
    "EU": "Europa|Scandinavia",
    "NA": "Central America|West Indies|Caribbean",
    "OC": "South Pacific",
    "SA": "Sudamerica|Amerique du Sud",
}
# A smaller town is rarely written in any spelling but its own.
WELL_KNOWN = 50_000
# Every country has villages too, so that even its only town does not get all its mail.
UNLISTED_PEOPLE = 50_000
# Where a state or county is part of an address, it is written so many times as often as in the world at large.
REGION_WRITTEN = 4.0


@dataclass(frozen=True)
class Gazetteer:
    """A word has one or more senses, which are consecutive rows of `kinds`, `owners` and `shares`."""

    lexicon: Lexicon
    words: list[str]
    first_senses: np.ndarray
    kinds: np.ndarray
    owners: np.ndarray
    """An index into `codes()`, or into CONTINENTS."""
    shares: np.ndarray
    """The probability of this word, given its kind and owner."""

    def senses(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every sense of these words, and for each its word's position among them."""
        counts = self.first_senses[words + 1] - self.first_senses[words]
        positions = np.repeat(np.arange(len(words)), counts)
        skips = self.first_senses[words] - (counts.cumsum() - counts)
        return skips[positions] + np.arange(counts.sum()), positions


@cache
def gazetteer() -> Gazetteer:
    table = kept("gazetteer", _build)
    words = table["words"].split()
    counts, kinds, owners = (np.array(table[column]) for column in ("counts", "kinds", "owners"))
    shares = np.exp(np.array(table["logs"]) / 10)
    firsts = np.concatenate([[0], counts.cumsum()])
    usual = (kinds >= CONTINENT) | ((kinds == NAME) & (shares >= NAME_SHARES["everyday"] * 0.9))
    always = np.flatnonzero(np.logical_or.reduceat(usual, firsts[:-1]))
    lexicon = Lexicon(words, np.log(np.maximum.reduceat(shares, firsts[:-1])), always)
    return Gazetteer(lexicon, words, firsts, kinds, owners, shares)


@cache
def default_priors() -> np.ndarray:
    """Each country's share of mail when nothing is known: it grows with population, but more slowly."""
    weights = np.array([max(population_of(code), 1000) for code in codes()]) ** 0.5
    return weights / weights.sum()


def _build() -> dict[str, object]:
    senses: dict[str, dict[tuple[int, int], float]] = defaultdict(lambda: defaultdict(float))
    for text, kind, owner, share in _entries():
        word = fold(text)
        if word.isascii() and word.isalpha() and len(word) >= (3 if kind == CITY else 2):
            senses[word][kind, owner] += share
    for meant in senses.values():
        # `England` is listed as a state too, and as such would be far likelier to be there by chance.
        for kind, owner in list(meant):
            if kind == STATE and meant.get((NAME, owner), 0) >= NAME_SHARES["everyday"]:
                del meant[kind, owner]
    rows = [(*sense, share) for meant in senses.values() for sense, share in meant.items()]
    kinds, owners, shares = zip(*rows, strict=True)
    return {
        "words": " ".join(senses),
        "counts": [len(meant) for meant in senses.values()],
        "kinds": kinds,
        "owners": owners,
        "logs": np.rint(10 * np.log(shares)).astype(int).tolist(),
    }


def _entries() -> Iterator[tuple[str, int, int, float]]:
    countries = {name.text for code in codes() for name in names_of(code) if name.kind != "other"}
    for owner, code in enumerate(codes()):
        yield from ((name.text, NAME, owner, NAME_SHARES[name.kind]) for name in names_of(code))
        cities = cities_of(code)
        sizes = np.array([max(city.population, 1000) for city in cities], float)
        people = float(sizes.sum()) + UNLISTED_PEOPLE
        for city, share in zip(cities, (sizes / people).tolist(), strict=True):
            yield city.name, CITY, owner, share
            if city.population >= WELL_KNOWN:
                others = [name for name in city.other_names if 4 <= len(name) <= 20]
                yield from ((name, CITY, owner, 0.3 * share / len(others)) for name in others)
        listed = {city.name for city in cities} | countries
        towns = (town for town in towns_of(code) if town.population < 15_000 and len(town.name) > 3)
        # A small town that is called what a city or a country is would only add to the doubt.
        yield from ((t.name, CITY, owner, max(t.population, 1000) / people) for t in towns if t.name not in listed)
        states = states_of(code)
        yield from ((text, STATE, owner, 0.5 / len(states)) for state in states for text in state)
        regions = written_regions(code)
        for spellings in regions:
            distinct = set(map(fold, spellings))
            yield from ((text, STATE, owner, REGION_WRITTEN / len(regions) / len(distinct)) for text in distinct)
    for table, share in ((everyday.AMBIGUOUS, 0.1), (everyday.FORMER, 0.003)):
        for names, meant in table.items():
            for place, code in enumerate(meant.split(), 1):
                spelt = (name for name in names.split("|") if len(name) > 3 or name == "DDR")
                yield from ((name, NAME, codes().index(code), share / place) for name in spelt)
    for owner, (code, name) in enumerate(CONTINENTS.items()):
        yield from ((text, CONTINENT, owner, 0.3) for text in [name, *REGIONS.get(code, "").split("|")])
    for phrases, kind in ((ENDORSEMENTS, ENDORSEMENT), (STREET_WORDS, STREET)):
        yield from ((text, kind, 0, 0.05) for text in phrases.split("|"))

"""The words of an invented address, laid out as its country's post office asks."""

import random
from dataclasses import dataclass
from functools import cache

from curate.countries import codes, fold, name_of, names_of
from curate.countries.places import cities_of, population_of, states_of
from curate.countries.postal import postal_format
from harness.synth.writers import writable

PLACES = {"last line": 0.7, "shared line": 0.15, "earlier line": 0.1, "absent": 0.05}
"""Where the country's name stands, and how often."""

# These come first, whatever their size, so that a small set has familiar destinations and names that look alike.
FIRST_COUNTRIES = "GB DE FR CA AU IT JP MX ES NL AT CH IN BR SE IE ZA NZ PL CN AR PH GR NO PT BE DK KR NG NE SK SI"
GIVEN_NAMES = (
    "Ada Amir Anna Bruno Carla Chen David Elena Emil Fatima Grace Hana Ivan Jorge Julia Kenji Kwame Lars Lucy Maria "
    "Nadia Omar Paul Priya Quentin Rosa Sven Tom Uma Victor Wei Xavier Yuki Zoe"
)
FAMILY_NAMES = (
    "Adams Baker Becker Costa Diaz Dubois Evans Fischer Garcia Hansen Ito Jones Khan Kowalski Lopez Meyer Novak Okafor "
    "Patel Quinn Rossi Silva Tanaka Ulrich Vogel Walker Young Zhang"
)
STREET_NAMES = "Park Mill Church Station Harbour Queen Market Bridge Lake Garden Oxford Maple Victoria Union Hill"
STREETS = (
    "{number} {street} Road", "{number} {street} Street", "{number} {street} Ave", "{number} rue {family}",
    "Via {family} {number}", "Calle {family} {number}", "{family}weg {number}", "PO Box {number}",
)  # fmt: skip
FIRMS = ("{family} Ltd", "c/o {family}", "Hotel {street}", "{street} House", "Flat {number}", "{family} and Sons")
AFTERWORDS = ("Air Mail", "By Air Mail", "Par Avion", "Priority", "Do not bend", "Printed Matter")
SPELLING_WEIGHTS = {"everyday": 3.0, "abbreviation": 3.0, "native": 3.0, "official": 1.0, "foreign": 0.3}
LONGEST_NAME = 26


@dataclass(frozen=True, slots=True)
class Address:
    lines: tuple[str, ...]
    country: str
    written: str
    """The country's name as it stands in `lines`; empty if it is absent."""
    place: str
    """A key of `PLACES`."""
    postal_code: str
    blanked: bool = False
    """Whether the lines below the addressee's were painted out, leaving a gap."""

    @property
    def name_line(self) -> int:
        """The line with the country's name; the last if it has none."""
        return len(self.lines) - (2 if self.place == "earlier line" else 1)


@cache
def destinations() -> tuple[str, ...]:
    """Every country with a town to write to: some familiar ones, then the rest by population."""
    ranked = dict.fromkeys([*FIRST_COUNTRIES.split(), *sorted(codes(), key=population_of, reverse=True)])
    return tuple(code for code in ranked if towns(code))


def make_address(country: str, rng: random.Random, place: str | None = None) -> Address:
    place = place or rng.choices(list(PLACES), list(PLACES.values()))[0]
    postal, listed = postal_format(country), towns(country)
    city, code = rng.choices(listed, [1 / (rank + 1) for rank in range(len(listed))])[0], postal.sample(rng)
    states = [short for state in states_of(country) if len(short := writable(state.abbreviation)) > 1]
    state = rng.choice(states) if states and rng.random() < 0.7 else ""
    lines = [f"{rng.choice(GIVEN_NAMES.split())} {rng.choice(FAMILY_NAMES.split())}"]
    for templates in (FIRMS, STREETS) if rng.random() < 0.25 else (STREETS,):
        family, street = rng.choice(FAMILY_NAMES.split()), rng.choice(STREET_NAMES.split())
        lines.append(rng.choice(templates).format(family=family, street=street, number=int(400 ** rng.random())))
    layout = postal.layout if any("{city}" in line for line in postal.layout) else ("{city} {code}",)
    if len(layout) > 1 and rng.random() < 0.4:
        layout = (" ".join(layout),)
    filled = (writable(line.format(code=code, city=city, state=state)) for line in layout)
    lines += filter(None, (line.replace(" ,", ",").strip(" ,-/") for line in filled))

    written = "" if place == "absent" else _spelling(country, rng)
    if place == "shared line":
        lines[-1] += rng.choice([" ", " ", ", "]) + written
    elif written:
        lines.append(written)
    if place == "earlier line":
        lines.append(rng.choice(AFTERWORDS))
    return Address(tuple(lines), country, written, place, code)


def _spelling(country: str, rng: random.Random) -> str:
    others = [
        (name.text, SPELLING_WEIGHTS[name.kind])
        for name in names_of(country)
        if name.kind in SPELLING_WEIGHTS and len(name.text) <= LONGEST_NAME and _legible(name.text)
    ]
    text = name_of(country)
    if others and rng.random() < 0.2:
        text = rng.choices([other for other, _ in others], [weight for _, weight in others])[0]
    return writable(text.upper() if rng.random() < 0.4 else text)


@cache
def towns(country: str) -> list[str]:
    return [writable(city.name) for city in cities_of(country)[:25] if len(city.name) <= 18 and _legible(city.name)]


def _legible(name: str) -> bool:
    return fold(writable(name)) == fold(name) and not set(name) & set("()/,")

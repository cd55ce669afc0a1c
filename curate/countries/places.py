"""Cities, states and continents, from GeoNames (CC BY 4.0), Google's address metadata and ISO 3166-2."""

from functools import cache
from typing import NamedTuple

from curate.countries.names import codes
from curate.countries.spelling import is_latin
from curate.countries.tables import kept, shipped

CONTINENTS = {
    "AF": "Africa",
    "AN": "Antarctica",
    "AS": "Asia",
    "EU": "Europe",
    "NA": "North America",
    "OC": "Oceania",
    "SA": "South America",
}
# Where much mail goes to small towns, and names no country.
SMALL_TOWNS = ("AU", "CA", "GB", "IE", "NZ", "US")


class City(NamedTuple):
    name: str
    population: int
    other_names: list[str]
    """In Latin letters, in no order: `Wien` and `Vienne` for Vienna."""


class Town(NamedTuple):
    name: str
    population: int
    state: str
    """GeoNames' code for its state, which in the United States is the postal one."""


class State(NamedTuple):
    name: str
    abbreviation: str
    """As written on mail, such as `NSW`. Empty where there is none."""


def continent_of(country: str) -> str:
    """A key of `CONTINENTS`."""
    return shipped("countries")[country]["continent"]


def population_of(country: str) -> int:
    return shipped("countries")[country]["population"]


def cities_of(country: str) -> list[City]:
    """Capitals and towns of over 15,000 people, the largest first."""
    return [City(*city) for city in shipped("cities").get(country, ())]


def towns_of(country: str) -> list[Town]:
    """Places of over 1,000 people, the largest first. Only the countries of `SMALL_TOWNS` have any."""
    return [Town(*town) for town in shipped("towns").get(country, ())]


def states_of(country: str) -> list[State]:
    """States, provinces and counties, in Latin letters."""
    return [State(*state) for state in _states().get(country, ())]


@cache
def _states() -> dict[str, list]:
    def build() -> dict[str, list]:
        from i18naddress import load_validation_data

        states = {}
        for country in codes():
            rules = load_validation_data(country.lower())[country]
            keys = rules.get("sub_keys", "").split("~")
            names = (rules.get("sub_lnames") or rules.get("sub_names") or "~".join(keys)).split("~")
            found = [
                (name, key if key.isascii() and key.isupper() and len(key) <= 3 else "")
                for name, key in zip(names, keys, strict=False)
                if name and is_latin(name)
            ]
            states[country] = found or [(name, "") for name in shipped("countries")[country]["subdivisions"]]
        return states

    return kept("states", build)

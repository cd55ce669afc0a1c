"""Countries: their names in any usual spelling, postal formats, cities, states and continents."""

from curate.countries.names import codes, complete, name_of, names_of
from curate.countries.resolver import Resolution, resolve
from curate.countries.spelling import fold

__all__ = ["Resolution", "codes", "complete", "fold", "name_of", "names_of", "resolve"]

"""What each country is called."""

from functools import cache
from typing import Literal, NamedTuple

from curate.countries.spelling import fold
from curate.countries.tables import kept

NameKind = Literal["english", "everyday", "abbreviation", "official", "code", "native", "foreign", "other"]


class Name(NamedTuple):
    """`foreign` names are in the languages common on international mail; `other` ones in about forty more."""

    text: str
    kind: NameKind


def codes() -> tuple[str, ...]:
    """Every ISO 3166 alpha-2 code, and XK for Kosovo, in order."""
    return tuple(_english())


def name_of(code: str) -> str:
    """The everyday English name, or the code itself if it is no country's."""
    return _english().get(code, code)


def names_of(code: str) -> list[Name]:
    """All of a country's names in any script, the everyday English one first."""
    return [Name(*name) for name in _all().get(code, ())]


def complete(prefix: str, limit: int = 10) -> list[str]:
    """The codes of the countries whose names start so: exact spellings first, then English names, then the rest."""
    start = fold(prefix)
    if not start:
        return []
    english = sorted(_english().items(), key=lambda country: country[1])
    found = [
        *spellings().get(start, "").split(),
        *(code for code, name in english if fold(name).startswith(start)),
        *(code for code, name in english if any(fold(word).startswith(start) for word in name.split())),
        *(code for spelling, meant in spellings().items() if spelling.startswith(start) for code in meant.split()),
    ]
    return list(dict.fromkeys(found))[:limit]


@cache
def spellings() -> dict[str, str]:
    """The codes, separated by spaces, that each folded spelling may mean."""

    def build() -> dict[str, str]:
        from curate.countries.catalogue import index_names

        return index_names()

    return kept("spellings", build)


@cache
def _english() -> dict[str, str]:
    return kept("english", lambda: {code: names[0][0] for code, names in _all().items()})


@cache
def _all() -> dict[str, list]:
    def build() -> dict[str, list]:
        from curate.countries.catalogue import gather_names

        return gather_names()

    return kept("names", build)

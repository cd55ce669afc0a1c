"""Every country's names from ISO 3166, Unicode CLDR and our own lists."""

import re
from collections.abc import Iterator
from functools import cache

from rapidfuzz.distance import OSA

from curate.countries import everyday
from curate.countries.spelling import fold
from curate.countries.tables import shipped

# The languages in which mail is commonly addressed abroad. After changing either list, run `make countries`.
POSTAL_LANGUAGES = ("fr", "de", "es", "it", "pt", "nl", "pl")
OTHER_LANGUAGES = (
    "af ar bg bn ca cs da el et fa fi ga he hi hr hu id is ja ko lt lv ms no ro ru sk sl sq sr sr_Latn sv sw th tr uk "
    "ur vi zh zh_Hant"
)
# Where two kinds of name share a spelling, the earlier group has it.
PRECEDENCE = (("english", "official", "everyday", "abbreviation", "code"), ("native",), ("foreign",), ("other",))
_SHORTENED = (("Saint ", "St "), ("St. ", "Saint "), ("Republic", "Rep"), (" the ", " "), (" & ", " "), (" and ", " "))
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})


@cache
def gather_names() -> dict[str, list[tuple[str, str]]]:
    """Each country's (name, kind), the everyday English one first, and no spelling twice."""
    shared = {fold(name) for names in (*everyday.AMBIGUOUS, *everyday.FORMER) for name in names.split("|")}
    names: dict[str, list[tuple[str, str]]] = {}
    for code in shipped("countries"):
        found: dict[str, tuple[str, str]] = {}
        for name, kind in _names(code):
            # A rare language's spelling that is one typo from the English one is far more often that typo.
            typo = kind == "other" and OSA.distance(fold(name), next(iter(found))) == 1
            if not typo and fold(name) not in shared:
                found.setdefault(fold(name), (name, kind))
        names[code] = list(found.values())
    return names


def index_names() -> dict[str, str]:
    """The codes, separated by spaces, that each folded spelling may mean."""
    index: dict[str, str] = {}
    for kinds in PRECEDENCE:
        meanings: dict[str, set[str]] = {}
        for code, names in gather_names().items():
            for name in (name for name, kind in names if kind in kinds):
                for variant in (name, name.translate(_UMLAUTS), *(name.replace(*change) for change in _SHORTENED)):
                    meanings.setdefault(fold(variant), set()).add(code)
        for spelling, codes in meanings.items():
            index.setdefault(spelling, " ".join(sorted(codes)))
    return index


def _names(code: str) -> Iterator[tuple[str, str]]:
    country, translations = shipped("countries")[code], shipped("translations")[code]
    english = translations["en"]
    yield re.sub(r" SAR China| \(Burma\)", "", english).replace("&", "and").replace("’", "'"), "english"
    for names, kind in ((everyday.EVERYDAY, "everyday"), (everyday.ABBREVIATIONS, "abbreviation")):
        yield from ((name, kind) for name in names.get(code, "").split("|") if name)
    for name in country["iso_names"]:
        yield " ".join(reversed(name.split(", ", 1))), "official"
        yield name, "official"
    yield english, "official"
    yield from ((name, "code") for name in country["iso_codes"])
    native = country["languages"]
    for languages, kind in ((native, "native"), (POSTAL_LANGUAGES, "foreign"), (OTHER_LANGUAGES.split(), "other")):
        yield from ((translations[language], kind) for language in languages if language in translations)

"""From a country as someone typed it to ISO 3166, never by a guess."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import Literal

from curate.countries import everyday
from curate.countries.names import spellings
from curate.countries.spelling import fold

Status = Literal["known", "missing", "misspelt", "ambiguous", "former", "unknown"]

LONGEST_NAME = 200
MOST_CANDIDATES = 5
_ARTICLE = re.compile(r"^\W*(?:the|les?|la|el|los|las|il|gli|die|der|das|het|de|os?|l)\b\W*(?=\w{2})", re.IGNORECASE)
_NOT_APPLICABLE = re.compile(r"\W*n\s*[/\\]\s*a\W*|n\.\s*a\.?", re.IGNORECASE)
_PARTS = re.compile(r"[,/();\[\]:]|\s[-–]\s")
_REGION = re.compile(r"special administrative region|\bS\.?A\.?R\b", re.IGNORECASE)
_TITLES = ("the", "republicofthe", "republicof", "repof", "kingdomof", "stateof")


@dataclass(frozen=True, slots=True)
class Resolution:
    """`code` is set only where `status` is `known`. `candidates` are what may have been meant, likeliest first."""

    code: str | None
    status: Status
    candidates: tuple[str, ...] = ()


def resolve(typed: str, aliases: Mapping[str, str] | None = None) -> Resolution:
    """Case, spaces, dots and accents do not matter. `aliases` maps a project's own spellings to codes, and wins.

    An alias for the empty code means that the country is missing.
    """
    if aliases:
        key = alias_key(typed)
        for spelling, code in aliases.items():
            if alias_key(spelling) == key:
                return Resolution(code, "known", (code,)) if code else Resolution(None, "missing")
    return _resolve(typed.strip())


@lru_cache(maxsize=4096)
def alias_key(spelling: str) -> str:
    """Spellings with the same key are one alias."""
    return fold(spelling) or spelling.strip()


@lru_cache(maxsize=65536)
def _resolve(typed: str) -> Resolution:
    if len(typed) > LONGEST_NAME:
        return Resolution(None, "unknown")
    if _NOT_APPLICABLE.fullmatch(typed):
        return Resolution(None, "missing")
    return (
        _whole(typed) or _official(typed) or _territory_and_state(typed) or _by_parts(typed) or _near_miss(fold(typed))
    )


def _whole(typed: str) -> Resolution | None:
    key = fold(typed)
    if found := _listed(key):
        return found
    untitled = [key.removeprefix(title) for title in _TITLES if key.startswith(title)]
    if article := _ARTICLE.match(typed):
        untitled.append(fold(typed[article.end() :]))
    # What is left must be a name: `THEM` is not `the M`, nor `LA PAN` Panama's code.
    return next(filter(None, (_listed(rest) for rest in untitled if len(rest) > 3 or rest in _abbreviations())), None)


def _listed(key: str) -> Resolution | None:
    if special := _special().get(key):
        return special
    meant = tuple(spellings().get(key, "").split())
    if len(meant) == 1:
        return Resolution(meant[0], "known", meant)
    return Resolution(None, "ambiguous", meant) if meant else None


def _official(typed: str) -> Resolution | None:
    """`Korea, Dem. People's Rep.` and `Iran (Islamic Rep.)` are official names, shortened and turned round."""
    *names, form = [part for part in _PARTS.split(typed) if fold(part)] or [""]
    words = [everyday.FORMS_OF_STATE.get(fold(word), (word,)) for word in re.split(r"[\s.]+", form)[:8]]
    for spelt in map(" ".join, product(*words)):
        for name in (
            (f"{spelt} {link} {names[0]}" for link in ("of", "of the")) if len(names) == 1 else [spelt] * (not names)
        ):
            if found := _listed(fold(name)):
                return found
    return None


def _territory_and_state(typed: str) -> Resolution | None:
    """`Hong Kong, China`, `Virgin Islands (UK)` and `Puerto Rico USA` mean the territory."""
    words = [word for word in re.split(r"[\s,/();:–]+", _REGION.sub(" ", typed)) if fold(word)]
    for cut in range(1, len(words)):
        first, second = (_whole(" ".join(half)) for half in (words[:cut], words[cut:]))
        for place, state in ((first, second), (second, first)) if first and second else ():
            within = everyday.TERRITORIES.get(state.code or "", "").split()
            if len(meant := tuple(code for code in place.candidates if code in within)) == 1:
                return Resolution(meant[0], "known", meant)
    return None


def _by_parts(typed: str) -> Resolution | None:
    """`Korea, South`, `Germany (DE)` and `Suisse / Switzerland`."""
    parts = [part for part in _PARTS.split(typed) if fold(part)]
    if len(parts) < 2:
        return None
    if turned := _whole(" ".join(reversed(parts))):
        return turned
    found = [resolution for part in parts if (resolution := _whole(part)) and resolution.candidates]
    if not found:
        return None
    named = tuple(dict.fromkeys(code for resolution in found for code in resolution.candidates))
    if len(found) < len(parts):
        return Resolution(None, "unknown", named)
    agreed = tuple(code for code in named if all(code in resolution.candidates for resolution in found))
    if len(agreed) == 1 and any(resolution.code for resolution in found):
        return Resolution(agreed[0], "known", agreed)
    return Resolution(None, "ambiguous", agreed or named)


def _near_miss(key: str) -> Resolution:
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    if len(key) < 3 or key.isdigit():
        return Resolution(None, "unknown")
    typos = 1 if len(key) < 7 else 2 if len(key) < 14 else 3
    near = extract(key, _long_spellings(), scorer=OSA.distance, score_cutoff=typos, limit=None)
    # Ties go to the spelling that is listed first: English before other languages.
    near.sort(key=lambda match: (match[1], match[2]))
    meant = tuple(dict.fromkeys(code for spelling, _, _ in near for code in _resolve(spelling).candidates))
    return Resolution(None, "misspelt" if meant else "unknown", meant[:MOST_CANDIDATES])


@cache
def _long_spellings() -> list[str]:
    # Any three letters are one typo from some code.
    return [key for key in (*spellings(), *_special()) if len(key) > 3]


@cache
def _abbreviations() -> set[str]:
    return {fold(name) for names in everyday.ABBREVIATIONS.values() for name in names.split("|")}


@cache
def _special() -> dict[str, Resolution]:
    special = {fold(name): Resolution(None, "missing") for name in ["", *everyday.MISSING.split("|")]}
    kinds: tuple[tuple[dict[str, str], Status], ...] = ((everyday.AMBIGUOUS, "ambiguous"), (everyday.FORMER, "former"))
    for table, status in kinds:
        for names, meant in table.items():
            special |= dict.fromkeys(map(fold, names.split("|")), Resolution(None, status, tuple(meant.split())))
    return special

"""A project's own spellings of countries."""

from dataclasses import dataclass

from curate.core.errors import CurateError
from curate.countries.names import codes, name_of
from curate.countries.resolver import alias_key, resolve
from curate.store import Store
from curate.store.cells import typed_countries
from curate.store.changes import ChangeSet
from curate.store.connection import write_setting


@dataclass(frozen=True)
class Respelling:
    spelling: str
    country: str
    """What the spelling now means. Empty for no country."""
    items: int
    """How many items got another country by it."""
    change: int | None


def aliases(store: Store) -> dict[str, str]:
    """Spellings and their codes. The empty code means missing."""
    return store.setting("aliases", {})


def add_alias(store: Store, spelling: str, country: str, *, why: str = "") -> Respelling:
    """Make a spelling mean a country, or `missing`, and update the items that use it."""
    spelling = spelling.strip()
    if not spelling:
        raise CurateError("An alias needs a spelling.")
    if (own := alias_key(spelling).upper()) in codes():
        raise CurateError(
            f"{own} is the code of {name_of(own)}, and exports and suggestions use it so. "
            f"Correct those items instead: `curate ls` with `where='country={own}'` lists them."
        )
    meant = resolve(country)
    if not meant.code and meant.status != "missing":
        guesses = " or ".join(f"{code} ({name_of(code)})" for code in meant.candidates)
        raise CurateError(
            f"{country!r} does not identify a single country." + (f" Did you mean {guesses}?" if guesses else "")
        )
    with store.change(why or f"alias {spelling} = {meant.code or 'missing'}") as change:
        items = _respell(change, spelling, _without(change.aliases, spelling) | {spelling: meant.code or ""})
    return Respelling(spelling, meant.code or "", items, change.id)


def remove_alias(store: Store, spelling: str, *, why: str = "") -> Respelling:
    """Remove an alias, and update the items that use it."""
    with store.change(why or f"remove alias {spelling}") as change:
        rest = _without(change.aliases, spelling)
        if rest == change.aliases:
            raise CurateError(f"There is no alias {spelling!r}. `curate alias list` shows them.")
        items = _respell(change, spelling, rest)
    return Respelling(spelling, resolve(spelling).code or "", items, change.id)


def _without(known: dict[str, str], spelling: str) -> dict[str, str]:
    return {other: code for other, code in known.items() if alias_key(other) != alias_key(spelling)}


def _respell(change: ChangeSet, spelling: str, known: dict[str, str]) -> int:
    write_setting(change.connection, "aliases", known)
    key, code = alias_key(spelling), resolve(spelling, known).code
    # A value keeps its source: the file still says this, and a later import must still be able to change it.
    rows = [
        (item, "", "country", code, typed, source)
        for item, value, typed, source in typed_countries(change.connection)
        if value != code and alias_key(typed) == key
    ]
    change.append(rows)
    return len(rows)

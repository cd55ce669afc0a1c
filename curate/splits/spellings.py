"""Which names of a group stand for one writer or source. Taking two for one costs little; the reverse is a leak."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from curate.core.text import listed_names
from curate.store import Store
from curate.store.provenance import first_written, renames

_IGNORED = re.compile(r"[\s\-_.,;:/\\'’\"#?*()\[\]<>\u0300-\u036f\u200b-\u200f\u2010-\u2015\ufeff]+")
_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+$)?")
_NOBODY = frozenset(
    (
        "",
        "na",
        "nan",
        "none",
        "null",
        "nil",
        "missing",
        "unk",
        "unknown",
        "notknown",
        "unidentified",
        "anon",
        "anonymous",
    )
)
_ALSO_GIVEN_NAMES = ("na", "nan", "nil")
# These may stand within one name: `Meier, Anna`, `2019/3`.
_PERHAPS_BETWEEN = re.compile(r"[,/，]")


def plain(name: str) -> str | None:
    """The same for `Anna` and `anna`, `7`, `007` and `7.0`, or `w 8` and `W-08`. None for `unknown`, `N/A` or `?`."""
    folded = unicodedata.normalize("NFKD", name).casefold().strip()
    # The bar keeps 1-12 apart from 11-2.
    bare = _IGNORED.sub("", _NUMBER.sub(_barred, folded))
    if bare in _ALSO_GIVEN_NAMES and name.istitle() and name.strip().isalpha():
        return bare
    return None if bare in _NOBODY or folded in ("-1", "-1.0") else bare


@dataclass
class Names:
    """The names of one kind of group."""

    renamed: dict[str, str]
    """What each former name has become. The next batch of truth may well use it still."""
    kind: str
    spellings: dict[str, list[str]] = field(default_factory=dict)
    """Those in use, sorted, by their plain form."""
    several: dict[str, list[str]] = field(default_factory=dict)
    """The names within each value that lists several, such as `Anna; Bob`. `Meier, Anna` may hold `Anna Meier`."""
    _whole: set[str | None] = field(default_factory=set)
    """The plain forms that are known to be a whole name."""

    def learn(self, names: Iterable[str | None]) -> dict[str, str | None]:
        """Returns the names that give way to another, or to none."""
        changed: dict[str, str | None] = {}
        values = sorted(filter(None, set(names)))
        for name in values:
            if (key := self._key(name)) is None:
                changed[name] = None
            elif key in self.spellings:
                changed[name] = self.spellings[key][0]
                self.spellings[key].append(name)
            else:
                self.spellings[key] = [name]
        listed = {value: self._listed(value) for value in values}
        doubtful = [_PERHAPS_BETWEEN.split(part) for parts in listed.values() for part in parts]
        self._whole = {*self.spellings, *(self._key(part) for parts in listed.values() if parts[1:] for part in parts)}
        firsts, lasts = ({self._key(parts[at]) for parts in doubtful if parts[1:]} for at in (0, -1))
        self._whole = (self._whole | (firsts & lasts)) - {None}
        for value in values:
            parts = self.within(value) if self._listed(value)[1:] or _PERHAPS_BETWEEN.search(value) else [value]
            if parts != [value] and (usual := self.usual(value)):
                known = [self.spellings.setdefault(key, [part])[0] for part in parts if (key := self._key(part))]
                self.several[usual] = list(dict.fromkeys([*self.several.get(usual, ()), *known]))
        return changed

    def within(self, value: str) -> list[str]:
        """The names that a value lists. A comma or slash parts two only where something shows that it is a list."""
        found: list[str] = []
        people = self.kind == "writer"
        for part in self._listed(value):
            pieces = [piece.strip() for piece in _PERHAPS_BETWEEN.split(part)]
            is_list = pieces[1:] and plain(part) and not _NUMBER.fullmatch(part)
            if is_list and not any(self._key(piece) in self._whole for piece in pieces):
                alike = all(" " in piece for piece in pieces) or all(re.search(r"\d", piece) for piece in pieces)
                is_list = people and "/" not in part and (alike or pieces[2:])
            turned = " ".join(reversed(pieces))
            is_turned = people and len(pieces) == 2 and not re.search(r"\d", part) and self._key(turned) in self._whole
            found += pieces if is_list else [turned if is_turned else part]
        return found

    def usual(self, name: str) -> str | None:
        """The spelling that stands for this one, if any is in use."""
        spellings = self.spellings.get(self._key(name) or "")
        return spellings[0] if spellings else None

    def _listed(self, value: str) -> list[str]:
        return listed_names(self.renamed.get(value, value), self.kind)

    def _key(self, name: str) -> str | None:
        # The next batch's `unknown` is not the writer whom the last one's turned out to be.
        key = plain(name)
        return plain(self.renamed[name]) if key and name in self.renamed else key


def former_names(store: Store, kind: str) -> dict[str, str]:
    """Today's name for each that was renamed, unless that was undone or a later rename gave the name out again."""
    names: dict[str, str] = {}
    when: dict[str, int] = {}
    for number, old, new in renames(store, kind):
        names = {name: new if today == old else today for name, today in names.items()} | {old: new}
        names.pop(new, None)
        when[old] = number
    return names and _later_spellings(store, kind, names, when) | names


def _later_spellings(store: Store, kind: str, names: dict[str, str], when: dict[str, int]) -> dict[str, str]:
    """After `7` became Bob, a new `007` is Bob too. One that was there already is whom the rename parted him from."""
    former = {plain(old): old for old in names if plain(old)}
    alike = {name: old for name in store.tally(kind).keys() - names.values() if (old := former.get(plain(name)))}
    arrivals = first_written(store, kind, alike).items() if alike else ()
    return {name: names[alike[name]] for name, arrived in arrivals if arrived > when[alike[name]]}


def _barred(number: re.Match[str]) -> str:
    return number[1] + "|"

"""Where else in a store the words of some items stand, as they do after two rows were swapped and put right."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from curate.store.encoding import compact

MIN_CHARACTERS = 4
MAX_HOLDERS = 20
"""Words that more items hold today, such as a country's name or a class, tell of nobody."""

_WORD = re.compile(r"\w+")
_OURS = "item IN (SELECT value FROM json_each(?))"
_VALUES = """
    SELECT item, coalesce(typed, value), kind = 'group', NOT EXISTS (
        SELECT 1 FROM facts AS later WHERE (later.item, later.region, later.field) = (facts.item, facts.region, name)
        AND later.change > facts.change
    ) FROM facts CROSS JOIN fields ON name = field
    WHERE (kind != 'system' OR name = 'state' AND typed > '') AND name != 'country' AND coalesce(typed, value) > ''
"""
_ANSWERS = "SELECT item, value, false, false FROM answers WHERE field != 'country' AND value > ''"
_PREDICTED = """
    SELECT * FROM (
        SELECT item, value, false, false FROM findings, json_each(json_array(given, suggested, reason))
        UNION ALL SELECT item, coalesce(text, label), false, false FROM predictions WHERE coalesce(text, label) > ''
    ) WHERE true
"""


class Phrases:
    """The lines of some texts, found again whatever their letter case, spacing and punctuation."""

    def __init__(self, texts: Iterable[str]) -> None:
        lines = (_WORD.findall(line.casefold()) for text in texts for line in text.splitlines())
        self._all = {tuple(words) for words in lines if sum(map(len, words)) >= MIN_CHARACTERS}
        self._lengths: dict[str, set[int]] = {}
        # A word of a longer line counts only where it stands alone, or a page would be found in every other.
        in_lines = {(word,) for phrase in self._all if len(phrase) > 1 for word in phrase}
        for phrase in self._all - in_lines:
            self._lengths.setdefault(phrase[0], set()).add(len(phrase))

    def __bool__(self) -> bool:
        return bool(self._all)

    def within(self, text: str) -> Iterator[tuple[str, ...]]:
        words = _WORD.findall(text.casefold())
        if tuple(words) in self._all:
            yield tuple(words)
        if not self._lengths.keys().isdisjoint(words):
            for start, word in enumerate(words):
                parts = (tuple(words[start : start + length]) for length in self._lengths.get(word, ()))
                yield from (part for part in parts if part in self._all)


@dataclass(frozen=True)
class Mentions:
    former: set[int]
    """The keys of items that have the words only in their history, answers, findings or predictions."""
    current: set[int]
    reasons: set[int]
    """The change sets whose reasons quote the words."""


def mentions(connection: Connection, keys: Iterable[int], ids: Iterable[str]) -> Mentions:
    """Reads every value once, however many items are asked about."""
    ours, run = (compact(list(keys)),), connection.exec_driver_sql
    texts = [text for query in (_VALUES, _ANSWERS) for _, text, _, _ in run(f"{query} AND {_OURS}", ours)]
    phrases = Phrases(texts)
    former: dict[tuple[str, ...], set[int]] = {}
    current: dict[tuple[str, ...], set[int]] = {}
    grouped = set()
    for query in (_VALUES, _ANSWERS, _PREDICTED) if phrases else ():
        for item, text, is_group, is_current in run(f"{query} AND NOT {_OURS}", ours):
            for phrase in phrases.within(text):
                (current if is_current else former).setdefault(phrase, set()).add(item)
                if is_group and is_current:
                    grouped.add(phrase)
    # Nor does the name of a writer or source that other items still have.
    common = grouped | {phrase for phrase, items in current.items() if len(items) > MAX_HOLDERS}
    past = {item for phrase in former.keys() - common for item in former[phrase] - current.get(phrase, set())}
    # One short word in a reason, such as `review`, is more likely the reason's own.
    quoted = Phrases([*texts, *ids])
    reasons = {
        number
        for number, why in run("SELECT id, why FROM changes")
        if any(len("".join(phrase)) >= 2 * MIN_CHARACTERS and phrase not in current for phrase in quoted.within(why))
    }
    return Mentions(past, {item for phrase in current.keys() - common for item in current[phrase]} - past, reasons)

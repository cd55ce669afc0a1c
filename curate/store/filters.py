"""The one filter syntax: terms such as `country=FR,DE writer!=7 text~stra label= date>=2026-12`. All must hold."""

import re
import shlex
import unicodedata
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, exists, func, or_, select, true

from curate.core.errors import CurateError
from curate.core.records import TRUTH_FIELDS
from curate.core.text import names_of_group
from curate.store import schema
from curate.store.cells import HAS_PART, AsOf, among, field_kinds, latest, latest_version, listed
from curate.store.connection import read_setting
from curate.store.findings import PLAUSIBLE
from curate.store.schema import facts, findings, items, placements, tallies

TERM = re.compile(r"(.+?)(!?)([=~]|[<>]=?(?=.))(.*)", re.DOTALL)
# Outside quotes, a backslash that escapes no space or quote is part of a value, as in a Windows path.
_BACKSLASH = re.compile(r"""("(?:\\.|[^"\\])*"|'[^']*'|\\[\s'"\\])|\\""", re.DOTALL)
MAX_TERMS = 200
Condition = ColumnElement[bool]


def parse(where: str) -> list[tuple[str, bool, str, str]]:
    """Each term's name, whether it is negated, its operator and its value."""
    try:
        words = shlex.split(_BACKSLASH.sub(lambda found: found[1] or r"\\", unicodedata.normalize("NFC", where)))
    except ValueError as error:
        raise CurateError(f"The filter {where!r} has an unclosed quote.") from error
    if len(words) > MAX_TERMS:
        raise CurateError(f"A filter takes at most {MAX_TERMS} terms. List values with commas: writer=1,2,3.")
    terms = []
    for word in words:
        if not (found := TERM.fullmatch(word)):
            raise CurateError(
                f"{word!r} is not a filter term. Use NAME=VALUE, NAME!=VALUE, NAME~PART or NAME>=DATE, and quote a "
                'value with spaces: country="South Africa".'
            )
        terms.append((found[1], bool(found[2]), found[3], found[4]))
    return terms


def from_words(words: Iterable[str]) -> str:
    """One filter from a shell's words, each of which may be a whole filter or one term with spaces in its value."""
    return " ".join(word if is_filter(word) else shlex.quote(word) for word in words)


def is_filter(text: str) -> bool:
    try:
        terms = parse(text)
    except CurateError:
        return False
    # Transcriptions have angle brackets of their own, as in `text~de >ma< main`.
    return bool(terms) and all(sign in "=~" or re.search(r"\d", value) for _, _, sign, value in terms)


def before_decision(connection: Connection, where: str) -> Condition:
    """For a query on decided findings: whether each one's item passed the filter just before the decision."""
    return condition(connection, where, func.coalesce(findings.c.change - 1, latest_version(connection)), decided=True)


def condition(connection: Connection, where: str, at: AsOf, *, decided: bool = False) -> Condition:
    """The filter as a condition on `items`. With `decided`, `finding=` takes in findings that are no longer open."""
    conditions = []
    for name, negated, operator, value in parse(where):
        holds = _term(connection, name, operator, value, at, decided)
        conditions.append(~holds if negated else holds)
    return and_(true(), *conditions)


def known_field(connection: Connection, name: str, also: tuple[str, ...] = ()) -> str:
    """The store's own spelling of a field's name."""
    kinds = field_kinds(connection)
    own = [field for field, kind in kinds.items() if kind != "system"]
    names = list(dict.fromkeys([*also, "file", "image", *TRUTH_FIELDS, "writer", "source", *own]))
    if name in names or name in kinds:
        return name
    for known in names:
        if known.casefold() == name.casefold():
            return known
    raise CurateError(f"There is no field {name!r}. This store has: {', '.join(names)}.")


def _term(connection: Connection, name: str, operator: str, value: str, at: AsOf, decided: bool) -> Condition:
    if name.lower() == "answered" and name not in field_kinds(connection):
        return _answered_by(operator, value, at)
    name = known_field(connection, name, also=("id", "state", "finding", "part", "by"))
    values = [value] if name == "text" else [value, *(part.strip() for part in value.split(","))]
    if name in ("finding", "part", "by"):
        if operator != "=":
            raise CurateError(f"`{name}` takes = or !=, not {operator}.")
        if name == "finding":
            return _has_finding(values[1:], decided)
        if name == "part":
            return or_(*(_in_part(connection, part) for part in values[1:]))
        return _written_by(values[1:], at)
    if operator[0] in "<>":
        return _in_range(connection, name, operator, value, at)

    def matches(stored: Any) -> Condition:
        if operator == "~":
            return func.instr(func.casefold(func.coalesce(stored, "")), value.casefold()) > 0
        return func.coalesce(stored, "").in_(select(listed(values).c.value))

    if name == "country" and operator == "=":
        values = _country_codes(connection, values)
    elif "," in value and operator == "=" and name != "text" and _is_held(connection, name, value):
        # `Lee, Ann` is one writer where the store has one of that name.
        values = [value]
    if operator == "=" and value and name != "document" and field_kinds(connection).get(name) == "group":
        wanted, held = set(values), connection.scalars(select(tallies.c.value).where(tallies.c.field == name))
        values += [cell for cell in held if not wanted.isdisjoint(names_of_group(cell, name))]
    own = matches(items.c.id if name == "id" else latest(name, at))
    if name == "country" and operator == "~":
        return own | matches(latest(name, at, "typed"))
    if name != "text":
        return own
    in_region = _current_fact(at).where(facts.c.region > "", facts.c.field == "text")
    return own | in_region.where(matches(facts.c.value)) if value else own & ~in_region.where(facts.c.value != "")


def _in_range(connection: Connection, name: str, operator: str, value: str, at: AsOf) -> Condition:
    """A value counts from its start, and the limit is a whole period: `date<=2026-12` takes in all December."""
    from curate.core.dates import Timeline

    def column(version: AsOf) -> ColumnElement[Any]:
        return items.c.id if name == "id" else latest(name, version)

    held = connection.scalars(select(column(at if isinstance(at, int) else None)).select_from(items).distinct()).all()
    timeline = Timeline(name, held)
    if (limit := timeline.period(value)) is None and (other := Timeline(name, [*held, value])).numeric:
        # Numbers that could all be years.
        timeline, limit = other, other.period(value)
    if limit is None:
        wanted = "a number" if timeline.numeric else "a date, such as 2026-12-31, 2026-12 or 2026"
        raise CurateError(f"{name}{operator} takes {wanted}, not {value!r}.")
    if any(held) and not timeline.periods:
        raise CurateError(f"No {name} is a date or a number, so {operator} cannot compare them.")

    def holds(time: float) -> bool:
        within = time == limit.start or limit.start < time < limit.end
        return "=" in operator if within else (time < limit.start) == (operator[0] == "<")

    return among(
        func.coalesce(column(at), ""), (own for own, period in timeline.periods.items() if holds(period.start))
    )


def _is_held(connection: Connection, name: str, value: str) -> bool:
    if field_kinds(connection).get(name) in ("group", "truth"):
        return bool(connection.scalar(select(exists().where(tallies.c.field == name, tallies.c.value == value))))
    holders = select(items.c.key).where((items.c.id if name == "id" else latest(name)) == value)
    return connection.scalar(holders.limit(1)) is not None


def is_current(at: AsOf = None) -> Condition:
    """Whether a row of `facts` is the latest of its cell."""
    later = facts.alias()
    same_cell = [later.c[column] == facts.c[column] for column in ("item", "region", "field")]
    newest = select(func.max(later.c.change)).where(*same_cell, true() if at is None else later.c.change <= at)
    return facts.c.change == newest.correlate_except(later).scalar_subquery()


def _current_fact(at: AsOf) -> Any:
    return exists().where(facts.c.item == items.c.key, is_current(at)).correlate_except(facts)


def _written_by(sources: list[str], at: AsOf) -> Condition:
    if not set(sources) <= {"file", "person", "model", "consensus"}:
        raise CurateError("`by` takes file, person, model or consensus: who last wrote a country, label or text.")
    return _current_fact(at).where(facts.c.field.in_(TRUTH_FIELDS), facts.c.source.in_(sources))


def _answered_by(operator: str, value: str, at: AsOf) -> Condition:
    if operator == "~":
        raise CurateError("`answered` takes = or !=, not ~.")
    answers, later = schema.answers, schema.answers.alias()
    same_slot = [later.c[column] == answers.c[column] for column in ("item", "region", "field", "annotator", "kind")]
    newest = select(func.max(later.c.change)).where(*same_slot, true() if at is None else later.c.change <= at)
    is_standing = answers.c.value.is_not(None) & (answers.c.change == newest.correlate_except(later).scalar_subquery())
    answered = exists().where(answers.c.item == items.c.key, is_standing).correlate_except(answers)
    if not value:
        return ~answered
    names = [name.strip().casefold() for name in (value, *value.split(","))]
    named = select(schema.annotators.c.id).where(func.casefold(schema.annotators.c.name).in_(names))
    return answered.where(answers.c.annotator.in_(named))


def _has_finding(kinds: list[str], decided: bool) -> Condition:
    doubted = select(findings.c.item).where(true() if decided else findings.c.state == "open").correlate(None)
    if kinds == [""]:
        return items.c.key.not_in(doubted.where(findings.c.listed))
    return items.c.key.in_(doubted.where(findings.c.kind.in_([kind.lower() for kind in kinds]), PLAUSIBLE))


def _in_part(connection: Connection, value: str) -> Condition:
    name, _, part = value.rpartition(":")
    known = {row.name: row.id for row in connection.execute(select(schema.splits.c.name, schema.splits.c.id))}
    if not name and len(known) == 1:
        (name,) = known
    if name not in known:
        raise CurateError(f"Name a split, as in part=SPLIT:{part}. This store has: {', '.join(known) or 'none'}.")
    placed = exists().where(placements.c.split == known[name], placements.c.item == items.c.key).correlate(items)
    return placed.where(placements.c.part == part) if part else ~placed.where(HAS_PART)


def _country_codes(connection: Connection, values: list[str]) -> list[str]:
    from curate.countries import resolve

    aliases = read_setting(connection, "aliases", {})
    # Some names have a comma of their own: `Korea, Republic of`.
    if whole := resolve(values[0], aliases).code:
        return [whole]
    codes = [typed and resolve(typed, aliases).code for typed in values[1:]]
    if None in codes:
        raise CurateError(
            f"{values[1 + codes.index(None)]!r} does not identify a single country. Search spellings with country~."
        )
    return [code or "" for code in codes]

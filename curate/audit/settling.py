"""A reviewer's decision on findings exactly as they were shown, and taking it back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from curate.audit.decisions import dismiss, mend
from curate.core.errors import Conflict, CurateError
from curate.core.records import TRUTH_FIELDS, Record
from curate.store import Store
from curate.store.decisions import mark_mended, reopen, standings
from curate.store.findings import Finding
from curate.store.pairs import decide_pair, retract_pair
from curate.store.undo import undo

Action = Literal["accept", "edit", "keep", "exclude", "same", "different"]


class Shown(NamedTuple):
    """A finding as the reviewer saw it. A later audit may give the same number to another opinion."""

    number: int
    given: str
    suggested: str
    version: int = 0
    """In which a pair's items were shown: they may have been corrected since the audit."""


def settle(store: Store, shown: Sequence[Shown], action: Action, value: str | None = None, *, who: str) -> int | None:
    """Decide findings together, and return the change set's number, if there is one.

    `edit` takes the new `value`. With `same`, a `value` names the copy whose truth both are to have.
    Raises Conflict if the findings are no longer as they were shown.
    """
    found = _as_shown(store, shown)
    numbers = [finding.number for finding in found]
    if action in ("same", "different"):
        if len(found) > 1 or found[0].kind != "duplicate":
            raise CurateError("Only one duplicate at a time can be confirmed or parted.")
        change = _follow(store, found[0], value, shown[0].version, who) if value and action == "same" else None
        decide_pair(store, found[0].id, found[0].related, action == "same", who=who)
        return change
    if action == "keep":
        return dismiss(store, numbers, who=who)
    if action == "exclude":
        return _exclude(store, found, who)
    if action == "edit" and value is None:
        raise CurateError("An edit needs a value.")
    return mend(store, numbers, value if action == "edit" else None, who=who)


def take_back(store: Store, numbers: Sequence[int], change: int | None, *, who: str) -> None:
    """Undo what `settle` did, given what it returned. The findings are open again."""
    with store.read() as connection:
        own = [found for found, by, _ in standings(connection, numbers) if found.state != "open" and by == who]
    if change is not None:
        undo(store, change, who=who)
    elif not own:
        raise Conflict("That decision no longer stands, so there is nothing to undo.")
    for row in own:
        if row.kind == "duplicate":
            retract_pair(store, row.id, row.related)
    reopen(store, [row.number for row in own])


def disagreements(first: Record, second: Record) -> list[str]:
    """The kinds of truth, and the writer, that two copies both have and have differently."""
    ours, theirs = (record.groups | record.fields for record in (first, second))
    return [name for name in (*TRUTH_FIELDS, "writer") if name in ours and theirs.get(name, ours[name]) != ours[name]]


def _as_shown(store: Store, shown: Sequence[Shown]) -> list[Finding]:
    if not shown:
        raise CurateError("Name the findings to decide.")
    with store.read() as connection:
        rows = {row.finding.number: row for row in standings(connection, (seen.number for seen in shown))}
    for seen in shown:
        if seen.number not in rows:
            raise Conflict("A later audit has withdrawn this finding.")
        finding, decided_by, item_state = rows[seen.number]
        if finding.state != "open":
            raise Conflict(f"{decided_by} has already decided {finding.id}{_outcome(store, finding)}.")
        if item_state:
            raise Conflict(f"{finding.id} has since been {item_state}.")
        if (finding.given, finding.suggested) != (seen.given, seen.suggested):
            raise Conflict(f"A later audit has changed what it says of {finding.id}.")
    return [row.finding for row in rows.values()]


def _outcome(store: Store, finding: Finding) -> str:
    if finding.field not in TRUTH_FIELDS or finding.kind == "duplicate":
        return ""
    record = store.record(finding.id)
    texts = {region.id: region.text for region in record.regions or ()}
    value = texts.get(finding.region) if finding.region else record.fields.get(finding.field)
    return "" if value is None else f": its {finding.field} is now {value!r}"


def _exclude(store: Store, found: list[Finding], who: str) -> int | None:
    with store.change("review: exclude", who=who) as change:
        for finding in found:
            change.exclude(finding.id, finding.reason)
        mark_mended(change, (finding.number for finding in found))
    return change.id


def _follow(store: Store, pair: Finding, trusted: str, seen: int, who: str) -> int | None:
    """Give one copy the other's value in each field in which they disagreed in the version `seen`."""
    if trusted not in (pair.id, pair.related):
        raise CurateError(f"{trusted} is not one of this pair.")
    other = pair.related if trusted == pair.id else pair.id
    fields = disagreements(store.record(trusted, at=seen), store.record(other, at=seen))
    with store.change(f"review: as its duplicate {trusted}", who=who) as change:
        for field in fields:
            fact = change.current(trusted, field)
            if fact.change > seen:
                raise Conflict(f"The {field} of {trusted} has since become {fact.shown!r}.")
            change.set(other, field, fact.value, seen=seen)
    return change.id

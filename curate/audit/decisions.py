"""Settling findings: taking a suggestion, or keeping what is there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from curate.audit.feedback import recalibrate
from curate.core.errors import Conflict, CurateError
from curate.store import ChangeSet, Store
from curate.store.cells import Fact
from curate.store.decisions import mark_dismissed, standings
from curate.store.findings import Finding
from curate.store.listing import list_findings
from curate.truth.corrections import loaded


@dataclass(frozen=True)
class Accepted:
    change: int | None
    taken: int
    confirmed: int
    """Suggestions that were left, because a person had set or confirmed the value."""


def accept(
    store: Store, min_score: float, *, kinds: Iterable[str] = (), where: str = "", why: str = "", who: str | None = None
) -> Accepted:
    """Accept every suggestion with at least this score, marked as set by a model."""
    if not 0 <= min_score <= 1:
        raise CurateError("The score must be from 0 to 1.")
    recalibrate(store)
    # A change of writer can make a split leak, so it is taken in bulk only when asked for by kind.
    kinds = list(kinds)
    never = {"conflict", "disputed", *({"wrong_writer"} - set(kinds))}
    best: dict[str, dict[tuple[str, str, str], Finding]] = {}
    for finding in list_findings(store, kinds=kinds, where=where):
        if finding.score >= min_score and finding.suggested and finding.field and finding.kind not in never:
            best.setdefault(finding.id, {}).setdefault(finding.cell, finding)
    taken = confirmed = 0
    with store.change(why or f"accept suggestions scored {min_score:g} or more", "model", who) as change:
        for item_id in loaded(change, best):
            for finding in best[item_id].values():
                current = change.current(item_id, finding.field, finding.region)
                if current.source == "person":
                    confirmed += 1
                elif current.change <= finding.version:
                    taken += change.set(item_id, finding.field, finding.suggested, finding.region)
    return Accepted(change.id, taken, confirmed)


def mend(store: Store, numbers: Sequence[int], value: str | None = None, *, who: str | None = None) -> int | None:
    """Accept these findings' suggestions, or set `value` instead, as a person. Returns the change set's number.

    Raises Conflict if one was decided, or its value changed, in the meantime.
    """
    with store.change("review: accept" if value is None else "review: edit", who=who) as change:
        found = _open(change, numbers)
        take_suggestions(change, found, value)
        if not change.has_writes:
            keep_values(change, found)
    recalibrate(store)
    return change.id


def dismiss(store: Store, numbers: Sequence[int], *, who: str | None = None) -> int | None:
    """Keep the stored values, and dismiss these findings until their items change.

    A doubted value is confirmed as the person's, so that `accept` never overrules it. Returns that change set's
    number, or None where there was no value to confirm; `reopen` takes such a decision back.
    """
    with store.change("review: keep", who=who) as change:
        keep_values(change, _open(change, numbers))
    recalibrate(store)
    return change.id


def take_suggestions(change: ChangeSet, found: Sequence[Finding], value: str | None = None) -> None:
    for finding in found:
        if "shape" in finding.evidence and value is None:
            change.put(finding.id, (finding.region, "shape"), Fact(finding.evidence["shape"]), seen=finding.version)
        elif finding.field and (finding.suggested or value is not None):
            wanted = finding.suggested if value is None else value
            change.set(finding.id, finding.field, wanted, finding.region, seen=finding.version, confirm=True)
        else:
            raise CurateError(f"The {finding.kind} finding on {finding.id} suggests no value.")


def keep_values(change: ChangeSet, found: Sequence[Finding]) -> None:
    for finding in found:
        current = change.current(finding.id, finding.field, finding.region)
        if finding.field and current.change > finding.version:
            raise Conflict(f"The {finding.field} of {finding.id} has since become {current.shown!r}.")
        if finding.field:
            change.put(finding.id, (finding.region, finding.field), current, confirm=True)
    mark_dismissed(change, [finding.number for finding in found])


def _open(change: ChangeSet, numbers: Sequence[int]) -> list[Finding]:
    rows = standings(change.connection, numbers)
    if len(rows) < len(set(numbers)):
        raise Conflict("A later audit has withdrawn this finding.")
    for finding, decided_by, _ in rows:
        if finding.state != "open":
            raise Conflict(f"{decided_by} has already {finding.state} the finding on {finding.id}.")
    return [row.finding for row in rows]

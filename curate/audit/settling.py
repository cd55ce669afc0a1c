"""A reviewer's decision on findings exactly as they were shown, and taking it back.

Each of these can be asked for again after its answer was lost, and then does nothing more.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from curate.audit.decisions import keep_values, take_suggestions
from curate.core.errors import Conflict, CurateError
from curate.core.records import TRUTH_FIELDS, Record
from curate.store import Store
from curate.store.decisions import Standing, mark_mended, reopen, standings
from curate.store.findings import Finding
from curate.store.history import undone_by
from curate.store.pairs import decide_pair, retract_pair
from curate.store.requests import note_request
from curate.store.undo import undo

Action = Literal["accept", "edit", "keep", "exclude"]


class Shown(NamedTuple):
    """A finding as the reviewer saw it. A later audit may give the same number to a changed finding."""

    number: int
    given: str
    suggested: str


def settle(
    store: Store, shown: Sequence[Shown], action: Action, value: str | None = None, *, who: str, request: str = ""
) -> int | None:
    """Decide findings together, and return the change set's number, if there is one.

    `edit` writes `value`, where None clears. Raises Conflict if the findings are no longer as they were shown.
    """
    with store.change(f"review: {action}", who=who) as change:
        note_request(change, request)
        stored = standings(change.connection, (seen.number for seen in shown))
        found = _as_shown(shown, stored, repeats=(who, "dismissed") if action == "keep" else None)
        if action == "exclude":
            for finding in found:
                change.exclude(finding.id, finding.reason)
            mark_mended(change, (finding.number for finding in found))
            return change.id
        if action == "accept":
            take_suggestions(change, found)
        elif action == "edit":
            for finding in found:
                change.set(finding.id, finding.field, value, finding.region, seen=finding.version, confirm=True)
        if not change.has_writes:
            keep_values(change, found)
    return change.id


def settle_pair(store: Store, shown: Shown, same: bool, *, who: str) -> None:
    """Confirm or part a duplicate. Raises Conflict if the finding is no longer as it was shown."""
    with store.read() as connection:
        found = _as_shown(
            [shown], standings(connection, [shown.number]), repeats=(who, "mended" if same else "dismissed")
        )
    for pair in found:
        if pair.kind != "duplicate":
            raise CurateError("Only a duplicate can be marked as the same or different.")
        decide_pair(store, pair.id, pair.related, same, who=who)


def take_back(store: Store, numbers: Sequence[int], change: int | None, *, who: str) -> int | None:
    """Undo a change set and open these findings again. Returns the undo's number, if there was a change set."""
    with store.read() as connection:
        decided = [row for row in standings(connection, numbers) if row.finding.state != "open"]
    own = [row.finding for row in decided if row.decided_by == who]
    number = None
    if change is not None:
        earlier = undone_by(store, change)
        number = (earlier if earlier and earlier.who == who else undo(store, change, who=who)).number
    elif len(own) < len(decided):
        raise Conflict("Someone else has decided this since, so there is nothing to undo.")
    for finding in own:
        if finding.kind == "duplicate":
            retract_pair(store, finding.id, finding.related)
    reopen(store, [finding.number for finding in own])
    return number


def disagreements(first: Record, second: Record) -> list[str]:
    """The kinds of truth, and the writer, that two copies both have and have differently."""
    ours, theirs = (record.groups | record.fields for record in (first, second))
    return [name for name in (*TRUTH_FIELDS, "writer") if name in ours and theirs.get(name, ours[name]) != ours[name]]


def _as_shown(shown: Sequence[Shown], stored: list[Standing], repeats: tuple[str, str] | None) -> list[Finding]:
    """The findings that are still to decide. `repeats` is a reviewer and a state: such a decision stands already."""
    if not shown:
        raise CurateError("Name the findings to decide.")
    rows = {row.finding.number: row for row in stored}
    found = []
    for seen in shown:
        if seen.number not in rows:
            raise Conflict("A later audit has withdrawn this finding.")
        finding, decided_by, item_state = rows[seen.number]
        if (decided_by, finding.state) == repeats:
            continue
        if finding.state != "open":
            raise Conflict(f"{decided_by} has already decided {finding.id}.")
        if item_state:
            raise Conflict(f"{finding.id} has since been {item_state}.")
        if (finding.given, finding.suggested) != (seen.given, seen.suggested):
            raise Conflict(f"A later audit has changed its finding on {finding.id}.")
        found.append(finding)
    return found

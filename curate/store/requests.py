"""Which change set a request from the review page made, so that one that is sent again is not applied again."""

from collections.abc import Sequence

from sqlalchemy import select

from curate.store.changes import ChangeSet
from curate.store.schema import changes
from curate.store.store import Store


def note_request(change: ChangeSet, request: str, conflicts: Sequence[int] = ()) -> None:
    if request:
        change.details |= {"request": request, "conflicts": list(conflicts)}


def applied_request(store: Store, request: str, since: int) -> tuple[int, list[int]] | None:
    """The change set after the version `since` that this request made, and the places of its refused edits."""
    made = changes.c.details["request"].as_string() == request
    rows = store.fetch(select(changes.c.id, changes.c.details).where(changes.c.id > since, made))
    return (rows[0].id, rows[0].details["conflicts"]) if rows else None

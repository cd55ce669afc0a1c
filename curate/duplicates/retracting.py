"""Taking back a person's verdict on a pair that a search had found."""

from sqlalchemy import tuple_

from curate.duplicates.pairs import imported_views
from curate.store import Store, schema


def retract_pair(store: Store, first: str, second: str) -> None:
    """The two items count as one piece again, on the search's word alone, and their finding is open."""
    rows = store.rows(["key", "image"], ids=[first, second], excluded=True)
    if len(rows) < 2:
        return
    views = imported_views(store)
    ours, theirs = ({own, *(image for parent, image, _ in views if parent == key)} for key, own in rows)
    pairs, findings = schema.pairs, schema.findings
    decided = pairs.c.decided_by.is_not(None) & (
        (pairs.c.first.in_(ours) & pairs.c.second.in_(theirs)) | (pairs.c.first.in_(theirs) & pairs.c.second.in_(ours))
    )
    # Identical files need no row, and no search stands behind one that the verdict itself made.
    only_a_verdict = (pairs.c.first == pairs.c.second) | (pairs.c.details["how"].as_string() == "a person's verdict")
    either_way = tuple_(findings.c.item, findings.c.related).in_([(rows[0][0], second), (rows[1][0], first)])
    with store.write() as connection:
        connection.execute(pairs.delete().where(decided, only_a_verdict))
        connection.execute(pairs.update().where(decided).values(same=True, decided_by=None))
        undecided = {"state": "open", "decided_by": None, "decided_at": None, "change": None}
        connection.execute(findings.update().where(findings.c.kind == "duplicate", either_way).values(**undecided))

"""Items with no writer, in a store that records writers. A split cannot place them."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding, NotApplicable


def find(context: AuditContext) -> Iterator[Finding]:
    if not context.store.tally("writer"):
        raise NotApplicable("no item has a writer")
    for (item_id,) in context.rows("id", where="writer="):
        reason = "it has no writer, so a split leaves it out unless it is a duplicate of another item"
        yield Finding(item_id, "no_writer", 1.0, reason, "writer", listed=False)

"""Items and lines that lack the truth that the others have."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding, NotApplicable
from curate.core.records import Region, lines_of
from curate.store.changes import means_missing

USUAL_SHARE = 0.5


def find(context: AuditContext) -> Iterator[Finding]:
    if not context.fields:
        raise NotApplicable("no item has any truth yet")
    transcribed = set()
    if context.has_regions and "text" in context.fields:
        for record in context.records(regions=True):
            if lines_of(record.regions or ()):
                transcribed.add(record.id)
                for region in untranscribed(record.regions or []):
                    reason = f"this {region.kind} has no text"
                    yield Finding(record.id, "missing", 1.0, reason, "text", region=region.id)

    rows = context.rows("id", "typed_country", *context.fields)
    lacking = {
        name: {row[0]: row[1] for row in rows if row[column] is None and not (name == "text" and row[0] in transcribed)}
        for column, name in enumerate(context.fields, start=2)
    }
    # In a store of several kinds of truth, an item need not have the rarer ones.
    commonest = min(lacking, key=lambda name: len(lacking[name]))
    for name, items in lacking.items():
        usual = len(items) <= len(rows) * (1 - USUAL_SHARE)
        for item_id, typed in items.items():
            if usual or (name == commonest and all(item_id in others for others in lacking.values())):
                given = (typed or "") if name == "country" else ""
                if not given or means_missing(given, context.aliases):
                    yield Finding(item_id, "missing", 1.0, f"it has no {name}", name, given)


def untranscribed(regions: list[Region]) -> Iterator[Region]:
    """Lines, and words outside any line, with no text on or inside them."""
    done = {region.id for region, _ in lines_of(regions)}
    lines = {region.id for region in regions if region.kind == "line"}
    for region in regions:
        outermost = region.kind == "line" or (region.kind == "word" and region.parent not in lines)
        if outermost and region.id not in done and not region.attributes.get("ignore"):
            yield region

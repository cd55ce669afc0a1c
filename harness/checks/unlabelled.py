"""Where a model's suggestion is wanted: the places that the model-free check finds empty."""

from curate.audit import missing
from curate.audit.contract import AuditContext
from curate.core.records import Record


def lacking(context: AuditContext, field: str) -> set[tuple[str, str]]:
    """Pairs of an item and a region, which is empty for the item's own value. With no truth, all lack it."""
    if not context.fields:
        return {place for record in context.records(regions=field == "text") for place in _places(record)}
    return {(finding.id, finding.region) for finding in missing.find(context) if finding.field == field}


def _places(record: Record) -> list[tuple[str, str]]:
    return [(record.id, region.id) for region in missing.untranscribed(record.regions or [])] or [(record.id, "")]

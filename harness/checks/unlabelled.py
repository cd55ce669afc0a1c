"""Where a model's suggestion is wanted: the places that the model-free check finds empty."""

from curate.audit import missing
from curate.audit.contract import AuditContext


def lacking(context: AuditContext, field: str) -> set[tuple[str, str]]:
    """Pairs of an item and a region, which is empty for the item's own value."""
    return {(finding.id, finding.region) for finding in missing.find(context) if finding.field == field}

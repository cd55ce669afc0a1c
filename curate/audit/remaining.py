"""What an audit leaves: how many values are probably wrong, and how many it could not judge."""

from collections import defaultdict
from dataclasses import dataclass

from curate.audit.contract import AuditContext, Finding
from curate.store.listing import list_findings


@dataclass
class Share:
    illegible: int = 0
    values: int = 0


@dataclass
class Remaining:
    """How many wrong values a field probably holds: the sum of every judged value's score."""

    field: str
    judged: int
    listed: float
    unlisted: float
    by_group: dict[str, dict[str, float]]
    """The same sum for each writer and each source."""
    illegible: int
    """How many values could not be judged. They are not in the sums."""
    illegible_by_group: dict[str, dict[str, Share]]


def estimate(context: AuditContext, found: list[Finding], remaining: dict[str, Remaining]) -> None:
    """Add one check's findings to the totals, by field."""
    # An illegible value may have a `wrong` finding too, which only gives it a place in the ranking.
    values = {own.cell: own for kind in ("wrong", "illegible") for own in found if own.kind == kind}
    if not values:
        return
    store = context.store
    dismissed = {f.cell for f in list_findings(store, kinds=["wrong"], state="dismissed")}
    kinds = [kind for kind in ("writer", "source") if kind in store.fields("group")]
    groups = {item: names for item, *names in context.rows("id", *kinds)}
    for finding in values.values():
        if finding.field not in remaining:
            remaining[finding.field] = Remaining(
                finding.field,
                0,
                0,
                0,
                {k: defaultdict(float) for k in kinds},
                0,
                {k: defaultdict(Share) for k in kinds},
            )
        total, is_illegible = remaining[finding.field], finding.kind == "illegible"
        total.judged += not is_illegible
        total.illegible += is_illegible
        score = 0.0 if is_illegible or finding.cell in dismissed else float(finding.score)
        total.listed += score * finding.listed
        total.unlisted += score * (not finding.listed)
        for kind, name in zip(kinds, groups.get(finding.id, ()), strict=False):
            if name:
                share = total.illegible_by_group[kind][name]
                share.values += 1
                share.illegible += is_illegible
                if score:
                    total.by_group[kind][name] += score

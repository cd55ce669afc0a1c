"""Classes with too few items to learn from or to judge, and labels that are a common one typed otherwise."""

from collections import Counter
from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding, NotApplicable

TOO_FEW = 5
# Single characters differ by case on purpose.
MIN_WORD = 3


def find(context: AuditContext) -> Iterator[Finding]:
    fields = [name for name in ("country", "label") if name in context.fields]
    if not fields:
        raise NotApplicable("no item has a country or label")
    for name in fields:
        rows = [row for row in context.rows("id", name) if row[1]]
        counts = Counter(value for _, value in rows)
        usual = {value.casefold(): value for value, count in reversed(counts.most_common()) if count >= TOO_FEW}
        for item_id, value in rows:
            if counts[value] >= TOO_FEW:
                continue
            if len(value) >= MIN_WORD and (twin := usual.get(value.casefold())):
                yield Finding(item_id, "misspelt", 0.9, f"{counts[twin]:,} others have {twin}", name, value, twin)
            else:
                reason = f"too few to judge: {value} is the {name} of only {counts[value]}"
                yield Finding(item_id, "rare", 0.1, reason, name, value, listed=False)

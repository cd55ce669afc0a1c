"""Countries that are typed so that they name no one country."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding, NotApplicable
from curate.countries import name_of, resolve

# With no image to confirm it, a near miss is a likely guess and no more.
NEAR_MISS_SCORE = 0.8


def find(context: AuditContext) -> Iterator[Finding]:
    if "country" not in context.fields:
        raise NotApplicable("no item has a country")
    for item_id, typed in context.rows("id", "typed_country", where="country="):
        found = resolve(typed or "", context.aliases)
        if found.status == "missing":
            continue
        options = " or ".join(name_of(code) for code in found.candidates)
        finding = Finding(item_id, "unknown", 1.0, "", "country", typed, evidence={"candidates": found.candidates})
        if found.status == "misspelt" and len(found.candidates) == 1:
            finding.kind, finding.score, finding.suggested = "misspelt", NEAR_MISS_SCORE, found.candidates[0]
            finding.reason = f"{typed} is a near miss of {options}"
        elif found.status == "former":
            finding.reason = f"{typed} no longer exists; today it is {options}"
        else:
            finding.reason = f"{typed} could be {options}" if options else f"{typed} names no country"
        yield finding

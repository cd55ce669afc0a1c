"""Wrong, missing and misspelt countries, as judged by the user's own model."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding
from curate.countries import name_of, resolve
from harness.checks.countries import spelling_fault
from harness.checks.external.classes import verdicts
from harness.checks.unlabelled import lacking


def find(context: AuditContext) -> Iterator[Finding]:
    wanted, typed = lacking(context, "country"), dict(context.rows("id", "typed_country"))
    for verdict in verdicts(context, "country"):
        finding = verdict.finding("country", name_of(verdict.other) if verdict.other else "")
        if verdict.given is None:
            finding.given = typed[verdict.item] or ""
            spelling = resolve(finding.given, context.aliases)
            if spelling.status == "missing" and (verdict.item, "") not in wanted:
                continue
            finding.kind, opening = spelling_fault(finding.given, spelling, verdict.other)
            finding.reason = f"{opening}; {finding.reason}"
            finding.score, finding.listed = verdict.probability, True
        yield finding

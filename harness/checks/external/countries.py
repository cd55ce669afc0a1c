"""Wrong, missing and misspelt countries, as judged by the user's own model."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding
from curate.countries import name_of, resolve
from harness.checks.countries import spelling_fault
from harness.checks.external.classes import assessments
from harness.checks.unlabelled import lacking


def find(context: AuditContext) -> Iterator[Finding]:
    wanted, typed = lacking(context, "country"), dict(context.rows("id", "typed_country"))
    for assessment in assessments(context, "country"):
        finding = assessment.finding("country", name_of(assessment.other) if assessment.other else "")
        if assessment.given is None:
            finding.given = typed[assessment.item] or ""
            spelling = resolve(finding.given, context.aliases)
            if spelling.status == "missing" and (assessment.item, "") not in wanted:
                continue
            finding.kind, opening = spelling_fault(finding.given, spelling, assessment.other)
            finding.reason = f"{opening}; {finding.reason}"
            finding.score, finding.listed = assessment.probability, True
        yield finding

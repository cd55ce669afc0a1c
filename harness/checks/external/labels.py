"""Wrong and missing labels, as judged by the user's own model."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding
from harness.checks.external.classes import assessments
from harness.checks.unlabelled import lacking


def find(context: AuditContext) -> Iterator[Finding]:
    wanted = lacking(context, "label")
    for assessment in assessments(context, "label"):
        finding = assessment.finding("label", assessment.other)
        if assessment.given is not None:
            yield finding
        elif (assessment.item, "") in wanted:
            yield Finding(
                finding.id,
                "missing",
                assessment.probability,
                f"no label; {finding.reason}",
                "label",
                "",
                assessment.other,
            )

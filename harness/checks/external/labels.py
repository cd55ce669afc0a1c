"""Wrong and missing labels, as judged by the user's own model."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding
from harness.checks.external.classes import verdicts
from harness.checks.unlabelled import lacking


def find(context: AuditContext) -> Iterator[Finding]:
    wanted = lacking(context, "label")
    for verdict in verdicts(context, "label"):
        finding = verdict.finding("label", verdict.other)
        if verdict.given is not None:
            yield finding
        elif (verdict.item, "") in wanted:
            yield Finding(
                finding.id, "missing", verdict.probability, f"no label; {finding.reason}", "label", "", verdict.other
            )

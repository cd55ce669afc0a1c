"""Wrong, missing and misspelt countries, as judged by the user's own model."""

from collections.abc import Iterator

from curate.audit.contract import AuditContext, Finding
from curate.countries import name_of, resolve
from harness.checks.lacking import lacking
from harness.checks.opinions.classes import verdicts


def find(context: AuditContext) -> Iterator[Finding]:
    wanted, typed = lacking(context, "country"), dict(context.rows("id", "typed_country"))
    for verdict in verdicts(context, "country"):
        finding = verdict.finding("country", name_of(verdict.other) if verdict.other else "")
        if verdict.given is None:
            finding.given = typed[verdict.item] or ""
            spelling = resolve(finding.given, context.aliases)
            if spelling.status == "missing" and (verdict.item, "") not in wanted:
                continue
            is_near = spelling.status == "misspelt" and verdict.other in spelling.candidates
            finding.kind = "missing" if spelling.status == "missing" else "misspelt" if is_near else "unknown"
            opening = f"{finding.given} {'is misspelt' if is_near else 'names no one country'}"
            finding.reason = f"{'no country is given' if finding.kind == 'missing' else opening}; {finding.reason}"
            finding.score, finding.listed = verdict.chance, True
        yield finding

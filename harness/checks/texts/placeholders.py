"""Placeholders such as `XXXX`, which a transcriber typed for something that they could not read."""

import re
from collections.abc import Sequence

from curate.audit.contract import AuditContext, Finding

# XXX is a Roman number, and three dots are punctuation.
PLACEHOLDER = re.compile(r"(?<![^\W_])(?:X{4,}|x{3,})(?![^\W_])|\*{3,}|\?{3,}|#{3,}")
SCORE = 0.9
# One that so many texts have, and so large a share of them, is the edition's mark for what nobody can read.
HABIT, HABITUAL_SHARE = 10, 0.02


def mark_placeholders(context: AuditContext, found: Sequence[Finding], readings: Sequence[str]) -> None:
    """List the texts that hold one, unless the image shows much the same. No reader is needed to know these wrong."""
    holders: dict[str, list[tuple[Finding, str]]] = {}
    for finding, reading in zip(found, readings, strict=True):
        if (match := PLACEHOLDER.search(finding.given)) and match[0][:2].lower() not in reading.lower():
            holders.setdefault(match[0][0], []).append((finding, match[0]))
    for own in holders.values():
        is_habit = len(own) >= max(HABIT, HABITUAL_SHARE * len(found))
        if is_habit:
            context.note(f"{own[0][1]} is taken as the edition's mark for what cannot be read ({len(own):,} texts).")
        for finding, placeholder in own:
            if finding.chain:
                continue
            if not is_habit:
                finding.score, finding.listed = max(finding.score, SCORE), True
                finding.reason = f"{placeholder} is a placeholder; {finding.reason}"
            if is_habit or placeholder in finding.suggested:
                finding.suggested = ""
            if is_habit:
                finding.score, finding.listed = 0.0, False

"""The whole audit: the checks that need a model, and then those that need none."""

from collections.abc import Iterable
from pathlib import Path

from curate.audit import running
from curate.audit.contract import Check
from curate.store import Store

CHECKS = (
    Check("countries", "harness.checks.countries", judges="country"),
    Check("labels", "harness.checks.labels", judges="label"),
    Check("texts", "harness.checks.texts", judges="text"),
    Check("orientation", "harness.checks.orientation", ("upside_down",)),
    Check("coverage", "harness.checks.coverage", ("uncovered",)),
    *running.CHECKS,
)
KINDS = tuple(
    dict.fromkeys(
        [
            *running.VERDICTS,
            *("duplicate", "conflict", "no_name", "other_line", "other_text", "noisy"),
            *(kind for check in CHECKS for kind in check.kinds),
        ]
    )
)


def audit(
    store: Store,
    *,
    checks: Iterable[str] = (),
    predictions: str | Path | None = None,
    top: int | None = None,
    seed: int = 0,
) -> running.Audit:
    """Run the named checks, by default all, and keep their findings. No value is changed."""
    return running.run_checks(store, CHECKS, checks=checks, top=top, seed=seed)

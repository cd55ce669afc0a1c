"""The whole audit: the checks that need a model, and then those that need none."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from curate.audit import running
from curate.audit.contract import Check
from curate.errors import CurateError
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
    """Run the named checks, by default all, and keep their findings. No value is changed.

    `predictions` is a file or folder of your own model's output. It judges the fields that it holds, in place of
    curate's checks for them.
    """
    if predictions is None:
        return running.run_checks(store, CHECKS, checks=checks, top=top, seed=seed)
    from harness.checks.opinions import read_opinions

    asked = [name.lower() for name in checks]
    opinions, fields, unknown = read_opinions(store, predictions)
    replaced = [check.name for check in CHECKS if check.judges in fields]
    if asked and not set(replaced).intersection(asked):
        raise CurateError(f"The predictions would not be used: they stand in for --check {', '.join(replaced)}.")
    # A stand-in files its findings under the check's own name, so each of the two replaces the other's.
    available = [replace(c, module=f"harness.checks.opinions.{c.name}") if c.name in replaced else c for c in CHECKS]
    result = running.run_checks(store, available, checks=asked, predictions=opinions, top=top, seed=seed)
    outcomes = []
    for outcome in result.outcomes:
        if outcome.check in replaced and outcome.state != "skipped":
            outcomes.append(running.Outcome(outcome.check, "skipped", "your predictions judged instead"))
            outcome = replace(outcome, check=f"predicted {outcome.check}")
        outcomes.append(outcome)
    notes = [f"{Path(predictions).absolute().name} gave the opinion. A model hides the faults that it was trained on."]
    notes += [f"Predictions that match no item: {unknown:,}."] * bool(unknown)
    return replace(result, outcomes=outcomes, notes=[*notes, *result.notes])

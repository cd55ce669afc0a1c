"""The registry of checks, and the whole audit."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from curate.audit import running
from curate.audit.contract import Check
from curate.core.errors import CurateError
from curate.store import Store

CHECKS = (
    Check(
        "countries",
        "harness.checks.countries",
        notes=("no_name", "other_line", "other_text", "noisy"),
        judges="country",
    ),
    Check("labels", "harness.checks.labels", judges="label"),
    Check("texts", "harness.checks.texts", notes=("illegible",), judges="text"),
    Check("orientation", "harness.checks.orientation", ("upside_down",)),
    Check("coverage", "harness.checks.coverage", ("uncovered",)),
    Check("spellings", "curate.audit.spellings", ("misspelt", "unknown")),
    Check("missing", "curate.audit.missing", ("missing",)),
    Check("images", "curate.audit.pixels", ("blank", "unreadable", "clipped")),
    Check("regions", "curate.audit.regions", ("outside", "empty_region", "crossed", "doubled", "odd_corners")),
    Check("characters", "curate.audit.characters", ("lookalike", "stray")),
    Check("writers", "curate.audit.writers", ("no_writer",)),
    Check("hands", "curate.audit.hands", ("wrong_writer", "same_writer")),
    Check("classes", "curate.audit.classes", ("rare",)),
    Check("duplicates", "curate.audit.duplicates", ("duplicate",)),
)
# An import finds conflicts, and a consensus disputes.
KINDS = sorted(
    {*running.VALUE_KINDS, "conflict", "disputed", *(kind for check in CHECKS for kind in (*check.kinds, *check.notes))}
)


def known_kinds(names: Iterable[str]) -> list[str]:
    """Kinds of finding as a user types them. With `any` among them there are none, which stands for the usual list."""
    kinds = [name.lower().replace("-", "_") for name in names]
    if unknown := set(kinds) - {*KINDS, "any"}:
        raise CurateError(f"There is no kind of finding {min(unknown)!r}. Choose from: {', '.join(KINDS)}.")
    return [] if "any" in kinds else kinds


def audit(
    store: Store,
    *,
    checks: Iterable[str] = (),
    predictions: str | Path | Iterable[str | Path] | None = None,
    predictions_only: bool = False,
    kinds: Iterable[str] = (),
    where: str = "",
    top: int | None = None,
    seed: int = 0,
) -> running.Audit:
    """Run the named checks, by default all, and keep their findings. No value is changed.

    `predictions` is a file or folder of an outside model's output, or several. Each is weighed by how well it does
    here, and added to curate's own evidence. With `predictions_only`, curate's models do not judge the fields that
    they hold. `kinds`, `where` and `top` choose the findings that come back, as in `list_findings`.
    """
    asked = [name.lower() for name in checks]
    run = partial(running.run_checks, store, checks=asked, kinds=known_kinds(kinds), where=where, top=top, seed=seed)
    paths = [predictions] if isinstance(predictions, str | Path) else list(predictions or ())
    if not paths:
        if predictions_only:
            raise CurateError("`predictions_only=True` needs `predictions=`.")
        return run(CHECKS)
    from harness.checks.external import read_models
    from harness.checks.external.findings import combined

    models = read_models(store, paths)
    for model in models:
        users = [check.name for check in CHECKS if check.judges in model.fields]
        if asked and not set(users).intersection(asked):
            raise CurateError(f"{model.name} would not be used: it adds to `checks={users}`.")
    fields = {field for model in models for field in model.fields}
    result = run(CHECKS, outside=running.Outside(fields, partial(combined, models=models), predictions_only))
    return replace(result, notes=[*(note for model in models for note in model.notes), *result.notes])

"""Running checks, keeping what they find, and saying how each went."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from curate.audit.contract import AuditContext, Check, Finding, NotApplicable
from curate.core.errors import CurateError
from curate.core.progress import step
from curate.store import Store
from curate.store.findings import replace_findings
from curate.store.listing import list_findings

FAINT_KEPT = 200
VERDICTS = ("wrong", "missing", "misspelt", "unknown")
"""A value gets at most one of these, from the first check that gives one."""

CHECKS = (
    Check("spellings", "curate.audit.spellings", ("misspelt", "unknown")),
    Check("missing", "curate.audit.missing", ("missing",)),
    Check("images", "curate.audit.pixels", ("blank", "unreadable", "clipped")),
    Check("regions", "curate.audit.regions", ("outside", "empty_region", "crossed", "doubled", "odd_corners")),
    Check("characters", "curate.audit.characters", ("lookalike", "stray")),
    Check("writers", "curate.audit.writers", ("no_writer",)),
    Check("classes", "curate.audit.classes", ("rare",)),
    Check("duplicates", "curate.audit.duplicates"),
)
"""Those that need no model."""


@dataclass(frozen=True)
class Outcome:
    check: str
    state: Literal["done", "not applicable", "skipped", "failed"]
    detail: str = ""
    seconds: float = 0.0


@dataclass
class Remaining:
    """How many wrong values a field probably holds: the sum of every judged value's score."""

    field: str
    judged: int
    listed: float
    unlisted: float
    by_group: dict[str, dict[str, float]]
    """The same sum for each writer and each source."""


@dataclass(frozen=True)
class Audit:
    findings: list[Finding]
    outcomes: list[Outcome]
    remaining: list[Remaining]
    notes: list[str]

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.state == "failed"]


def run_checks(
    store: Store,
    available: Sequence[Check] = CHECKS,
    *,
    checks: Iterable[str] = (),
    predictions: Mapping[str, Any] | None = None,
    kinds: Iterable[str] = (),
    where: str = "",
    top: int | None = None,
    seed: int = 0,
) -> Audit:
    """Run the named checks, by default all, and keep their findings. No value is changed.

    Every item is checked. `kinds`, `where` and `top` choose the findings that come back, as in `list_findings`.
    """
    asked = _named(available, checks)
    context = AuditContext(store, store.version(), seed, predictions or {})
    chosen = {item for (item,) in context.rows("id", where=where)} if where else None
    enough = top + len(list_findings(store, kinds=["wrong"], state="dismissed")) if top else 0
    outcomes, judged = [], set[tuple[str, str, str]]()
    remaining: dict[str, Remaining] = {}
    for check in available:
        if asked and check.name not in asked:
            outcomes.append(Outcome(check.name, "skipped", "not asked for"))
            if check.judges:
                judged |= {f.cell for f in list_findings(store, checks=[check]) if f.kind in VERDICTS}
            continue
        start = time.perf_counter()
        state: Literal["done", "not applicable", "failed"] = "done"
        detail, found = "", []
        try:
            with step(f"Checking {check.name}"):
                found = [
                    finding
                    for finding in import_module(check.module).find(context)
                    if finding.kind not in VERDICTS or finding.cell not in judged
                ]
        except NotApplicable as reason:
            state, detail = "not applicable", str(reason)
        except Exception as error:  # One check's failure must not hide the others' findings.
            state, detail = "failed", str(error) if isinstance(error, CurateError) else repr(error)
        if state != "failed":
            judged |= {f.cell for f in found if f.kind in VERDICTS and f.listed}
            kept = _worth_keeping(found, enough, chosen)
            with store.write() as connection:
                replace_findings(connection, check.name, kept, context.version)
            _estimate(context, found, remaining)
        outcomes.append(Outcome(check.name, state, detail, round(time.perf_counter() - start, 2)))
    named = [check for check in available if check.name in asked]
    listing = list_findings(store, kinds=kinds, checks=named, where=where, top=top)
    return Audit(listing, outcomes, list(remaining.values()), context.notes)


def _named(available: Sequence[Check], names: Iterable[str]) -> set[str]:
    asked = {name.lower() for name in names}
    if unknown := asked - {check.name for check in available}:
        raise CurateError(f"There is no check {min(unknown)!r}. Choose from: {', '.join(c.name for c in available)}.")
    return asked


def _worth_keeping(found: list[Finding], enough: int, chosen: set[str] | None) -> list[Finding]:
    """All but the faintest doubts: the likeliest few of those stay, and `enough` on the `chosen` items."""
    faint = sorted((f for f in found if f.kind == "wrong" and not f.listed), key=lambda finding: -finding.score)
    asked = [finding for finding in faint[FAINT_KEPT:] if chosen is None or finding.id in chosen]
    return [f for f in found if f.kind != "wrong" or f.listed] + faint[:FAINT_KEPT] + asked[:enough]


def _estimate(context: AuditContext, found: list[Finding], remaining: dict[str, Remaining]) -> None:
    wrong = [finding for finding in found if finding.kind == "wrong"]
    if not wrong:
        return
    store = context.store
    dismissed = {f.cell for f in list_findings(store, kinds=["wrong"], state="dismissed")}
    kinds = [kind for kind in ("writer", "source") if kind in store.fields("group")]
    groups = {item: names for item, *names in context.rows("id", *kinds)}
    for finding in wrong:
        total = remaining.setdefault(
            finding.field, Remaining(finding.field, 0, 0, 0, {k: defaultdict(float) for k in kinds})
        )
        total.judged += 1
        if finding.cell in dismissed:
            continue
        score = float(finding.score)
        total.listed += score * finding.listed
        total.unlisted += score * (not finding.listed)
        for kind, name in zip(kinds, groups.get(finding.id, ()), strict=False):
            if name:
                total.by_group[kind][name] += score

"""Running checks, keeping what they find, and saying how each went."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from curate.audit.contract import AuditContext, Check, Finding, NotApplicable
from curate.audit.feedback import recalibrate
from curate.audit.remaining import Remaining, estimate
from curate.core.errors import CurateError
from curate.core.progress import step
from curate.store import Store
from curate.store.findings import replace_findings
from curate.store.listing import list_findings

UNLISTED_KEPT = 200
VALUE_KINDS = ("wrong", "missing", "misspelt", "unknown")
"""A value gets at most one of these. That of a check with a model, which also suggests a value, stands."""


@dataclass(frozen=True)
class Outcome:
    check: str
    state: Literal["done", "not applicable", "skipped", "failed"]
    detail: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class Outside:
    """Outside models' evidence on some `fields`. `combine` adds it to a check's findings on one of them."""

    fields: Collection[str]
    combine: Callable[[AuditContext, str, list[Finding]], list[Finding]]
    alone: bool = False
    """Whether curate's own checks on those fields are skipped."""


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
    available: Sequence[Check],
    *,
    checks: Iterable[str] = (),
    outside: Outside | None = None,
    kinds: Iterable[str] = (),
    where: str = "",
    top: int | None = None,
    seed: int = 0,
) -> Audit:
    """Run the named checks, by default all, and keep their findings. No value is changed.

    Every item is checked. `kinds`, `where` and `top` choose the findings that come back, as in `list_findings`.
    """
    asked = _named(available, checks)
    version = store.version()
    chosen = {item for (item,) in store.rows(["id"], where, at=version)} if where else None
    enough = top + len(list_findings(store, kinds=["wrong"], state="dismissed")) if top else 0
    outcomes, notes = [], list[str]()
    remaining: dict[str, Remaining] = {}
    feedback = recalibrate(store)
    if feedback.decided:
        notes.append(
            f"Scores are recalibrated on reviewers' decisions: {feedback.real:,} of {feedback.decided:,} findings "
            "were real."
        )
    for check in sorted(available, key=lambda check: not check.judges):
        if asked and check.name not in asked:
            outcomes.append(Outcome(check.name, "skipped", "not asked for"))
            continue
        context, start = AuditContext(store, version, seed), time.perf_counter()
        state: Literal["done", "not applicable", "failed"] = "done"
        detail, found = "", []
        try:
            with step(f"Checking {check.name}"):
                found = feedback.applied(store, _find(check, context, outside))
        except NotApplicable as reason:
            state, detail = "not applicable", str(reason)
        except Exception as error:  # One check's failure must not hide the others' findings.
            state, detail = "failed", str(error) if isinstance(error, CurateError) else repr(error)
        if state != "failed":
            kept = _worth_keeping(found if check.judges else _unjudged(store, available, found), enough, chosen)
            with store.write() as connection:
                replace_findings(connection, check.name, kept, version)
            estimate(context, found, remaining)
        outcomes.append(Outcome(check.name, state, detail, round(time.perf_counter() - start, 2)))
        notes += context.notes
    named = [check for check in available if check.name in asked]
    listing = list_findings(store, kinds=kinds, checks=named, where=where, top=top)
    return Audit(listing, outcomes, list(remaining.values()), list(dict.fromkeys(notes)))


def _find(check: Check, context: AuditContext, outside: Outside | None) -> list[Finding]:
    # Asked here, since a model's libraries take a second to import.
    applies = not check.judges or check.judges in context.fields
    if outside is None or check.judges not in outside.fields:
        if not applies:
            raise NotApplicable(f"no item has a {check.judges}")
        return list(import_module(check.module).find(context))
    own: list[Finding] = []
    if applies and not outside.alone:
        with suppress(NotApplicable):
            own = list(import_module(check.module).find(context))
    return outside.combine(context, check.judges, own)


def _unjudged(store: Store, available: Sequence[Check], found: list[Finding]) -> list[Finding]:
    """Without the findings on values that have a model's finding in the store, from this audit or an earlier one."""
    judges = [check for check in available if check.judges and any(f.kind in VALUE_KINDS for f in found)]
    stored = (f for state in ("open", "dismissed") if judges for f in list_findings(store, checks=judges, state=state))
    judged = {f.cell for f in stored if f.kind in VALUE_KINDS and f.listed}
    return [f for f in found if f.kind not in VALUE_KINDS or f.cell not in judged]


def _named(available: Sequence[Check], names: Iterable[str]) -> set[str]:
    asked = {name.lower() for name in names}
    if unknown := asked - {check.name for check in available}:
        raise CurateError(f"There is no check {min(unknown)!r}. Choose from: {', '.join(c.name for c in available)}.")
    return asked


def _worth_keeping(found: list[Finding], enough: int, chosen: set[str] | None) -> list[Finding]:
    """All but those below the score threshold: the likeliest few of those stay, and `enough` on the `chosen` items."""
    unlisted = sorted((f for f in found if f.kind == "wrong" and not f.listed), key=lambda finding: -finding.score)
    asked = [finding for finding in unlisted[UNLISTED_KEPT:] if chosen is None or finding.id in chosen]
    return [f for f in found if f.kind != "wrong" or f.listed] + unlisted[:UNLISTED_KEPT] + asked[:enough]

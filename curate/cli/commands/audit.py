from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from curate.cli import options
from curate.cli.flags import as_flags
from curate.cli.output import count, note, print_json, print_table, say, suggest
from curate.core.errors import CheckFailed

if TYPE_CHECKING:
    from curate.audit.remaining import Remaining
    from curate.audit.running import Audit
    from curate.store.findings import Finding

PAGE = 25
WORST_GROUPS = 3


@click.command(
    "audit",
    epilog=options.example("curate audit --out findings.csv", "curate audit --check duplicates --fail-on duplicate"),
)
@click.option("--check", "checks", multiple=True, metavar="NAME", help="Run only this check.")
@click.option("--kind", "kinds", multiple=True, help="List only this kind of finding or note.")
@click.option("--top", type=click.IntRange(0, 10**9), help="List this many wrong values, whatever their scores.")
@click.option("--predictions", multiple=True, type=options.PATH, help="Add an outside model's output as evidence.")
@click.option(
    "--predictions-only", is_flag=True, help="Do not run curate's own models on the fields that --predictions covers."
)
@click.option("--fail-on", multiple=True, metavar="KIND", help="Exit 1 if there is a finding of this kind, or `any`.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The random seed.")
@options.where
@options.out
@options.as_json
def command(
    checks: tuple[str, ...],
    kinds: tuple[str, ...],
    top: int | None,
    predictions: tuple[Path, ...],
    predictions_only: bool,
    fail_on: tuple[str, ...],
    seed: int,
    where: str,
    out: Path | None,
    as_json: bool,
) -> None:
    """Find wrong and missing labels, duplicates and other faults. The likeliest are listed first."""
    from curate.store.findings import COLUMNS
    from curate.store.listing import list_findings
    from harness.checks import CHECKS, audit, known_kinds

    failing_kinds, store = known_kinds(fail_on), options.open_store()
    result = audit(
        store,
        checks=checks,
        predictions=predictions,
        predictions_only=predictions_only,
        kinds=kinds,
        where=where,
        top=top,
        seed=seed,
    )
    findings = result.findings
    if out:
        options.write_out(out, COLUMNS, (finding.row() for finding in findings))
    if as_json:
        rows = [dict(zip(COLUMNS, finding.row(), strict=True)) | {"chain": finding.chain} for finding in findings]
        print_json({"findings": rows, "checks": result.outcomes, "remaining": result.remaining, "notes": result.notes})
    else:
        if findings:
            _print_findings(findings, top or PAGE, out)
        elif not result.failed:
            say("No findings.")
        summarize(result)
    require_all_finished(result)
    if fail_on:
        asked = [check for check in CHECKS if check.name in map(str.lower, checks)]
        if failing := list_findings(store, kinds=failing_kinds, checks=asked, where=where):
            raise CheckFailed(f"Found {by_kind(failing)}.")
    suggest(*(["review"] if findings else ["split", "make", "main"]))


def require_all_finished(result: Audit) -> None:
    if result.failed:
        raise CheckFailed("\n".join(f"The check {o.check} did not finish: {o.detail}" for o in result.failed))


def summarize(result: Audit) -> None:
    for left in result.remaining:
        say(
            f"Of {left.judged:,} {left.field} values judged, about {left.listed + left.unlisted:,.0f} are wrong: "
            f"{left.listed:,.0f} in the list, and {left.unlisted:,.0f} below the score threshold."
        )
        for kind, sums in left.by_group.items():
            worst = sorted(sums.items(), key=lambda pair: -pair[1])[:WORST_GROUPS]
            if worst and worst[0][1] >= 1:
                say(f"  Most by {kind}: " + ", ".join(f"{name} ({faults:.0f})" for name, faults in worst))
        if left.illegible:
            _print_illegible(left)
    for text in result.notes:
        say(as_flags(text))
    for state, heading in (("done", "Checked"), ("not applicable", "Nothing to check"), ("skipped", "Not run")):
        if names := [outcome.check for outcome in result.outcomes if outcome.state == state]:
            note(f"{heading}: {', '.join(names)}.")


def _print_illegible(left: Remaining) -> None:
    say(
        f"Not judged, since curate cannot read the writing well enough: {count(left.illegible, left.field)} of "
        f"{left.judged + left.illegible:,}. --kind illegible lists them."
    )
    for kind, shares in left.illegible_by_group.items():
        worst = sorted(shares.items(), key=lambda pair: -pair[1].illegible / pair[1].values)
        if rows := [
            (name, own.illegible, own.values, f"{own.illegible / own.values:.0%}")
            for name, own in worst
            if own.illegible
        ]:
            print_table([kind, "illegible", "of", "share"], rows[:PAGE])
        if rows[PAGE:]:
            say(f"and {len(rows) - PAGE:,} more; --json lists them.")


def _print_findings(findings: list[Finding], most: int, out: Path | None) -> None:
    # Wrong values are what people come for; a hundred missing ones must not push them off the page.
    shown = sorted(findings, key=lambda finding: finding.kind != "wrong")[:most]
    print_table(
        ["id", "kind", "given", "suggested", "score", "reason"],
        [(f"{f.id}#{f.region}" if f.region else f.id, f.kind, f.given, f.suggested, f.score, f.reason) for f in shown],
    )
    rest = f" All are in {out}." if out else " --out FILE writes them all." if len(findings) > most else ""
    say(f"\n{count(len(findings), 'finding')}: {by_kind(findings)}.{rest}")


def by_kind(findings: list[Finding]) -> str:
    return ", ".join(f"{number:,} {kind}" for kind, number in Counter(f.kind for f in findings).most_common())

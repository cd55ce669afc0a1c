from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from curate.cli import options, results
from curate.cli.output import count, note, say, suggest
from curate.core.errors import CurateError

if TYPE_CHECKING:
    from curate.store import Store
    from harness.evaluation import Pack


@click.command(
    "report",
    epilog=options.example(
        "curate report first --out report.html",
        "curate report first --failures failures.csv",
        "curate report first second third --out report.html",
    ),
)
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@click.option("--out", type=options.OUTPUT, help="Write one self-contained HTML file, with the failing images.")
@click.option("--failures", "table", type=options.OUTPUT, help="Write a table with a row for each failure.")
@results.pack
@results.redact
@results.markdown
@options.as_json
def command(
    runs: tuple[str, ...],
    out: Path | None,
    table: Path | None,
    pack: Path | None,
    redact: bool,
    markdown: Path | None,
    as_json: bool,
) -> None:
    """Score a saved run against the current truth, without running the model again.

    The figures go to the terminal, or with --out to the HTML file. Several runs are set side by side, on the items
    that they all share.
    """
    from harness.evaluation import report
    from harness.evaluation.reporting.sections import of_scores
    from harness.evaluation.reporting.several_runs import leader, of_side_by_side

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise CurateError(
            f"{out}: the report is HTML, so name it .html. For other forms see --failures and --markdown."
        )
    source, tell = results.open_source(pack), note if as_json else say
    if len(runs) == 1:
        scores = [report(source, runs[0], out, redact=redact)]
        results.show_scores(scores[0], [scores[0].advice] if out else of_scores(scores[0]), as_json, markdown)
    else:
        several = report(source, runs, out, redact=redact)
        results.show_scores(several, [leader(several)] if out else of_side_by_side(several), as_json, markdown)
        scores = several.runs
    if table:
        tell(f"Wrote {count(_write_failures(table, source, runs, redact), 'failure')} to {table}.")
    if out:
        tell(f"The report is {out}")
    if any(any(own.truth_in_doubt.values()) for own in scores) and not pack:
        suggest("review")
    elif out:
        suggest("compare", *runs, *["NEW"] * (len(runs) == 1), *results.pack_words(pack))
    else:
        suggest("report", *runs, "--out", "report.html", *results.pack_words(pack))


def _write_failures(table: Path, source: Store | Pack, runs: tuple[str, ...], redact: bool) -> int:
    from curate.formats.table import write_table
    from harness.evaluation.api import failure_table

    return write_table(table, *failure_table(source, runs[0] if len(runs) == 1 else runs, redact=redact))

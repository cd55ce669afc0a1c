from pathlib import Path

import click

from curate.cli import options, results
from curate.cli.output import count, note, say, suggest
from curate.core.errors import CurateError


@click.command(
    "report",
    epilog=options.example("curate report first --out report.html", "curate report first --failures failures.csv"),
)
@click.argument("run")
@click.option("--out", type=options.OUTPUT, help="Write one self-contained HTML file, with the failing images.")
@click.option("--failures", "table", type=options.OUTPUT, help="Write a table with a row for each failure.")
@results.pack
@results.redact
@results.markdown
@options.as_json
def command(
    run: str,
    out: Path | None,
    table: Path | None,
    pack: Path | None,
    redact: bool,
    markdown: Path | None,
    as_json: bool,
) -> None:
    """Score a kept run against today's truth, without running it again.

    The figures go to the terminal, or with --out to the HTML file.
    """
    from harness.evaluation import failures, report
    from harness.evaluation.reporting.sections import of_scores

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise CurateError(
            f"{out}: the report is HTML, so name it .html. For other forms see --failures and --markdown."
        )
    source, tell = results.open_source(pack), note if as_json else say
    scores = report(source, run, out, redact=redact)
    results.show_scores(scores, [scores.advice] if out else of_scores(scores), as_json, markdown)
    if table:
        from curate.formats.table import write_table

        frame = failures(source, run, redact=redact)
        written = write_table(table, list(frame.columns), frame.itertuples(index=False))
        tell(f"Wrote {count(written, 'failure')} to {table}.")
    if out:
        tell(f"The report is {out}")
    if any(scores.truth_in_doubt.values()) and not pack:
        suggest("review")
    elif out:
        suggest("compare", run, "NEW", *results.pack_words(pack))
    else:
        suggest("report", run, "--out", "report.html", *results.pack_words(pack))

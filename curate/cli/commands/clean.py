from pathlib import Path
from typing import Any

import click

from curate.cli import options
from curate.cli.output import count, say, suggest
from curate.core.errors import CurateError


@click.command(
    "clean",
    epilog=options.example("curate clean truth.xlsx --out doubts.xlsx", "curate clean doubts.xlsx --finish"),
)
@click.argument("table", type=options.PATH)
@click.option(
    "--out", type=options.OUTPUT, help="The table to write. An .xlsx file shows the image of each suspect row."
)
@click.option("--finish", is_flag=True, help="Apply the suggestions that you marked under `accept` in TABLE.")
@options.reading
def command(table: Path, out: Path | None, finish: bool, images: Path | None, **reading: Any) -> None:
    """Audit a truth table and write a copy with suggestions, without creating a store."""
    if finish:
        from curate import cleaning

        done = cleaning.finish(table, out, **reading)
        say(
            f"Wrote {done.out}: {count(done.taken, 'suggestion')} taken, {count(done.left, 'doubt')} left as they were."
        )
        return
    if out is None:
        raise CurateError("Say where the table with suggestions should go, as in --out doubts.xlsx.")
    from curate.cli.commands.audit import by_kind, require_all_finished, summarize
    from harness.cleaning import clean

    result = clean(table, out, images=images, **reading)
    summarize(result)
    say(f"Wrote {out}, with {by_kind(result.findings) or 'no findings'}.")
    require_all_finished(result)
    if result.findings:
        say("Put an x under `accept` beside each suggestion that is right, or type your own over it first.")
        mapped = [word for pair in reading["columns"].items() for word in ("--column", "=".join(pair))]
        suggest("clean", out, "--finish", *mapped)

from pathlib import Path
from typing import Any

import click

from curate.cli import options
from curate.cli.output import note, report_change
from curate.core.errors import as_sentences


@click.command("apply", epilog=options.example("curate apply corrections.csv"))
@click.argument("file", type=options.PATH)
@options.table_reading
@options.why
def command(file: Path, **chosen: Any) -> None:
    """Take corrections from a table with `id` and any fields.

    An empty cell changes nothing. A list from `audit --out` works too: each row that you leave in it is taken.
    """
    from curate.truth.corrections import apply

    result = apply(options.open_store(), file, **chosen)
    if result.ignored_columns:
        note(f"Not fields of the store, so left alone: {', '.join(result.ignored_columns)}.")
    for text in as_sentences(result.notes):
        note(text)
    report_change(result.change, result.values, "value", "corrected")

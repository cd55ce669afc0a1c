from pathlib import Path
from typing import Any

import click

from curate.cli import options
from curate.cli.output import note, report_change, suggest
from curate.core.errors import as_sentences


@click.command("apply", epilog=options.example("curate apply corrections.csv", "curate apply ann.xlsx --annotator ann"))
@click.argument("file", type=options.PATH)
@click.option(
    "--annotator", metavar="NAME", help="Record the values as this person's answers. The truth is not changed."
)
@options.table_reading
@options.why
def command(file: Path, **chosen: Any) -> None:
    """Apply corrections from a table, or record one annotator's answers.

    The table needs an `id` column and a column for each field to correct. An empty cell changes nothing. A list
    from `audit --out` works too: the suggestion in each row that you leave in it is applied.
    """
    from curate.truth.corrections import apply

    result = apply(options.open_store(), file, **chosen)
    are_answers = chosen["annotator"] is not None
    if result.ignored_columns:
        wanted = "a country, label or text" if are_answers else "fields of the store"
        note(f"These columns were ignored, since they are not {wanted}: {', '.join(result.ignored_columns)}.")
    for text in as_sentences(result.notes):
        note(text)
    report_change(result.change, result.values, *(("answer", "kept") if are_answers else ("value", "corrected")))
    if are_answers:
        suggest("agreement")

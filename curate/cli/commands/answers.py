from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import count, note, print_json, print_table

COLUMNS = ["id", "region", "field", "annotator", "kind", "value", "change"]


@click.command(
    "answers", epilog=options.example("curate answers --where finding=disputed", "curate answers --out all.csv")
)
@options.where
@options.out
@options.as_json
def command(where: str, out: Path | None, as_json: bool) -> None:
    """List the annotators' answers. `log ID` also shows the answers that they have replaced."""
    from curate.store.answers import list_answers

    answers = list_answers(options.open_store(), where)
    rows = [[getattr(answer, name) for name in COLUMNS] for answer in answers]
    if out:
        options.write_out(out, COLUMNS, rows)
    if as_json:
        print_json({"answers": answers})
    elif not out:
        print_table(COLUMNS, rows)
    note(count(len(rows), "answer"))

from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import count, note, print_json, print_table

COLUMNS = ["id", "region", "field", "old", "new"]


@click.command("diff", epilog=options.example("curate diff before-review", "curate diff 3 v2 --out changes.csv"))
@click.argument("old", metavar="A")
@click.argument("new", metavar="[B]", required=False)
@options.out
@options.as_json
def command(old: str, new: str | None, out: Path | None, as_json: bool) -> None:
    """List the changes between two tags or versions. B defaults to the current truth.

    Rows that name an annotator are that person's answers.
    """
    from curate.store.history import diff

    differences = list(diff(options.open_store(), old, new))
    columns = COLUMNS + ["annotator"] * any(difference.annotator for difference in differences)
    rows = [[getattr(difference, name) for name in columns] for difference in differences]
    if out:
        options.write_out(out, columns, rows)
    if as_json:
        print_json({"differences": differences})
    elif not out:
        print_table(columns, rows)
    note(count(len(rows), "difference"))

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
    """Compare two tags or versions. B defaults to today's truth."""
    from curate.store.history import diff

    differences = list(diff(options.open_store(), old, new))
    rows = [(d.id, d.region, d.field, d.old, d.new) for d in differences]
    if out:
        options.write_out(out, COLUMNS, rows)
    if as_json:
        print_json({"differences": differences})
    elif not out:
        print_table(COLUMNS, rows)
    note(count(len(rows), "difference"))

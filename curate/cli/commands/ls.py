from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import count, note, print_json, print_table


@click.command(
    "ls",
    epilog=options.example("curate ls country=FR,DE writer!=7", "curate ls finding=wrong part=val --out doubts.csv"),
)
@click.argument("terms", nargs=-1, metavar="[FILTER]...")
@options.where
@click.option("--columns", help="Columns to show, with commas between.")
@click.option("--at", metavar="TAG", help="The truth as of a tag or version.")
@click.option("--limit", type=click.IntRange(0, 10**9), help="At most this many items.")
@options.out
@options.as_json
def command(
    terms: tuple[str, ...], where: str, columns: str, at: str | None, limit: int | None, out: Path | None, as_json: bool
) -> None:
    """List the items that match a filter.

    \b
    NAME=A,B   one of these       NAME=      has none
    NAME!=A    none of these      NAME~PART  contains, in any case
    NAME>=A    from this date or number on; also >, <= and <. Quote it for the shell

    NAME is id, file, a field, a group, a kept column, or finding (a kind), part (SPLIT:PART), state (excluded),
    answered (an annotator) or by (who last wrote the truth: file, person, model or consensus).
    """
    from curate.store.filters import from_words

    store = options.open_store()
    names = store.columns(columns.split(",") if columns else None)
    rows = store.rows(names, f"{where} {from_words(terms)}", at=at, limit=limit)
    if out:
        options.write_out(out, names, rows)
    if as_json:
        print_json({"count": len(rows), "items": [dict(zip(names, row, strict=True)) for row in rows]})
    elif not out:
        # Pages keep their text in their lines, and would show an empty column.
        shown = [n for n in range(len(names)) if columns or not rows or any(row[n] is not None for row in rows)]
        print_table([names[n] for n in shown], ([row[n] for n in shown] for row in rows))
    note(count(len(rows), "item"))

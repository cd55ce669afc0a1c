"""`curate pair`"""

import click

from curate.cli import options
from curate.cli.output import count, print_json, print_table, say, suggest
from curate.core.errors import CurateError


@click.command("pair", epilog=options.example("curate pair", "curate pair m0012 m0345 --different"))
@click.argument("ids", nargs=-1, metavar="[ID [OTHER]]")
@click.option("--same/--different", default=None, help="Mark the two items as duplicates, or as not duplicates.")
@options.why
@options.out
@options.as_json
def command(ids: tuple[str, ...], same: bool | None, why: str, out: str | None, as_json: bool) -> None:
    """List the pairs of duplicates, or mark two items as the same or different.

    Your decision overrides every later search. Splits and audits keep two items together if they are the same.
    """
    from dataclasses import astuple

    from curate.duplicates import decide_pair, duplicate_pairs, find_duplicates
    from curate.splits import split_names

    if len(ids) > 2 or (same is not None and len(ids) != 2):
        raise CurateError("Name two items, as in: curate pair ID OTHER --different")
    store = options.open_store()
    for item in ids:
        store.record(item)
    find_duplicates(store)
    if same is not None:
        decide_pair(store, ids[0], ids[1], same, why=why)
    pairs = [pair for pair in duplicate_pairs(store, parted=True) if set(ids) <= {pair.first, pair.second}]
    header = ["id", "related", "score", "how", "same", "decided_by"]
    rows = [(*astuple(pair)[:4], "yes" if pair.same else "no", pair.decided_by) for pair in pairs]
    if out:
        from curate.formats.table import write_table

        write_table(out, header, rows)
    if as_json:
        print_json({"pairs": pairs})
    elif same is not None:
        say(f"{ids[0]} and {ids[1]} now count as {'one piece' if same else 'different pieces'}.")
        suggest(*(("split", "check", names[-1]) if (names := split_names(store)) else ("split", "make", "main")))
    else:
        if rows and not out:
            print_table(header, rows)
        say(count(len(rows), "pair") + (f", written to {out}." if out else "."))
        if pairs:
            suggest("pair", pairs[-1].first, pairs[-1].second, "--different" if pairs[-1].same else "--same")

import click

from curate.cli import options
from curate.cli.output import print_json, print_table

UNREADABLE_FIELDS = ("shape", "order", "image", "annotation")


@click.command("log", epilog=options.example("curate log", "curate log POR02174"))
@click.argument("item_id", metavar="[ID]", required=False)
@options.as_json
def command(item_id: str | None, as_json: bool) -> None:
    """Show the history of the store, or of an item. Newest first."""
    from curate.store.history import item_log, log

    store = options.open_store()
    if item_id is None:
        changes = log(store)
        if as_json:
            print_json({"changes": changes})
            return
        rows = [
            (c.number, c.at, c.who, c.source, c.cells, c.answers, c.why + " (undone)" * c.undone, ", ".join(c.tags))
            for c in changes
        ]
        print_table(["change", "when", "who", "source", "values", "answers", "why", "tags"], rows)
        return
    events = item_log(store, item_id)
    if as_json:
        print_json({"events": events})
        return
    print_table(
        ["change", "when", "who", "source", "region", "field", "from", "to", "why"],
        [
            (
                e.change.number,
                e.change.at,
                e.annotator or e.change.who,
                e.source + " answer" * bool(e.annotator),
                e.region,
                e.field,
            )
            + (("", "(changed)") if e.field in UNREADABLE_FIELDS else (e.old, e.new))
            + (e.change.why,)
            for e in events
            if e.old is not None or e.field not in UNREADABLE_FIELDS or e.source != "file"
        ],
    )

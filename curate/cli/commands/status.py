import click

from curate.cli import options
from curate.cli.output import note, print_json, say, suggest


@click.command("status", epilog=options.example("curate status --json"))
@options.as_json
def command(as_json: bool) -> None:
    """Count what the store holds."""
    from curate.store.overview import status
    from curate.store.purge import is_unfinished

    found = status(store := options.open_store())
    if is_unfinished(store):
        note("A purge is unfinished. `curate purge` finishes it.")
    if as_json:
        print_json(found)
        return

    def counts(numbers: dict[str, int]) -> str:
        return ", ".join(f"{name} {number:,}" for name, number in numbers.items())

    say(f"{options.store_path()}: version {found.version}, {found.megabytes:,} MB")
    for name, value in {
        "items": f"{found.items:,}" + (f" (and {found.excluded:,} excluded)" if found.excluded else ""),
        "images": f"{found.images:,}",
        "views": f"{found.views:,}",
        "labelled": counts(found.fields),
        "answers": counts(found.answers),
        "classes": counts(found.classes),
        "groups": counts(found.groups),
        "findings": counts(found.findings),
        "splits": ", ".join(found.splits),
        "models": ", ".join(found.models),
        "runs": ", ".join(found.runs),
        "tags": ", ".join(found.tags),
    }.items():
        if value:
            say(f"  {name:<9} {value}")
    if found.findings:
        suggest("review")
    elif not found.splits:
        suggest("audit")

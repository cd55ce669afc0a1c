import click

from curate.cli import options
from curate.cli.output import print_json, say, suggest


@click.command("status", epilog=options.example("curate status --json"))
@options.as_json
def command(as_json: bool) -> None:
    """Count what the store holds."""
    from curate.store.overview import status

    found = status(options.open_store())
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

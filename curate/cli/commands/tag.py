import click

from curate.cli import options
from curate.cli.output import say, suggest


@click.command("tag", epilog=options.example("curate tag before-review"))
@click.argument("name")
@click.option("--at", metavar="VERSION", help="An earlier version to name.")
def command(name: str, at: str | None) -> None:
    """Name the current version of the truth."""
    from curate.store.history import tag

    say(f"{name} is version {tag(options.open_store(), name, at)}.")
    suggest("diff", name)

from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import say


@click.command("backup", epilog=options.example("curate backup monday.db"))
@click.argument("file", type=options.PATH)
def command(file: Path) -> None:
    """Make a consistent copy of the store, even while it is in use."""
    from curate.store.upkeep import backup

    backup(options.open_store(), file)
    say(f"Copied the store to {file}. Use it with --db {file}.")

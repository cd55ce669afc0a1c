from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import count, say
from curate.core.errors import CheckFailed


@click.command("relink", epilog=options.example("curate relink /mnt/scans"))
@click.argument("folder", type=options.PATH)
def command(folder: Path) -> None:
    """Find linked images that have moved, by their hashes."""
    from curate.store.upkeep import relink

    result = relink(options.open_store(), folder)
    say(f"Found {count(result.found, 'image')} again.")
    if result.lost:
        raise CheckFailed(f"Still missing: {count(len(result.lost), 'image')}, such as {result.lost[0]}.")

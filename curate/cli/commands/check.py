import click

from curate.cli import options
from curate.cli.output import count, print_json, say
from curate.core.errors import CheckFailed


@click.command("check", epilog=options.example("curate check"))
@options.as_json
def command(as_json: bool) -> None:
    """Check the store's integrity and every image's hash. Exits 1 on damage."""
    from curate.store.database import DamagedStore
    from curate.store.upkeep import Checkup, check

    try:
        result = check(options.open_store())
    except DamagedStore as error:
        result = Checkup([str(error)])
    if as_json:
        print_json({"sound": not result.faults, "faults": result.faults, "files": result.files})
    else:
        say("\n".join(result.faults) or f"The store is sound. {count(result.files, 'file')} verified.")
    if result.faults:
        raise CheckFailed(f"{options.store_path()} did not pass the check.")

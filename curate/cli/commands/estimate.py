from pathlib import Path
from typing import Any

import click

from curate.cli import options
from curate.cli.output import print_json, say, suggest


@click.command(
    "estimate", epilog=options.example("curate pick --check 200 --out sample.xlsx", "curate estimate sample.xlsx")
)
@click.argument("file", type=options.PATH, required=False)
@options.table_reading
@options.as_json
def command(file: Path | None, as_json: bool, **reading: Any) -> None:
    """Estimate how much of the truth is still wrong, from a sample that was checked at random.

    FILE has `id` and the checked values. With no file, the sample is the latest from `pick --check`, as it was checked
    in `review`. No value is changed.
    """
    from curate.truth.spot_checks import estimate

    estimates = estimate(options.open_store(), file, **reading)
    if as_json:
        print_json({"estimates": estimates})
        return
    for own in estimates:
        say(str(own))
    if file and any(own.wrong for own in estimates):
        suggest("apply", file)

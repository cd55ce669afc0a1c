"""Checks that accuracy on the benchmark sets has not slipped: `make floors DATA=FOLDER [ONLY=NAME]`."""

import os
import tempfile
import traceback
from pathlib import Path
from unittest.mock import patch

import click

from benchmarks.floor_checks import CHECKS


def _holds(name: str, data: Path) -> bool:
    with tempfile.TemporaryDirectory() as work:
        try:
            figures = list(CHECKS[name][0](data, Path(work)))
        except Exception:
            traceback.print_exc()
            click.echo(f"ERROR    {name}")
            return False
    for figure in figures:
        verdict = "ok" if figure.holds else "short" if figure.is_target else "FAILED"
        click.echo(f"{verdict:8} {name}: {figure.measure} {figure.value:.4g}, {figure.limit}")
    return all(figure.holds or figure.is_target for figure in figures)


@click.command()
@click.argument("data", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(CHECKS)))
def main(data: Path, names: tuple[str, ...]) -> None:
    """Check the floors NAMES, by default all whose sets are in DATA. Exit 1 if any fails, or none could be checked."""
    held = {}
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, CURATE_CACHE=cache):
        for name in names or CHECKS:
            if absent := [own for own in CHECKS[name][1] if not (data / own).is_dir()]:
                click.echo(f"skipped  {name}: there is no {data / absent[0]}")
            else:
                held[name] = _holds(name, data)
    if failed := [name for name in names or held if not held.get(name)]:
        raise click.ClickException(f"These floors were not shown to hold: {', '.join(failed)}.")
    if not held:
        raise click.ClickException(f"{data} has none of the benchmark sets. docs/benchmarks.md lists them.")


if __name__ == "__main__":
    main()

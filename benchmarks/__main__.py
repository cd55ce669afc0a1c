"""Runs curate beside its peers, and prints the tables of docs/benchmarks.md."""

import os
import pkgutil
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

import click

FOLDER = Path(__file__).parent
TOPICS = [m.name for m in pkgutil.iter_modules([str(FOLDER)]) if "\ndef run(" in (FOLDER / f"{m.name}.py").read_text()]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
def main(data: Path, topics: tuple[str, ...]) -> None:
    """Measure the TOPICS, by default all, on the sets in DATA. Each starts with an empty cache."""
    failed = []
    for topic in topics or TOPICS:
        try:
            _print_table(topic, data)
        except Exception:
            # A whole run takes hours, which one missing peer should not waste.
            traceback.print_exc()
            failed.append(topic)
    if failed:
        raise click.ClickException(f"These topics did not finish: {', '.join(failed)}.")


def _print_table(topic: str, data: Path) -> None:
    module = import_module(f"benchmarks.{topic}")
    headings = getattr(module, "HEADINGS", ("Measure", "curate", "Peer"))
    click.echo(f"\n## {topic.capitalize().replace('_', ' ')}\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    with tempfile.TemporaryDirectory() as work:
        os.environ["CURATE_CACHE"] = str(Path(work, "cache"))
        for row in module.run(data, Path(work)):
            click.echo(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()

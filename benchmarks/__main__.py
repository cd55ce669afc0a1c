"""Runs curate beside its peers, and prints the tables of docs/benchmarks.md."""

import os
import pkgutil
import tempfile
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
    for topic in topics or TOPICS:
        click.echo(f"\n## {topic.capitalize()}\n\n| Measure | curate | Peer |\n|---|---|---|")
        with tempfile.TemporaryDirectory() as work:
            os.environ["CURATE_CACHE"] = str(Path(work, "cache"))
            for row in import_module(f"benchmarks.{topic}").run(data, Path(work)):
                click.echo(f"| {row.measure} | {row.curate} | {row.peer} |")


if __name__ == "__main__":
    main()

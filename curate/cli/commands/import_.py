from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from curate.cli import options
from curate.cli.flags import as_flags
from curate.cli.output import count, note, print_json, print_table, say, suggest

if TYPE_CHECKING:
    from curate.truth.importing import Edit, ImportResult

SHOWN = 20


@click.command(
    "import",
    epilog=options.example(
        "curate import truth.csv",
        "curate import pages/ --group 'writer=(.+?)(_\\d)?\\.jpg' --set source=week42",
    ),
)
@click.argument("path", type=options.PATH)
@options.reading
@options.format_read
@click.option("--set", "constants", multiple=True, metavar="KIND=VALUE", help="Give every item this group or field.")
@click.option("--group", "patterns", multiple=True, metavar="KIND=REGEX", help="Take a group from the image's path.")
@click.option("--groups", "groups_table", type=options.PATH, help="A second table, of id or file and groups.")
@click.option("--link", is_flag=True, help="Record each image's path and hash instead of copying it.")
@click.option("--id-prefix", default="", help="Prefix every id, for scanners that restart at 0001.")
@click.option("--replace-images", is_flag=True, help="Replace the image of an id that is already in the store.")
@click.option("--skip-bad", is_flag=True, help="Import the valid rows, and list the others.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@options.why
@options.as_json
def command(path: Path, constants: tuple[str, ...], patterns: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Import a truth file, or a folder or zip of images or annotations.

    Creates the store if need be. Importing again keeps your corrections.
    """
    from curate.truth.importing import import_truth, store_for_import

    with store_for_import(options.store_path(), keep=not chosen["dry_run"]) as store:
        result = import_truth(
            store, path, constants=options.pairs(constants), patterns=options.pairs(patterns, "KIND=REGEX"), **chosen
        )
    for problem in result.skipped:
        note(f"Skipped {problem}")
    if as_json:
        print_json(result)
        return
    _summarize(path, result, chosen["dry_run"])
    if not chosen["dry_run"]:
        suggest("agreement" if result.answers else "audit")


def _summarize(path: Path, result: ImportResult, dry_run: bool) -> None:
    say(f"Read {path} as {result.format}.")
    for name, value in result.notes.items():
        shown = [f"{key} = {inner}" for key, inner in value.items()] if isinstance(value, dict) else value
        say(as_flags(f"  {name}: {', '.join(shown) if isinstance(shown, list) else shown}"))
    counts = {"new": result.new, "updated": result.updated, "unchanged": result.unchanged, "views": result.views}
    counts |= {"answers": result.answers, "skipped": len(result.skipped)}
    summary = ", ".join(f"{number:,} {name}" for name, number in counts.items() if number) or "nothing new"
    same = "The values are as before" if result.new_groups or result.copied else "Nothing changed"
    heading = "Dry run" if dry_run else f"Change {result.change}" if result.change else same
    say(f"{heading}: {summary}.")
    if result.new_groups:
        say(f"{'Would make' if dry_run else 'Made'} groups of: {', '.join(result.new_groups)}.")
    if result.copied:
        say(f"{'Would copy' if dry_run else 'Copied'} in {count(result.copied, 'linked image')}; --link would not.")
    if result.without_image:
        say(f"With no image: {count(result.without_image, 'item')}.")
    if result.unresolved_countries:
        say(f"Kept as typed: {count(result.unresolved_countries, 'unknown or ambiguous country name')}.")
    if result.corrections_kept:
        say(f"Kept {count(result.corrections_kept, 'correction')} that the file does not have.")
    if dry_run and result.edits:
        _list(result.edits, "from", "to")
    if result.conflicts:
        say(f"{count(len(result.conflicts), 'conflict')}: the store's value stays until you decide in `curate review`.")
        _list(result.conflicts, "store", "file")


def _list(edits: list[Edit], old: str, new: str) -> None:
    rows = [(f"{e.id}#{e.region}" if e.region else e.id, e.field, e.old[:60], e.new[:60]) for e in edits[:SHOWN]]
    print_table(["id", "field", old, new], rows)
    if len(edits) > SHOWN:
        say(f"… and {len(edits) - SHOWN:,} more; --json lists them.")

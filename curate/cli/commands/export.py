from pathlib import Path
from typing import Any

import click

from curate.cli import options
from curate.cli.flags import as_flags
from curate.cli.output import count, print_json, say, suggest


@click.command(
    "export",
    epilog=options.example(
        "curate export mended.csv",
        "curate export pages/ --format alto",
        "curate export lines/ --format gt-txt --split main --crops line --views",
    ),
)
@click.argument("out", type=options.PATH)
@click.option(
    "--format",
    cls=options.FormatOption,
    help="For a folder: {written}. A file's extension gives its format: .csv, .tsv, .xlsx, .jsonl, .parquet, "
    "or .txt for countries.",
)
@click.option("--split", help="Export each part of this split separately, with a list of its files.")
@click.option("--fold", type=int, help="In a split of folds, the one that is `val`. The others are `train`.")
@click.option("--tag", "--at", "at", metavar="TAG", help="The truth as of this tag or version.")
@options.where
@click.option("--views", is_flag=True, help="Add the training part's augmented views.")
@click.option("--crops", type=click.Choice(["line", "word"]), help="Cut pages into an image for each line or word.")
@click.option("--regions", is_flag=True, help="In a table, write a row for each line, to correct and import.")
@click.option("--with-images", is_flag=True, help="Put a table's images in a folder beside it.")
@click.option("--force", is_flag=True, help="Replace files that curate did not write, or that were edited since.")
@options.as_json
def command(out: Path, as_json: bool, **chosen: Any) -> None:
    """Write the truth as a table, or in the format that a trainer reads.

    PAGE and ALTO come back as they were imported, with only the corrections changed.
    """
    from curate.exporting import export

    result = export(options.open_store(), out, **chosen)
    if as_json:
        print_json(result)
        return
    noun = "row" if result.format in ("table", "whitespace") else "crop" if chosen["crops"] else "item"
    views = f", {result.views:,} of them from views," if result.views else ""
    say(f"Wrote {count(result.count, noun)}{views} to {out} as {result.format}, at version {result.version}.")
    if result.parts:
        say("Parts: " + ", ".join(f"{part} {number:,}" for part, number in result.parts.items()) + ".")
    if result.left_out:
        say("Not in this export:")
        for what, number in result.left_out.items():
            say(f"  {number:>7,}  {as_flags(what)}")
    if chosen["split"] or chosen["crops"] or chosen["views"]:
        suggest("eval", "NAME", "--predictions", "PATH", *["--split", chosen["split"]] * bool(chosen["split"]))
    else:
        suggest("import", out, "--dry-run")

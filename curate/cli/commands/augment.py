"""`curate augment`"""

from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import count, print_json, say, suggest

PREVIEW_VIEWS = 8


@click.command(
    "augment",
    epilog=options.example("curate augment main --views 4 --preview views.png", "curate augment main --views 4"),
)
@click.argument("split")
@click.option("--views", type=int, default=4, show_default=True, help="Augmented copies of each image; 0 removes them.")
@click.option("--only", metavar="OPERATIONS", default="", help="Use only these, such as rotate,slant,blur.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The random seed.")
@click.option(
    "--preview",
    type=options.OUTPUT,
    is_flag=False,
    flag_value="views.png",
    metavar="[FILE]",
    help="Draw a contact sheet (default: views.png) and store no views.",
)
@options.as_json
def command(split: str, views: int, only: str, seed: int, preview: Path | None, as_json: bool) -> None:
    """Add augmented copies of each training image of SPLIT, replacing earlier ones.

    Each copy is called a view. It is stored as a list of operations, not as pixels, and has its original's truth and
    part. The operations are shift, rotate, slant, scale, elastic, stroke, blur, contrast, background, postmark, noise
    and jpeg.
    """
    from curate import views as library
    from curate.splits import get_split
    from curate.views.contact_sheet import write_sheet

    store = options.open_store()
    operations = only.lower().replace(",", " ").split()
    if preview:
        rows = library.preview(store, split, min(views, PREVIEW_VIEWS), seed=seed, operations=operations)
        write_sheet(rows, preview)
        if as_json:
            return print_json({"preview": preview, "originals": len(rows)})
        say(f"Drew {count(len(rows), 'original')} with their views in {preview}. No view was kept.")
        return suggest(
            "augment", split, "--views", views, *(["--only", only] * bool(only)), *(["--seed", seed] * bool(seed))
        )
    made = library.augment(store, split, views, seed=seed, operations=operations)
    if as_json:
        return print_json(made)
    replaced = f", in place of {made.replaced:,}" if made.replaced else ""
    say(f"Made {count(made.views, 'view')} of {count(made.originals, 'training original')}{replaced}.")
    if made.not_made:
        say(f"{count(made.not_made, 'view')} would have lost ink, and so could not be made.")
    return suggest("train", "NAME", "--split", split, *(["--fold", 1] * get_split(store, split).folds))

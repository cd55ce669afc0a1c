"""`curate split`"""

from pathlib import Path

import click

from curate.cli import options
from curate.cli.options import example, open_store
from curate.cli.output import count, print_json, print_table, say, suggest
from curate.cli.splits import show_classes, show_leakage, show_leaks, show_parts, show_update, suggest_next
from curate.core.errors import CurateError

by = click.option(
    "--by",
    multiple=True,
    metavar="KIND",
    help="Keep each value of this group in one part; repeat for several. `style` groups similar handwriting, from the "
    "images. `item` declares the items independent. Default: writer, else source.",
)
seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="The random seed.")
everything = click.option("--all", "everything", is_flag=True, help="Show every list in full.")


@click.group("split", epilog=example("curate split make main", "curate split show main --out parts.csv"))
def command() -> None:
    """Make and check train, val and test splits that keep each writer's items and duplicates together."""


@command.command(
    epilog=example(
        "curate split make main",
        "curate split make main --by style",
        "curate split make cv --by writer --by source --folds 5",
    )
)
@click.argument("name")
@by
@click.option("--parts", metavar="SIZES", help="Names and sizes. Default: train=70,val=15,test=15.")
@click.option("--folds", type=int, metavar="K", help="K folds instead of parts.")
@click.option(
    "--stratify",
    metavar="FIELD",
    help="Balance this field's classes across the parts, or `none`. Default: country, else label.",
)
@click.option(
    "--ungrouped",
    type=click.Choice(["leave-out", "train", "alone", "style"]),
    default="leave-out",
    show_default=True,
    help=(
        "What to do with items that have no writer: leave them out, put them in train, treat each as independent, or "
        "place them by handwriting style."
    ),
)
@click.option("--time", metavar="FIELD", help="A field of dates. The oldest items go to train, and the newest to test.")
@seed
@options.as_json
def make(
    name: str,
    by: tuple[str, ...],
    parts: str | None,
    folds: int | None,
    stratify: str | None,
    ungrouped: str,
    time: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Split the items into parts or folds.

    A unit is one writer's items with their duplicates. Each unit goes whole into one part.
    """
    from curate.splits import make_split
    from curate.splits.naming import parse_parts

    sizes = None if parts is None else parse_parts(parts)
    summary = make_split(
        open_store(),
        name,
        by=by or None,
        parts=sizes,
        folds=folds,
        stratify=stratify,
        ungrouped=ungrouped,
        time=time,
        seed=seed,
    )
    if as_json:
        return print_json(summary)
    show_parts(summary)
    return suggest_next(summary)


@command.command(epilog=example("curate split show main", "curate split show main --out parts.csv"))
@click.argument("name")
@options.out
@everything
@options.as_json
def show(name: str, out: Path | None, everything: bool, as_json: bool) -> None:
    """Show each part's size, writers and class shares. --out writes each item's `id` and `part`."""
    from curate.splits import describe_split, parts_of

    store = open_store()
    summary = describe_split(store, name)
    if out:
        parts = parts_of(store, name)
        options.write_out(out, ["id", "part"], ((item, parts.get(item, "")) for (item,) in store.rows(["id"])))
    if as_json:
        return print_json(summary)
    show_parts(summary)
    show_classes(summary, everything)
    if summary.leaks:
        show_leaks(summary, everything)
    return suggest_next(summary)


@command.command(epilog=example("curate import more.csv", "curate split extend main --into train"))
@click.argument("name")
@click.option(
    "--into",
    metavar="PART",
    help="Put new items in this part, and in no other held-out one. Use `train` for items that were picked as hard.",
)
@options.as_json
def extend(name: str, into: str | None, as_json: bool) -> None:
    """Assign new items to parts, without moving the others."""
    from curate.splits import extend_split

    update = extend_split(open_store(), name, into=into)
    return print_json(update) if as_json else show_update(update, "There is no new item to place.")


@command.command(
    "import",
    epilog=example("curate split import theirs parts.csv", "curate split import theirs train=train.txt test=test.txt"),
)
@click.argument("name")
@click.argument("files", nargs=-1, required=True, metavar="FILE | PART=LIST...")
@by
@click.option("--skip-unknown", is_flag=True, help="Skip ids and files that are not in the store.")
@click.option("--encoding", help="The text's encoding, if it is not UTF-8.")
@click.option("--sheet", help="The sheet of a workbook.")
@options.as_json
def import_(
    name: str,
    files: tuple[str, ...],
    by: tuple[str, ...],
    skip_unknown: bool,
    encoding: str | None,
    sheet: str | None,
    as_json: bool,
) -> None:
    """Import an existing split: a table of `id` and `part`, or a list or folder of files for each part."""
    from curate.splits import import_split

    source: str | dict[str, str] = files[0]
    if len(files) > 1:
        named = (file if "=" in file and not Path(file).exists() else f"{Path(file).stem}={file}" for file in files)
        source = options.pairs(named, "PART=FILE")
    elif "=" in files[0] and not Path(files[0]).exists():
        raise CurateError("Give a list for each of two or more parts, as in: train=train.txt test=test.txt")
    summary = import_split(
        open_store(), name, source, by=by or None, skip_unknown=skip_unknown, encoding=encoding, sheet=sheet
    )
    if as_json:
        return print_json(summary)
    show_parts(summary)
    show_leaks(summary)
    return suggest_next(summary)


@command.command(epilog=example("curate split check main"))
@click.argument("name")
@everything
@options.as_json
def check(name: str, everything: bool, as_json: bool) -> None:
    """List the writers, sources and duplicates that are in several parts. Exits 1 if the split leaks."""
    from curate.splits import describe_split

    summary = describe_split(open_store(), name)
    alike = summary.exposure is not None and summary.exposure.is_high
    if as_json:
        print_json(summary)
    else:
        show_parts(summary)
        show_leaks(summary, everything)
        if summary.exposed:
            say(f"\n{count(summary.exposed, 'held-out item')} now in units that this split's models were trained on.")
        elif alike:
            say("Similar handwriting is in both training and held-out parts, nearly as if the split were random.")
        elif not summary.leaks:
            say("No unit is on more than one side.")
        suggest_next(summary)
    click.get_current_context().exit(1 if summary.leaks or summary.exposed or alike else 0)


@command.command(epilog=example("curate split repair main"))
@click.argument("name")
@options.as_json
def repair(name: str, as_json: bool) -> None:
    """Resolve leaks in place. Items move only towards training, so models stay valid."""
    from curate.splits import repair_split

    update = repair_split(open_store(), name)
    return print_json(update) if as_json else show_update(update, "The split does not leak. Nothing moved.")


@command.command(epilog=example("curate split nearest theirs clean"))
@click.argument("name")
@click.argument("new")
@seed
@options.as_json
def nearest(name: str, new: str, seed: int, as_json: bool) -> None:
    """Copy the split NAME to NEW without its leaks, moving as few items as possible."""
    from curate.splits import nearest_split

    update = nearest_split(open_store(), name, new, seed=seed)
    return print_json(update) if as_json else show_update(update, "Nothing had to move.")


@command.command(epilog=example("curate split leakage", "curate split leakage main --effort quick"))
@click.argument("name", required=False)
@click.option(
    "--by",
    multiple=True,
    metavar="KIND",
    help="The group to compare with a random split, or `style`. Default: the split's.",
)
@click.option("--pipeline", type=click.Choice(["neural", "classic"]), default="neural", help="As for `train`.")
@click.option("--effort", default="normal", help="As for `train`.")
@seed
@options.as_json
def leakage(name: str | None, by: tuple[str, ...], pipeline: str, effort: str, seed: int, as_json: bool) -> None:
    """Train one model on a by-writer and on a random split, and show the leakage gap between them.

    It works on a temporary copy of the store, and leaves the test part of the split NAME alone.
    """
    from harness.evaluation.leakage import measure_leakage

    result = measure_leakage(open_store(), name, by=by or None, pipeline=pipeline, effort=effort, seed=seed)
    if as_json:
        return print_json(result)
    show_leakage(result)
    return suggest("split", "list")


@command.command("list", epilog=example("curate split list"))
@options.as_json
def list_(as_json: bool) -> None:
    """List the store's splits."""
    from curate.splits import list_splits

    store = open_store()
    splits = list_splits(store)
    if as_json:
        return print_json({"splits": splits})
    if not splits:
        say("The store has no split.")
        return suggest("split", "make", "main")
    rows = []
    for split in splits:
        sizes = ",".join(f"{part}={100 * share:.3g}" for part, share in split.shares.items())
        parts = f"{len(split.shares)} folds" if split.folds else sizes
        rows.append(
            [
                split.name,
                ", ".join([*split.groups(store), *["style"] * split.style]) or "item",
                parts,
                split.origin or f"seed {split.seed}",
                split.at,
            ]
        )
    print_table(["name", "by", "parts", "from", "made"], rows)
    return suggest("split", "show", splits[-1].name)


@command.command(epilog=example("curate split delete trial"))
@click.argument("name")
def delete(name: str) -> None:
    """Remove a split and its views, unless a model or a run uses it."""
    from curate.splits import delete_split

    delete_split(open_store(), name)
    say(f"Deleted the split {name}.")
    suggest("split", "list")

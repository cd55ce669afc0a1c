from pathlib import Path
from typing import Any

import click

from curate.cli import options
from curate.cli.output import count, note, print_json, print_table, say, suggest

SETS = click.Choice(["preliminary", "twelve", "all"])


@click.group("mail", epilog=options.example("curate mail vectors vectors.txt", "curate mail ablate"))
def command() -> None:
    """Export the country model's features, or run an ablation on them."""


@command.command(epilog=options.example("curate mail vectors vectors.txt --features preliminary"))
@click.argument("out", type=options.PATH)
@click.option("--features", type=SETS, default="twelve", show_default=True, help="Which features.")
@options.where
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@options.as_json
def vectors(out: Path, features: str, where: str, force: bool, as_json: bool) -> None:
    """Write a line for each piece: its id, country and features, with ? for a missing value.

    `curate import` reads such a file, and Naive Bayes can be trained from it with no images.
    """
    from harness.mail.routing.stored import write_vectors

    written = write_vectors(options.open_store(), out, features, where=where, force=force)
    if as_json:
        print_json(written)
        return
    say(f"Wrote {count(written.count, 'vector')} to {out}: {' '.join(written.features)}.")
    for cause, number in written.left_out.items():
        say(f"Left out: {number:,} {cause}.")
    suggest("mail", "ablate", "--features", features)


@command.command(epilog=options.example("curate mail ablate", "curate mail ablate --features twelve --m countries"))
@click.option("--features", type=SETS, default="all", show_default=True, help="Which features to compare.")
@click.option("--m", help="The m-estimate's m: k, countries or a number. Default: as in `train`.")
@click.option("--folds", type=click.IntRange(2, 50), default=5, show_default=True, help="How many folds.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The random seed.")
@options.out
@options.as_json
def ablate(out: Path | None, as_json: bool, **chosen: Any) -> None:
    """Measure how much each feature adds to Naive Bayes.

    Each feature is scored alone, added in turn and left out, by cross-validation over writers.
    """
    from harness.mail.routing import ablation

    found = ablation.ablate(options.open_store(), **{name: own for name, own in chosen.items() if own is not None})
    header = ["feature", "description", "alone", "so_far", "without", "adds"]
    rows = [
        [row.feature, row.description, row.alone, row.so_far, row.without, found.accuracy - row.without]
        for row in found.features
    ]
    if out:
        options.write_out(out, header, rows)
    if as_json:
        print_json(found)
        return
    print_table(header, rows)
    by = f" by {' and '.join(found.by)}" if found.by else ""
    figures = {"no features": found.prior} | (found.sets or {"these features": found.accuracy})
    say(f"\n{count(found.pieces, 'piece')} in {found.folds} folds{by}. Errors in the truth lower these accuracies.")
    say("; ".join(f"{name}: {accuracy:.1%}" for name, accuracy in figures.items()) + ".")
    if found.note:
        note(found.note)
    suggest("train", "NAME", "--features", chosen["features"])

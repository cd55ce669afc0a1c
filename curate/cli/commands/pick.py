from pathlib import Path
from typing import Any

import click

from curate.cli import options, output
from curate.cli.output import note, print_json, print_table, say, suggest
from curate.core.errors import CurateError
from curate.core.records import TRUTH_FIELDS

PAGE = 25
COUNT = click.IntRange(0, 10**9)


@click.command(
    "pick",
    epilog=options.example(
        "curate pick --count 100 --test 50 --out batch.xlsx", "curate pick --check 200 --out sample.xlsx"
    ),
)
@click.option("--count", type=COUNT, default=0, help="Pick this many unlabelled items to train on.")
@click.option("--test", type=COUNT, default=0, help="Also draw this many at random, as a test set.")
@click.option(
    "--check", type=COUNT, default=0, help="Instead, draw this many labelled items at random, for `estimate`."
)
@click.option("--field", type=click.Choice(TRUTH_FIELDS, case_sensitive=False), help="What is to be labelled.")
@click.option("--split", help="The split that the batch goes to, if the store has several.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The random seed.")
@options.where
@click.option("--out", type=options.OUTPUT, help="Write a table to fill in. An .xlsx workbook has the images in it.")
@options.as_json
def command(check: int, as_json: bool, **chosen: Any) -> None:
    """Choose which unlabelled items to label next (active learning).

    It prefers items that the model is unsure of and that differ from each other. Label them in the table and `apply`
    it, or in the grid of `review`. The field defaults to the one that most items have, or is guessed from the images.
    """
    if check:
        if any(chosen[name] for name in ("count", "test", "where", "split")):
            raise CurateError(
                "--check samples the whole truth, so it cannot be combined with --count, --test, --where or --split."
            )
        _draw_check(check, chosen["field"], chosen["seed"], chosen["out"], as_json)
        return
    from harness.picking import pick

    batch = pick(options.open_store(), **chosen)
    if as_json:
        tasks = {name: [own._asdict() for own in getattr(batch, name)] for name in ("picked", "test")}
        print_json(vars(batch) | tasks)
        return
    if batch.picked and not chosen["out"]:
        print_table(
            ["id", batch.field, "confidence"], [(own.id, own.guess, own.confidence) for own in batch.picked[:PAGE]]
        )
    sample = f", and {len(batch.test):,} at random to test on" * bool(batch.test)
    say(f"Change {batch.change}: picked {output.count(len(batch.picked), 'item')} to label{sample}.")
    if batch.parts:
        say(f"In the split {batch.split}: {', '.join(f'{size:,} in {part}' for part, size in batch.parts.items())}.")
    say(f"The filter {batch.filter} shows them, in the grid or with `curate ls`.")
    for text in batch.notes:
        note(text)
    if chosen["out"] and batch.picked:
        note(
            f"The {batch.field}s in {chosen['out']} are a model's guesses. Correct them, and clear those that you skip."
        )
    suggest(*(["apply", chosen["out"]] if chosen["out"] else ["review"]))


def _draw_check(count: int, field: str | None, seed: int, out: Path | None, as_json: bool) -> None:
    from curate.exporting.worksheets import Task, write_worksheet
    from curate.truth.spot_checks import draw_sample, keep_sample

    store = options.open_store()
    sample = draw_sample(store, count, field=field, seed=seed)
    if out:
        write_worksheet(store, out, sample.field, [Task(*place) for place in sample.places])
    change = keep_sample(store, sample)
    if as_json:
        print_json(vars(sample) | {"filter": sample.filter, "change": change})
        return
    say(f"Change {change}: drew {output.count(len(sample.places), f'{sample.field} value')} at random to check.")
    say(f"The filter {sample.filter} shows them, in the grid or with `curate ls`.")
    suggest("estimate", *[out] * bool(out))

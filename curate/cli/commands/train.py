import re
from typing import Any

import click

from curate.cli import options
from curate.cli.output import print_json, say, suggest


def _window(_context: click.Context, _option: click.Parameter, typed: str | None) -> tuple[int, int] | None:
    if typed is None:
        return None
    found = re.fullmatch(r"\s*(\d{1,3})\s*[xX×]\s*(\d{1,3})\s*", typed)
    if not found:
        raise click.BadParameter("write it as HEIGHTxWIDTH, such as 82x36.")
    return int(found[1]), int(found[2])


def _m(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | float | None:
    if typed in (None, "k", "countries"):
        return typed
    if not re.fullmatch(r"\d*\.?\d+", typed) or not float(typed):
        raise click.BadParameter("give `k`, `countries` or a number above 0.")
    return float(typed)


@click.command(
    "train",
    epilog=options.example(
        "curate train first",
        "curate train baseline --split writers --pipeline classic",
        "curate train draft --effort quick --replace",
    ),
)
@click.argument("name")
@click.option("--split", help="Needed if the store has several. With none, every item is used.")
@click.option("--fold", type=int, help="With a split in folds, the fold to leave out.")
@click.option("--pipeline", type=click.Choice(["neural", "classic"]), default="neural", show_default=True)
@click.option(
    "--effort",
    type=click.Choice(["quick", "normal", "thorough"]),
    default="normal",
    show_default=True,
    help="How long to train the recognizer.",
)
@click.option(
    "--fine-tune", is_flag=True, help="Train the whole network, not only its head. Needs PyTorch; best on a GPU."
)
@options.kind(default="worked out from them")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The random seed.")
@click.option("--replace", is_flag=True, help="Replace a model of this name, unless a run uses it.")
@click.option(
    "--classifier",
    type=click.Choice(["kernel", "network", "nearest", "logistic"]),
    help="The learner for labels, and for the classic pipeline's characters.",
)
@click.option("--window", metavar="HxW", callback=_window, help="The classic detector's sliding window.")
@click.option("--features", type=click.Choice(["preliminary", "twelve", "all"]), help="For mail. Default: all.")
@click.option("--m", metavar="k|countries|NUMBER", callback=_m, help="For mail: m of the m-estimate. Default: 2.")
@options.error_rate
@options.as_json
def command(name: str, features: str | None, m: str | float | None, as_json: bool, **choices: Any) -> None:
    """Train a model on a split's train part and its views.

    Texts train the recognizer, labels the image classifier, and countries the country model. If it is interrupted,
    the next run reuses the features that were computed.
    """
    from curate.splits.catalog import TEST, get_split
    from harness.models import train
    from harness.models.summary import describe

    given = {"features": features, "m": m}
    mail = {option: value for option, value in given.items() if value is not None}
    store = options.open_store()
    details = train(store, name, mail=mail, **choices).details
    if as_json:
        print_json(details)
    else:
        say("\n".join(describe(details)))
    split = get_split(store, details["split"]) if details["split"] else None
    held_out = [split.parts[place] for place in split.safest_first[1:]] if split else []
    if details["fold"] or "val" in held_out:
        suggest("eval", name, "--model", name)
    elif held_out:
        suggest("eval", name, "--model", name, "--part", held_out[0], *["--final"] * (held_out[0] == TEST))
    else:
        suggest("read", "--model", name, "--out", "readings.csv", "IMAGES")

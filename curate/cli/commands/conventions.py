from dataclasses import replace

import click

from curate.cli import options
from curate.cli.output import print_json, say, suggest


@click.command(
    "conventions",
    epilog=options.example("curate conventions --skip '>x<' --same \"’='\"", "curate conventions --reset"),
)
@click.option("--skip", multiple=True, metavar="MARKUP", help="Ignore this markup and the text inside it, as in '>x<'.")
@click.option(
    "--unwrap", multiple=True, metavar="MARKUP", help="Ignore these marks but keep the text inside, as in '[x]'."
)
@click.option("--same", multiple=True, metavar="THIS=THAT", help="Count one character or string as another.")
@click.option("--ignore-case/--keep-case", "casefold", default=None, help="Whether letter case is ignored.")
@click.option("--reset", is_flag=True, help="First go back to the defaults.")
@options.as_json
def command(
    skip: tuple[str, ...],
    unwrap: tuple[str, ...],
    same: tuple[str, ...],
    casefold: bool | None,
    reset: bool,
    as_json: bool,
) -> None:
    """Show or set how texts are normalized for training, auditing and scoring.

    The stored texts are not changed.
    """
    from curate.core.errors import CurateError
    from curate.core.text import Normalization

    if unclear := [pair for pair in same if "=" not in pair[1:]]:
        raise CurateError(f"Expected THIS=THAT, not {unclear[0]!r}.")
    store = options.open_store()
    stored = store.normalization()
    old = Normalization() if reset else stored
    # The first character may itself be an equals sign.
    pairs = {pair[: (at := pair.index("=", 1))]: pair[at + 1 :] for pair in same}
    new = replace(
        old,
        casefold=old.casefold if casefold is None else casefold,
        skip=tuple(dict.fromkeys([*(markup for markup in old.skip if markup not in unwrap), *skip])),
        unwrap=tuple(dict.fromkeys([*(markup for markup in old.unwrap if markup not in skip), *unwrap])),
        equivalents={**old.equivalents, **pairs},
    )
    if new != stored:
        store.set_normalization(new)
    if as_json:
        print_json(new.to_json())
    else:
        say(f"Texts are compared as {new}.")
    suggest("audit")

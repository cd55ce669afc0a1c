from __future__ import annotations

from typing import TYPE_CHECKING

import click

from curate.cli import options
from curate.cli.output import count, print_json, print_table, say, suggest

if TYPE_CHECKING:
    from curate.truth.aliases import Respelling


@click.group("alias", epilog=options.example("curate alias add Congo CD", "curate alias list"))
def command() -> None:
    """Define your own spellings of country names."""


@command.command(epilog=options.example("curate alias add Korea KR", "curate alias add 'see back' missing"))
@click.argument("spelling")
@click.argument("country")
@options.why
@options.as_json
def add(spelling: str, country: str, why: str, as_json: bool) -> None:
    """Make SPELLING mean COUNTRY, or `missing`, in this store and in every later import.

    Items whose country was typed that way get it now, as one change set.
    """
    from curate.truth.aliases import add_alias

    _report(add_alias(options.open_store(), spelling, country, why=why), as_json)


@command.command(epilog=options.example("curate alias remove Korea"))
@click.argument("spelling")
@options.why
@options.as_json
def remove(spelling: str, why: str, as_json: bool) -> None:
    """Remove an alias. Items that were resolved by it, and not corrected since, lose that country."""
    from curate.truth.aliases import remove_alias

    _report(remove_alias(options.open_store(), spelling, why=why), as_json)


@command.command("list", epilog=options.example("curate alias list"))
@options.as_json
def list_(as_json: bool) -> None:
    """Show this store's aliases."""
    from curate.countries import name_of
    from curate.truth.aliases import aliases

    known = aliases(options.open_store())
    if as_json:
        print_json({"aliases": known})
    elif known:
        print_table(
            ["spelling", "code", "country"], [[own, code, name_of(code) or "missing"] for own, code in known.items()]
        )
    else:
        say("This store has no aliases.")
        suggest("alias", "add", "SPELLING", "COUNTRY")


def _report(done: Respelling, as_json: bool) -> None:
    from curate.countries import name_of

    if as_json:
        print_json(done)
        return
    meaning = f"{done.country} ({name_of(done.country)})" if done.country else "no country"
    change = f" (change {done.change})" if done.change else ""
    say(f"{done.spelling!r} now means {meaning}. {count(done.items, 'item')} changed{change}.")
    suggest("audit")

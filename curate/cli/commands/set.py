import click

from curate.cli import options
from curate.cli.output import report_change
from curate.core.errors import CurateError


@click.command(
    "set",
    epilog=options.example(
        "curate set POR02174 country=Austria --why 'reads Wien'", "curate set 'page7#line3' text='Rue de Lyon'"
    ),
)
@click.argument("item_id", metavar="ID")
@click.argument("values", nargs=-1, metavar="FIELD=VALUE...")
@click.option("--clear", multiple=True, metavar="FIELD", help="Make a field unknown. (`text=` says there is no text.)")
@options.why
def command(item_id: str, values: tuple[str, ...], clear: tuple[str, ...], why: str) -> None:
    """Correct an item or a region, or confirm the value that it has."""
    from curate.truth.corrections import correct

    wanted = {**options.pairs(values, "FIELD=VALUE"), **dict.fromkeys(clear)}
    if not wanted:
        raise CurateError("Say what to set, as FIELD=VALUE.")
    result = correct(options.open_store(), item_id, wanted, why=why)
    report_change(result.change, result.values, "value", "set")

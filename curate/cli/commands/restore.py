import click

from curate.cli import options
from curate.cli.output import report_change


@click.command("restore", epilog=options.example("curate restore POR02174", "curate restore --where state=excluded"))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@options.where
@options.why
def command(ids: tuple[str, ...], where: str, why: str) -> None:
    """Bring excluded items back."""
    from curate.truth.corrections import restore

    store = options.open_store()
    result = restore(store, options.chosen_ids(store, ids, where), why)
    report_change(result.change, result.values, "item", "restored")

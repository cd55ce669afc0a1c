import click

from curate.cli import options
from curate.cli.output import report_change


@click.command("restore", epilog=options.example("curate restore POR02174", "curate restore --where state=excluded"))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@options.where
@options.why
def command(ids: tuple[str, ...], where: str, why: str) -> None:
    """Restore excluded items or regions."""
    from curate.truth.corrections import restore

    store = options.open_store()
    result = restore(store, options.chosen_ids(store, ids, where), why)
    noun = "region" if any(store.item_and_region(name)[1] for name in ids) else "item"
    report_change(result.change, result.values, noun, "restored")

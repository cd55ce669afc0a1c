import click

from curate.cli import options
from curate.cli.output import report_change


@click.command("exclude", epilog=options.example("curate exclude POR02174 --why 'torn in half'"))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@options.where
@options.why
def command(ids: tuple[str, ...], where: str, why: str) -> None:
    """Exclude items or regions from all use, without erasing them. Name a region as ITEM#REGION."""
    from curate.truth.corrections import exclude

    store = options.open_store()
    result = exclude(store, options.chosen_ids(store, ids, where), why)
    noun = "region" if any(store.item_and_region(name)[1] for name in ids) else "item"
    report_change(result.change, result.values, noun, "excluded")

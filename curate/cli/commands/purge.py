import click

from curate.cli import options
from curate.cli.output import count, say
from curate.core.errors import CurateError

SHOWN = 10


@click.command("purge", epilog=options.example("curate purge POR02174", "curate purge --where writer=7 --yes"))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@options.where
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.why
def command(ids: tuple[str, ...], where: str, yes: bool, why: str) -> None:
    """Erase items for good: pixels, values, history, predictions and caches."""
    from curate.store.purge import plan_purge, purge

    store = options.open_store()
    plan = plan_purge(store, options.chosen_ids(store, ids, where))
    for heading, names in {
        "To be erased": plan.ids,
        "The pixels stay until these items, which have the same file, are purged too": plan.sharing,
        "Linked files, which are yours to delete": plan.linked,
    }.items():
        if names:
            more = f" and {len(names) - SHOWN:,} more" if len(names) > SHOWN else ""
            say(f"{heading}: {', '.join(names[:SHOWN])}{more}")
    for model in plan.models:
        say(f"The model {model} was trained on them. Delete it, and any saved copy, and train again.")
    for backup in plan.backups:
        say(f"The backup {backup} holds them.")
    try:
        confirmed = yes or click.confirm("This cannot be undone. Go on?", err=True)
    except click.Abort:
        confirmed = False
    if not confirmed:
        raise CurateError("Nothing was erased. Answer y, or give --yes.")
    purge(store, plan.ids, why=why)
    say(f"Erased {count(len(plan.ids), 'item')}. Your own truth files, exports and reports are as they were.")

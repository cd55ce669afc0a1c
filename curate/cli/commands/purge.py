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
    """Erase items permanently: images, values, answers, history, predictions and caches.

    With no items, finish a purge that a full disk or an interruption cut short.
    """
    from curate.store.purge import is_unfinished, plan_purge, purge

    store = options.open_store()
    if is_unfinished(store) and not ((ids or where) and store.rows(["id"], where, ids or None, excluded=True, limit=1)):
        _name_cache(purge(store, []).cache)
        say("Finished the earlier purge. No more items were erased.")
        return
    plan = plan_purge(store, options.chosen_ids(store, ids, where))
    for heading, names, shown in (
        ("To be erased", plan.ids, SHOWN),
        ("These items have the same image file, which stays until they are purged too", plan.sharing, None),
        (
            "Some of the same words remain in the history, answers, findings or predictions of these items",
            plan.once_held,
            None,
        ),
        ("These items have some of the same words today", plan.still_hold, SHOWN),
        ("Linked image files, which curate does not delete", plan.linked, None),
    ):
        if names:
            more = f" and {len(names) - shown:,} more" if shown and len(names) > shown else ""
            say(f"{heading}: {', '.join(names[:shown])}{more}")
    for model in plan.models:
        say(f"The model {model} was trained on them. Delete it, and any saved copy, and train again.")
    for backup in plan.backups:
        say(f"The backup {backup} holds them.")
    for folder in plan.temporary:
        say(f"The temporary folder {folder} may hold them. It is in use, or not yours to remove.")
    try:
        confirmed = yes or click.confirm("This cannot be undone. Go on?", err=True)
    except click.Abort:
        confirmed = False
    if not confirmed:
        raise CurateError("Nothing was erased. Answer y, or give --yes.")
    _name_cache(purge(store, plan.ids, why=why).cache)
    say(f"Erased {count(len(plan.ids), 'item')}. Your own truth files, exports and reports are as they were.")


def _name_cache(folder: str) -> None:
    if folder:
        say(f"The cache in {folder} cannot be written, and may still hold what was read from them. Delete it.")

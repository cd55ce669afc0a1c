import click

from curate.cli import options
from curate.cli.output import count, say


@click.command("undo", epilog=options.example("curate undo", "curate undo 12"))
@click.argument("number", metavar="[N]", type=int, required=False)
@options.why
def command(number: int | None, why: str) -> None:
    """Undo change set N, or by default the latest that has not been undone.

    The undo is a change set too, so nothing is lost, and undoing it does the change again.
    """
    from curate.store.undo import undo

    change = undo(options.open_store(), number, why=why)
    taken = count(change.cells, "value") if change.cells or not change.answers else count(change.answers, "answer")
    say(f"Change {change.number}: undid change {change.undoes}, {taken}.")

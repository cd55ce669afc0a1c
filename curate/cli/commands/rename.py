import click

from curate.cli import options
from curate.cli.output import report_change


@click.command("rename", epilog=options.example("curate rename writer 7 07 007"))
@click.argument("kind")
@click.argument("old", nargs=-1, required=True)
@click.argument("new")
@options.why
def command(kind: str, old: tuple[str, ...], new: str, why: str) -> None:
    """Rename a writer, another group or an annotator, or merge several into one."""
    from curate.truth.corrections import rename

    result = rename(store := options.open_store(), kind, old, new, why=why)
    noun = "item" if kind.lower() in store.fields("group") else "answer"
    report_change(result.change, result.values, noun, f"moved to {kind} {new}")

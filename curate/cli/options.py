"""Options and arguments that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from curate.cli.output import note
from curate.core.errors import CurateError

if TYPE_CHECKING:
    from curate.store import Store


class _Output(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from curate.cli.output_backup import backed_up

        path = Path(str(super().convert(value, param, ctx)))
        if ctx and not ctx.resilient_parsing:
            # A command's own context is never closed if a later option is refused.
            ctx.find_root().with_resource(backed_up(path))
        return path


class FormatOption(click.Option):
    """Lists formats at `{read}` or `{written}` in its help. The registry is loaded only to show that."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from curate.formats import registry

        names = sorted(registry())
        written = ", ".join(name for name in names if registry()[name].writer)
        self.help = str(self.help).format(read=", ".join(names), written=written)
        return super().get_help_record(ctx)


PATH = click.Path(path_type=Path)
OUTPUT = _Output()
"""A file that a command writes. If one of the user's is there, it is kept under another name."""

error_rate = click.option(
    "--error-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The target error rate. The least confident readings are rejected to meet it.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
out = click.option("--out", type=OUTPUT, help="Write a table to this file: .csv, .tsv, .xlsx or .jsonl.")
where = click.option("--where", default="", metavar="FILTER", help="Only these items, such as 'country=FR writer!=7'.")
format_read = click.option("--format", cls=FormatOption, help="The format, if it is not recognized: {read}.")
consult_model = click.option(
    "--model/--no-model", default=True, help="Also use an out-of-fold model's reading of each image. Default: yes."
)
why = click.option("--why", default="", help="The reason, kept in the history.")


def kind(default: str) -> Any:
    kinds = click.Choice(["character", "line", "address", "page"])
    return click.option("--as", "kind", type=kinds, help=f"What the images are. Default: {default}.")


def example(*lines: str) -> str:
    """A command's `epilog`."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def store_path() -> Path:
    return click.get_current_context().find_root().obj


def open_store() -> Store:
    """The store that `--db` names, closed when the command ends. What the command writes is as private as it."""
    from curate.core.files import as_private_as
    from curate.store import Store

    context = click.get_current_context()
    context.with_resource(as_private_as(store_path()))
    store = context.with_resource(Store(store_path()))
    if store.migration_backup:
        note(
            f"Upgraded {store.path} to a new format. {store.migration_backup} is a backup in the old format, which "
            "you may delete."
        )
    return store


def pairs(arguments: Iterable[str], shape: str = "NAME=VALUE") -> dict[str, str]:
    found: dict[str, str] = {}
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not (name.strip() and equals):
            raise CurateError(f"Expected {shape}, not {argument!r}.")
        if found.setdefault(name.strip(), value) != value:
            raise CurateError(f"{name.strip()} is given twice, with different values.")
    return found


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """How to read a truth file: `images`, and the options of `table_reading`."""
    return click.option("--images", type=PATH, help="The folder that image paths are relative to.")(
        table_reading(command)
    )


def table_reading(command: Callable[..., None]) -> Callable[..., None]:
    """How to read a table: `columns`, `encoding` and `sheet`."""
    for option in (
        click.option("--sheet", help="The sheet of a workbook."),
        click.option("--encoding", help="The text's encoding, if it is not UTF-8."),
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="FIELD=HEADING",
            callback=lambda _context, _option, given: pairs(given, "FIELD=HEADING"),
            help="Map a column to a field, such as text=Abschrift or group:batch=Box.",
        ),
    ):
        command = option(command)
    return command


def chosen_ids(store: Store, ids: Sequence[str], where: str) -> list[str]:
    """The items that a command names by id or by filter, excluded ones too."""
    if bool(ids) == bool(where.strip()):
        raise CurateError("Name the items either by id or with --where.")
    chosen = list(ids) or [item_id for (item_id,) in store.rows(["id"], where, excluded=True)]
    if not chosen:
        raise CurateError(f"No item matches the filter {where!r}.")
    return chosen


def write_out(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """What `--out` asks for."""
    from curate.formats.table import write_table

    write_table(path, header, rows)

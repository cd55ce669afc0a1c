"""The `curate` command: global options, finding the subcommands, and turning errors into exit statuses."""

import atexit
import gc
import io
import pkgutil
import sys
import tempfile
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from curate.cli import commands
from curate.cli.output import note
from curate.core.errors import CurateError
from curate.core.temporary import NO_ROOM, sweep

EPILOG = """\b
Example:
  curate import truth.csv
  curate audit

Run `curate COMMAND --help` for a command's options and examples."""

GROUPS = {
    "Start here": ("demo", "import", "audit", "review", "export"),
    "Look at the data": ("status", "ls", "show", "datasheet"),
    "Correct the truth": (
        "clean", "set", "apply", "accept", "exclude", "restore", "rename", "pair", "alias", "conventions",
    ),
    "Label as a team": ("pick", "answers", "agreement", "consensus", "estimate"),
    "Split and add training data": ("split", "augment", "synth"),
    "Train models and read images": ("train", "read", "model", "explain", "mail"),
    "Evaluate, and stop regressions": ("eval", "report", "runs", "compare", "pack"),
    "Track and undo changes": ("log", "diff", "tag", "undo"),
    "Maintain the store": ("check", "backup", "relink", "purge"),
}  # fmt: skip
"""The commands by job, in the order of `--help` and of the manual."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                return import_module(f"{commands.__name__}.{module.name}").command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for names in GROUPS.values() for name in names)
        for title, names in GROUPS.items():
            found = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                # Padding lines the groups up. A long first sentence wraps, where click would cut it short.
                formatter.write_dl([(name.ljust(width), c.get_short_help_str(200)) for name, c in found if c])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            _refuse_repeats(ctx, args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.NoSuchOption as error:
            name = error.option_name
            if any(name in option.opts for option in self.params if not option.is_eager):
                raise click.UsageError(f"{name} goes before the command: curate {name} VALUE COMMAND ...") from None
            raise
        except CurateError as error:
            message, status = f"Error: {error}", error.exit_code
            if isinstance(error.__cause__, OSError) and error.__cause__.errno in NO_ROOM:
                # A library's half-written files fail again as they are closed.
                sys.unraisablehook = lambda _: None
        except BrokenPipeError:
            raise
        except OSError as error:
            message, status = f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}", 2
            if error.errno in NO_ROOM and not error.filename:
                message = f"Error: {error.strerror} for the output, or in the temporary folder {tempfile.gettempdir()}."
        except UnicodeEncodeError as error:
            message, status = f"Error: {error.object!r} is not valid Unicode text.", 2
        except KeyboardInterrupt:
            message, status = "Interrupted. The store holds only finished changes.", 130
        from curate.parallel import stop_local_workers

        stop_local_workers()
        # Bars are cleared first, so that the message is the last thing shown.
        ctx.close()
        note(message)
        raise click.exceptions.Exit(status)


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """click would let an option's second value replace its first without a word."""
    try:
        _, rest, given = ctx.command.make_parser(ctx).parse_args(list(args))
    except click.UsageError:
        return  # The real parse reports it.
    for option, times in Counter(given).items():
        if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            raise click.UsageError(f"{option.opts[0]} is given {times} times, and takes one value.", ctx)
    if rest and isinstance(ctx.command, click.Group) and (command := ctx.command.get_command(ctx, rest[0])):
        _refuse_repeats(click.Context(command, ctx, rest[0]), rest[1:])


@click.group(cls=Commands, epilog=EPILOG, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--db",
    type=click.Path(path_type=Path),
    default="curate.db",
    envvar="CURATE_DB",
    help="The store, an SQLite file. Default: $CURATE_DB, then ./curate.db.",
)
@click.option("--jobs", type=click.IntRange(min=1), help="Processes for per-image work. Default: one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="Send per-image work to this Dask scheduler.")
@click.version_option(package_name="curate-ocr")
@click.pass_context
def main(ctx: click.Context, db: Path, jobs: int | None, scheduler: str | None) -> None:
    """Ground truth for OCR and handwritten mail: audit, correct, split, train, evaluate and gate."""
    from curate.cli.bars import Bars
    from curate.core.garbage_collection import rarely_collected
    from curate.core.progress import listening
    from curate.parallel import workers

    ctx.with_resource(rarely_collected())
    # A process that is ending need not look for cycles either.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot hold every character of a transcription.
        sys.stdout.reconfigure(errors="backslashreplace")
    ctx.obj = db
    sweep(db.parent)
    ctx.with_resource(workers(jobs, scheduler))
    ctx.with_resource(listening(ctx.with_resource(Bars())))

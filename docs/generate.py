"""Writes the reference pages that come from the code: `make docs`. A test checks that they are current."""

import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

import curate
import harness
from curate.cli.main import GROUPS, main
from curate.store import schema
from curate.store.database import FORMAT

NOTICE = "<!-- Written by `make docs`. Edit the source, not this page. -->"


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "Exit status: 0 done; 1 a check failed; 2 bad input or usage; 130 interrupted. Results go to standard output, "
        "and progress to standard error. For completion, add this to your shell's start-up file, with `zsh_source` "
        "or `fish_source` as need be:"
    )
    yield '```sh\neval "$(_CURATE_COMPLETE=bash_source curate)"\n```'
    top = click.Context(main, info_name="curate", terminal_width=116, **main.context_settings)
    yield f"```text\n{top.get_help()}\n```"
    for title, names in GROUPS.items():
        yield f"## {title}"
        yield from _help(top, main, names)


def _help(parent: click.Context, group: click.Group, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if command := group.get_command(parent, name):
            context = click.Context(command, parent, name)
            yield f"### {context.command_path}\n\n```text\n{context.get_help()}\n```"
            if isinstance(command, click.Group):
                yield from _help(context, command, command.list_commands(context))


def api() -> Iterator[str]:
    yield "# Python API"
    yield "The [notebook guide](guides/notebook.md) shows these at work."
    for package in (curate, harness):
        yield f"## {package.__name__}"
        for name in package.__all__:
            thing = getattr(package, name)
            yield f"### {package.__name__}.{name}"
            yield from _described(name, thing)
            if thing is curate.Store:
                for method, function in inspect.getmembers(thing, inspect.isfunction):
                    if not method.startswith("_") and function.__doc__:
                        yield from _described(f"store.{method}", function)


def _described(name: str, thing: Any) -> Iterator[str]:
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        signature = inspect.signature(thing)
        given = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
        plain = str(signature.replace(parameters=given, return_annotation=signature.empty))
        yield f"```text\n{name}{re.sub(r'=<[^>]*>', '=...', plain)}\n```"
    # A dataclass or named tuple with no docstring is given its signature for one.
    if not (text := inspect.getdoc(thing) or "").startswith(f"{name}("):
        yield text


def tables() -> Iterator[str]:
    yield "# The store's schema"
    yield (
        f"Format {FORMAT}. A cell is a field of an item, or of one of its regions. Its value at any version is its "
        "latest row in `facts` up to that change set. Triggers refuse to rewrite or delete facts, answers, change "
        "sets, stored files and predictions."
    )
    yield (
        "Besides the truth, groups and kept columns, an item has the fields `file`, `image`, `state` (`excluded`, or "
        "`withdrawn` where its import was undone), `vector`, `annotation` and `order` (of its regions). A region has "
        "a `shape`, as JSON, for as long as it exists, and may have a `text`."
    )
    rows = ["| Table | Columns (key in bold) | Holds |", "|---|---|---|"]
    for table in schema.metadata.tables.values():
        columns = (
            (f"**{c.name}**" if c.primary_key else c.name) + "".join(f" → {k.column.table}" for k in c.foreign_keys)
            for c in table.columns
        )
        rows.append(f"| `{table.name}` | {', '.join(columns)} | {table.comment} |")
    yield "\n".join(rows)


def pages() -> dict[str, str]:
    parts = {"commands.md": commands(), "api.md": api(), "schema.md": tables()}
    return {name: "\n\n".join([NOTICE, *paragraphs]) + "\n" for name, paragraphs in parts.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        Path(__file__).with_name(page).write_text(text, encoding="utf-8")

"""Rendering for commands. Results go to standard output; notes and next steps to standard error."""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from curate.cli.flags import as_flags

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' text must not be able to move the cursor or recolour the terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "") -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(as_flags(text)), err=True)


def suggest(*arguments: object) -> None:
    """Name the command to type next, given the words after `curate`."""
    root = click.get_current_context().find_root()
    if root.meta.get("scripted"):
        return
    typed_db = root.get_parameter_source("db") is click.core.ParameterSource.COMMANDLINE
    note("Next: " + shlex.join(map(str, ["curate", *(["--db", root.obj] if typed_db else []), *arguments])))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def report_change(change: int | None, number: int, noun: str, done: str) -> None:
    if change is None:
        say("Nothing changed.")
    else:
        say(f"Change {change}: {count(number, noun)} {done}. `curate undo` reverts it.")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns, a row a line and never cut short, so that the output can be searched."""
    body = [list(row) for row in rows]
    numeric = [any(isinstance(row[column], int | float) for row in body) for column in range(len(header))]
    cells = [list(header), *([_cell(value) for value in row] for row in body)]
    widths = [max(_width(row[column]) for row in cells) for column in range(len(header))]
    lines = [
        "  ".join(
            " " * (width - _width(text)) + text if right else text + " " * (width - _width(text))
            for text, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in cells
    ]
    click.secho(lines[0], bold=True)
    if body:
        click.echo("\n".join(lines[1:]))


def print_json(result: Any) -> None:
    """One strict JSON object from dataclasses, mappings and NumPy values. NaN and infinity become null."""
    import json

    found = _plain(result)
    # These are counts by the library's own phrases. Elsewhere, what looks like a parameter is the user's text.
    for name in ("notes", "left_out"):
        if isinstance(found.get(name), dict):
            found[name] = {as_flags(phrase): value for phrase, value in found[name].items()}
    click.echo(json.dumps(found, indent=2, allow_nan=False))


def _width(text: str) -> int:
    """In a terminal's columns."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(0, wcswidth(text))


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}"
    if type(value) is int:
        return f"{value:,}"
    return printable(str(value)).replace("\n", " ⏎ ").replace("\t", " ")


def _plain(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        return {name: _plain(getattr(value, name)) for name in value.__dataclass_fields__}
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, float) and value - value != 0:
        return None
    return str(value) if isinstance(value, Path) else value

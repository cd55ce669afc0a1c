"""Showing the Python parameters in the library's messages as the flags that give them."""

import ast
import re
import shlex
from collections.abc import Iterator
from functools import cache

import click

PARAMETER = re.compile(r"`([a-z_]+)=([^`]*)`")


def as_flags(message: str) -> str:
    """`skip_bad=True` becomes --skip-bad, and so on: see `curate.core.errors`. Any other text is left as it is."""
    return PARAMETER.sub(_typed, message)


def _typed(parameter: re.Match[str]) -> str:
    try:
        flag, value = _flags()[parameter[1]], ast.literal_eval(parameter[2] or "True")
    except (KeyError, ValueError, SyntaxError):
        return parameter[0]
    if isinstance(value, dict):
        value = [f"{key}={inner}" for key, inner in value.items()]
    values = value if isinstance(value, list) else [value]
    return " ".join(flag if each is True else f"{flag} {shlex.quote(str(each))}" for each in values)


@cache
def _flags() -> dict[str, str]:
    """An option's name is that of the parameter which it is passed to."""
    root = click.get_current_context().find_root()

    def options(command: click.Command | None) -> Iterator[click.Option]:
        yield from (each for each in getattr(command, "params", ()) if isinstance(each, click.Option))
        if isinstance(command, click.Group):
            for name in command.list_commands(root):
                yield from options(command.get_command(root, name))

    named = {str(option.name): option.opts[0] for option in options(root.command)}
    return named | {"path": "--db", "columns": "--column"}

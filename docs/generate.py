"""Writes what the manual takes from the code: `make docs`. A test checks that it is current.

That is the reference pages, and each table that follows a `<!-- make docs: LIST -->` line in another page. The code
gives such a table its rows and its first columns. The other columns are written by hand, and are kept.
"""

import ast
import dataclasses
import inspect
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import click

import curate
import harness
from curate.audit.running import VALUE_KINDS
from curate.cli.main import GROUPS, main
from curate.core.records import Region, RegionKind
from curate.exporting.tables import HOLDS
from curate.formats.catalogue import registry
from curate.formats.columns import USUAL_NAMES
from curate.imaging.distortions.recipe import OPERATIONS
from curate.store import schema
from curate.store.database import FORMAT
from curate.views.sampling import PROBABILITIES
from harness.checks import CHECKS, KINDS
from harness.evaluation.metrics.rates import METRICS
from harness.mail.bayes.features import DESCRIPTIONS
from harness.mail.parsing.piece import Locator
from harness.mail.routing.failures import Failure
from harness.stages import protocols
from harness.synth.whole import SHARES

NOTICE = "<!-- Written by `make docs`. Edit the source, not this page. -->"
DOCS = Path(__file__).parent
LISTED_TABLE = re.compile(r"^(<!-- make docs: ([a-z ]+) -->\n\|.*\n\|.*\n)((?:\|.*\n)*)", re.MULTILINE)
UNWRITTEN = "DESCRIBE THIS"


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
    yield from plug_in_types()


def _described(name: str, thing: Any) -> Iterator[str]:
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        signature = inspect.signature(thing)
        given = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
        plain = str(signature.replace(parameters=given, return_annotation=signature.empty))
        yield f"```text\n{name}{re.sub(r'=<[^>]*>', '=...', plain)}\n```"
    # A dataclass or named tuple with no docstring is given its signature for one.
    if not (text := inspect.getdoc(thing) or "").startswith(f"{name}("):
        yield text


def plug_in_types() -> Iterator[str]:
    yield "## Plug-in types"
    yield inspect.getdoc(protocols)
    yield "Import the types from `harness.stages.protocols`. See [plugging in](recognizers.md#plugging-in)."
    own = [thing for thing in vars(protocols).values() if getattr(thing, "__module__", "") == protocols.__name__]
    bodies = {kind: ast.parse(inspect.getsource(kind)).body[0].body for kind in (*own, Region, Locator)}
    rows = ["| Protocol | Method | Returns |", "|---|---|---|"]
    for kind, body in bodies.items():
        for method in () if dataclasses.is_dataclass(kind) else body:
            if isinstance(method, ast.FunctionDef):
                signature = f"{method.name}({ast.unparse(method.args)}) -> {ast.unparse(method.returns)}"
                rows.append(
                    _row(kind.__name__, _code(signature.replace("self, ", "")), ast.get_docstring(method) or "")
                )
    yield "\n".join(rows)
    for kind in filter(dataclasses.is_dataclass, bodies):
        yield f"### {kind.__name__}\n\n{inspect.getdoc(kind)}"
        rows = ["| Field | Type | Default | Holds |", "|---|---|---|---|"]
        for node, following in pairwise([*bodies[kind], None]):
            if isinstance(node, ast.AnnAssign):
                default = node.value and re.sub(r"field\(default_factory=(\w+)\)", r"\1()", ast.unparse(node.value))
                meaning = following.value.value if isinstance(following, ast.Expr) else ""
                rows.append(
                    _row(
                        _code(node.target.id),
                        _code(ast.unparse(node.annotation)),
                        _code(default) if default else "required",
                        meaning,
                    )
                )
        yield "\n".join(rows)
    yield f"A `Polygon` is a tuple of points, and a `RegionKind` is one of {_code(*get_args(RegionKind))}."


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def _code(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names)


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


def lists() -> dict[str, dict[str, list[str]]]:
    """For each list, its names in order, and the cells that the code gives after each name."""
    holds = {name: format.writer.HOLDS for name, format in registry().items() if format.writer}
    holds |= {"table": HOLDS, "whitespace": {"country", "vector"}}
    checks = {kind: [check.name for check in CHECKS if kind in (*check.kinds, *check.notes)] for kind in KINDS}
    checks["wrong"] = [check.name for check in CHECKS if check.judges]
    kinds = dict.fromkeys([*VALUE_KINDS, *(kind for check in CHECKS for kind in (*check.kinds, *check.notes)), *KINDS])
    return {
        "formats": {name: [", ".join(sorted(holds.get(name, ["import only"])))] for name in sorted(registry())},
        "columns": {name: [_code(*others.split())] for name, others in USUAL_NAMES.items()},
        "operations": {name: [f"{share:.0%}", ", ".join(OPERATIONS[name])] for name, share in PROBABILITIES.items()},
        "forms": {name: [f"{share:.0%}"] for name, share in SHARES.items()},
        "metrics": {name: [] for name in METRICS},
        "features": {name: [description] for name, description in DESCRIPTIONS.items()},
        "causes": {name: [] for name in get_args(Failure)},
        "kinds": {kind: [_code(*checks[kind])] for kind in kinds},
    }


def _with_rows(table: re.Match[str]) -> str:
    head, name, body = table.groups()
    width = head.splitlines()[1].count("|") - 1
    written = {}
    for line in body.splitlines():
        first, *others = (cell.strip() for cell in line[1:-1].split("|"))
        written[first.strip("`")] = others
    rows = (
        _row(_code(key), *cells, *written.get(key, [UNWRITTEN] * (width - 1))[len(cells) :])
        for key, cells in lists()[name].items()
    )
    return head + "".join(f"{row}\n" for row in rows)


def pages() -> dict[str, str]:
    parts = {"commands.md": commands(), "api.md": api(), "schema.md": tables()}
    whole = {name: "\n\n".join([NOTICE, *paragraphs]) + "\n" for name, paragraphs in parts.items()}
    others = {path.name: path.read_text(encoding="utf-8") for path in DOCS.glob("*.md") if path.name not in whole}
    return whole | {name: LISTED_TABLE.sub(_with_rows, text) for name, text in others.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        (DOCS / page).write_text(text, encoding="utf-8")

"""Writes what the manual takes from the code: `make docs`. A test checks that it is current.

That is the reference pages, and each table that follows a `<!-- make docs: LIST -->` line in another page. The code
gives such a table its rows and its first columns. The other columns are written by hand, and are kept.
"""

import ast
import dataclasses
import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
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
# Those that users make or call. The others are results, and are listed with their fields alone.
DESCRIBED_CLASSES = {
    "AnyKind", "Dataset", "Datasheet", "Finding", "Gate", "Model", "Normalization", "Pack", "Publication", "Reading",
    "Record", "Region", "UnitCV",
}  # fmt: skip
PLUG_IN_TYPES = [
    *(thing for thing in vars(protocols).values() if getattr(thing, "__module__", "") == protocols.__name__),
    Region,
    Locator,
]


def commands() -> Iterator[str]:
    top = click.Context(main, info_name="curate")
    sections = {title: list(_leaves(top, main, names)) for title, names in GROUPS.items()}
    uses = Counter(option for found in sections.values() for context in found for option in _options(context))
    # Where a flag has several meanings, the commonest is the shared one.
    shared = {flag: line for (flag, line), count in reversed(uses.most_common()) if count > 1}
    yield "# Commands"
    yield (
        "`curate COMMAND --help` adds details and examples. Results go to standard output, and progress to standard "
        "error. The exit status is 0 for success, 1 for a failed check, 2 for bad input or usage, and 130 if "
        "interrupted. For completion, add this to your shell's start-up file (or use `zsh_source` or `fish_source`):"
    )
    yield '```sh\neval "$(_CURATE_COMPLETE=bash_source curate)"\n```'
    yield "These options go before the command:"
    yield "\n".join(line for _, line in _options(top))
    yield "## Shared options"
    yield "\n".join(shared[flag] for flag in sorted(shared))
    for title, found in sections.items():
        yield f"## {title}"
        for context in found:
            options = _options(context)
            common = [flag for flag, line in options if shared.get(flag) == line]
            arguments = context.command.collect_usage_pieces(context)[1:]
            yield f"### `{' '.join([context.command_path.removeprefix('curate '), *arguments])}`"
            yield _paragraphs(context.command.help)[0] + (f" Takes {_code(*common)}." if common else "")
            if own := [line for flag, line in options if flag not in common]:
                yield "\n".join(own)


def _leaves(parent: click.Context, group: click.Group, names: Iterable[str]) -> Iterator[click.Context]:
    for name in names:
        command = group.get_command(parent, name)
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            yield from _leaves(context, command, command.list_commands(context))
        else:
            yield context


def _options(context: click.Context) -> list[tuple[str, str]]:
    """Each option's flag, and its line in the manual."""
    found = []
    for option in context.command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            extra = option.get_help_extra(context)
            default = f"Default: {extra['default']}." if "default" in extra else ""
            text = " ".join(filter(None, [option.help, default, "Required." if option.required else ""]))
            found.append((option.opts[0], _entry(record[0].replace(" RANGE", ""), text)))
    return found


def api() -> Iterator[str]:
    yield "# Python API"
    yield (
        "The [notebook guide](guides/notebook.md) shows these at work, and `help(curate.NAME)` adds details. Most "
        "parameters match the [commands'](commands.md) options. `who` and `why` are kept in the history. A run's "
        "`source` is a `Store` or a `Pack`."
    )
    for package in (curate, harness):
        things = {name: getattr(package, name) for name in package.__all__ if name != "Store"}
        functions = [name for name, thing in things.items() if inspect.isfunction(thing)]
        errors = [name for name, thing in things.items() if inspect.isclass(thing) and issubclass(thing, Exception)]
        classes = [name for name in things if name in DESCRIBED_CLASSES or name in errors]
        for title, names in (("Functions", functions), ("Classes", classes)):
            yield f"## {title} in `{package.__name__}`"
            yield "\n".join(_described(name, things[name]) for name in names)
        yield "The other types are results, with these fields:"
        yield "\n".join(_entry(_call(name, things[name]), "") for name in things if name not in functions + classes)
        if package is curate:
            yield "## `curate.Store`"
            methods = inspect.getmembers(curate.Store, inspect.isfunction)
            public = [(f"store.{name}", method) for name, method in methods if name[0] != "_" and method.__doc__]
            yield "\n".join(_described(*each) for each in [("Store", curate.Store), *public])
    yield from plug_in_types()


def _described(name: str, thing: Any) -> str:
    """The signature and the summary. Later paragraphs are left to `help` if a command's options cover them."""
    if thing in PLUG_IN_TYPES:
        return _entry(name, f"See [below](#{name.lower()}).")
    first, *later = _paragraphs(inspect.getdoc(thing) or "")
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return _entry(name, first)
    if inspect.isfunction(thing):
        own = inspect.signature(thing).parameters.keys() - _option_names()
        needed = ["Raises", "Returns", *(f"`{each}`" for each in own)]
        later = [paragraph for paragraph in later if any(word in paragraph for word in needed)]
    # A dataclass or named tuple with no docstring is given its signature for one.
    text = "" if first.startswith(f"{name}(") else " ".join([first, *later])
    return _entry(_call(name, thing), text)


def _call(name: str, thing: Any) -> str:
    signature = inspect.signature(thing)
    given = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    plain = str(signature.replace(parameters=given, return_annotation=signature.empty))
    return name + re.sub(r"=<[^>]*>", "=...", plain)


@cache
def _option_names() -> set[str]:
    top = click.Context(main)
    return {each.name for context in _leaves(top, main, main.list_commands(top)) for each in context.command.params}


def plug_in_types() -> Iterator[str]:
    yield "## Plug-in types"
    yield inspect.getdoc(protocols)
    yield "Import the types from `harness.stages.protocols`. See [plugging in](recognizers.md#plugging-in)."
    bodies = {kind: ast.parse(inspect.getsource(kind)).body[0].body for kind in PLUG_IN_TYPES}
    yield "\n".join(
        _entry(
            f"{kind.__name__}.{method.name}({ast.unparse(method.args)}) -> {ast.unparse(method.returns)}",
            ast.get_docstring(method) or "",
        ).replace("self, ", "")
        for kind, body in bodies.items()
        for method in body
        if isinstance(method, ast.FunctionDef) and not dataclasses.is_dataclass(kind)
    )
    for kind in filter(dataclasses.is_dataclass, bodies):
        yield f"### {kind.__name__}\n\n{inspect.getdoc(kind)}"
        yield "\n".join(
            _entry(
                re.sub(r"field\(default_factory=(\w+)\)", r"\1()", ast.unparse(node)),
                following.value.value if isinstance(following, ast.Expr) else "",
            )
            for node, following in pairwise([*bodies[kind], None])
            if isinstance(node, ast.AnnAssign)
        )
    yield f"A `Polygon` is a tuple of points, and a `RegionKind` is one of {_code(*get_args(RegionKind))}."


def _paragraphs(text: str) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def _entry(code: str, text: str) -> str:
    return f"- `{code}`" + (f": {' '.join(text.split())}" if text else "")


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
    yield "Each table's key is in bold, and an arrow marks a foreign key."
    rows = []
    for table in schema.metadata.tables.values():
        columns = (
            (f"**{c.name}**" if c.primary_key else c.name) + "".join(f"→{k.column.table}" for k in c.foreign_keys)
            for c in table.columns
        )
        rows.append(f"- `{table.name}` ({', '.join(columns)}): {table.comment}")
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

import ast
import json
import re
from pathlib import Path

import click
import pytest

import curate
from curate.cli.flags import PARAMETER, as_flags
from curate.cli.main import main
from curate.cli.output import print_json

ROOT = Path(curate.__file__).parents[1]
RUNS_A_PROGRAM = {"tesseract.py"}


@pytest.fixture(autouse=True)
def command_line():
    with click.Context(main):
        yield


def library_strings():
    """Every string but the docstrings of modules, with 0 for whatever an f-string fills in."""
    for path in [*ROOT.glob("curate/**/*.py"), *ROOT.glob("harness/**/*.py")]:
        if ROOT / "curate/cli" in path.parents:
            continue
        nodes = ast.parse(path.read_text(encoding="utf-8")).body[1:]
        while nodes:
            node = nodes.pop()
            if isinstance(node, ast.JoinedStr):
                yield path, "".join(part.value if isinstance(part, ast.Constant) else "0" for part in node.values)
                nodes += [part for part in node.values if not isinstance(part, ast.Constant)]
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield path, node.value
            elif not (
                isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and "=" in str(node.value.value)
            ):
                nodes += ast.iter_child_nodes(node)


def test_the_library_names_parameters_and_each_has_a_flag():
    """See the docstring of curate/core/errors.py for how to word a message."""
    strings = list(library_strings())
    flags = [
        (path.name, text)
        for path, text in strings
        if re.search(r"(?<![\w!-])--[a-z]", text) and path.name not in RUNS_A_PROGRAM
    ]
    assert flags == []
    assert sum(bool(PARAMETER.search(text)) for _, text in strings) > 50
    assert [(path.name, text) for path, text in strings if PARAMETER.search(as_flags(text))] == []


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Give `skip_bad=True` or `sheet=`.", "Give --skip-bad or --sheet."),
        ("Try `kind='address'`, `folds=5`.", "Try --as address, --folds 5."),
        ("`columns={'id': '1', 'text': 'My text'}`", "--column id=1 --column 'text=My text'"),
        ("`checks=['texts', 'labels']`", "--check texts --check labels"),
        ("Name another with `path=`.", "Name another with --db."),
        ("The text `x=1` or `sheet=a b`", "The text `x=1` or `sheet=a b`"),
    ],
)
def test_a_parameter_is_shown_as_its_flag(message, shown):
    assert as_flags(message) == shown


def test_json_names_flags_in_its_notes_and_leaves_the_users_text(capsys):
    print_json({"notes": {"see `format='images'`": ["`sheet=`"]}, "text": "`sheet=`"})
    assert json.loads(capsys.readouterr().out) == {"notes": {"see --format images": ["`sheet=`"]}, "text": "`sheet=`"}

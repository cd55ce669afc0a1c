import ast
import subprocess
import sys
from pathlib import Path

import pytest

import curate
import harness

ROOT = Path(curate.__file__).parent.parent
INTERFACES = (ROOT / "curate/cli", ROOT / "curate/review")
MODULES = {path: ast.parse(path.read_text()) for name in ("curate", "harness") for path in (ROOT / name).rglob("*.py")}
LIBRARY = {path: tree for path, tree in MODULES.items() if not any(map(path.is_relative_to, INTERFACES))}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_only_the_interfaces_import_harness_and_lazily():
    for path, tree in MODULES.items():
        if path.is_relative_to(ROOT / "curate"):
            nodes = ast.walk(tree) if path in LIBRARY else tree.body
            assert not [name for name in imported(nodes) if name.startswith("harness")], path


def test_the_library_never_prints_or_imports_an_interface():
    for path, tree in LIBRARY.items():
        if path.name != "__main__.py":
            assert not [
                n for n in imported(ast.walk(tree)) if n.startswith(("click", "curate.cli", "curate.review"))
            ], path
            assert "print" not in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}, path


@pytest.mark.parametrize("package", [curate, harness])
def test_every_public_name_loads_and_is_documented(package):
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"sqlalchemy", "numpy", "rich"}),
        (["status"], {"numpy", "alembic"}),
        (["set", "m1", "country=DE"], {"numpy", "alembic", "babel"}),
    ],
)
def test_quick_commands_load_no_heavy_library(letters, arguments, absent):
    command = [sys.executable, "-X", "importtime", "-m", "curate", "--db", letters.path, *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    assert not absent & {line.rpartition("|")[2].strip() for line in lines}

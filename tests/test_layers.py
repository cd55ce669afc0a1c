import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import curate
import harness

ROOT = Path(curate.__file__).parent.parent
INTERFACES = (ROOT / "curate/cli", ROOT / "curate/review")


def test_the_library_never_prints():
    for path in (*ROOT.glob("curate/**/*.py"), *ROOT.glob("harness/**/*.py")):
        if not any(map(path.is_relative_to, INTERFACES)) and re.search(r"\bprint\b", source := path.read_text()):
            tree = ast.parse(source)
            assert "print" not in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}, path


def test_only_the_store_and_the_cache_hold_sql():
    sql = re.compile(
        r"\b(SELECT|INSERT|UPDATE|DELETE FROM|PRAGMA|VACUUM)\b|exec_driver_sql|store\.(engine|fetch|column)\b"
    )
    sources = (*ROOT.glob("curate/**/*.py"), *ROOT.glob("harness/**/*.py"))
    holders = {path.relative_to(ROOT).with_suffix("").parts[:2] for path in sources if sql.search(path.read_text())}
    assert holders == {("curate", "store"), ("curate", "cache")}


@pytest.mark.parametrize("package", [curate, harness])
def test_every_public_name_loads_and_is_documented(package):
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []


@pytest.mark.parametrize("package", [curate, harness])
def test_what_a_public_function_returns_is_public(package):
    functions = filter(inspect.isfunction, (getattr(package, name) for name in package.__all__))
    returned = {name for each in functions for name in re.findall(r"\b[A-Z]\w+", str(each.__annotations__["return"]))}
    assert returned - {*curate.__all__, *harness.__all__} <= {"None", "Iterator", "DataFrame", "Path", "Any"}


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"sqlalchemy", "numpy", "tqdm", "harness", "curate.formats"}),
        (["import", "--help"], {"sqlalchemy", "numpy", "lxml", "PIL", "harness"}),
        (["status"], {"numpy", "alembic", "harness"}),
        (["set", "m1", "country=DE"], {"numpy", "alembic", "curate.countries.catalogue"}),
    ],
)
def test_quick_commands_load_no_heavy_library(letters, arguments, absent):
    command = [sys.executable, "-X", "importtime", "-m", "curate", "--db", letters.path, *arguments]
    # The first run may have to fill the cache.
    subprocess.run(command, capture_output=True, check=True)
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    assert not absent & {line.rpartition("|")[2].strip() for line in lines}

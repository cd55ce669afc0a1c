import sys
import tomllib
from pathlib import Path

import pytest

import curate
import harness
from curate.core.extras import EXTRAS

ROOT = Path(curate.__file__).parent.parent


def test_each_optional_library_is_in_its_extra_and_not_in_the_default_install():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for library, extra in EXTRAS.items():
        assert any(line.startswith(library) for line in project["optional-dependencies"][extra])
        assert not any(line.startswith(library) for line in project["dependencies"])


def test_scoring_and_its_tables_need_no_extra(letters, cli, table, tmp_path, monkeypatch):
    for library in EXTRAS:
        monkeypatch.setitem(sys.modules, library, None)
    cli("eval", "run", "--predictions", table("id,country", "m1,FR", "m2,PE", name="read.csv"))
    cli("report", "run", "--out", "report.html", "--failures", "failures.csv")
    header, row = (tmp_path / "failures.csv").read_text().splitlines()
    assert header.startswith("id,region,field") and row.startswith("m2,,country") and row.endswith("NA,PE,,")


def test_a_missing_library_is_named_with_its_extra(letters, cli, monkeypatch):
    for library in EXTRAS:
        monkeypatch.setitem(sys.modules, library, None)
    for needs_pandas in (letters.frame, lambda: curate.findings_frame([]), lambda: harness.failures(letters, "run")):
        with pytest.raises(curate.CurateError, match="`notebook` extra"):
            needs_pandas()
    assert "`parquet` extra" in cli("export", "out.parquet", status=2).stderr

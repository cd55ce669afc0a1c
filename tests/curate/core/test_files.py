import os
import subprocess
import sys
import tempfile

import pytest

import curate
import harness
from curate.core.temporary import temporary_folder

KILLED = """
import os, sys, pathlib
from curate.core.temporary import temporary_folder
with temporary_folder(pathlib.Path(sys.argv[1]) if sys.argv[1] else None) as folder:
    (folder / "copy").write_text("private")
    os.kill(os.getpid(), 9)
"""


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_the_next_command_sweeps_what_a_kill_left_and_nothing_else(letters, cli, tmp_path, monkeypatch):
    for name in ("system", "elsewhere", ".curate-cache"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "system"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    for target in ("", "elsewhere/out.csv", "curate.db"):
        subprocess.run([sys.executable, "-c", KILLED, target], check=False)
    assert len(list(tmp_path.rglob("copy"))) == 3
    with temporary_folder() as in_use:
        cli("status")
        assert in_use.stat().st_mode & 0o777 == 0o700
    assert [path.name for path in tmp_path.rglob(".*")] == [".curate-cache"]


@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0), (0o640, 0o040), (0o644, 0o044)])
def test_what_is_made_from_a_store_is_no_more_readable(letters, cli, table, tmp_path, mode, expected):
    cli("eval", "run", "--predictions", table("id,country", "m1,FR", "m2,DE", name="read.csv"))
    letters.path.chmod(mode)
    curate.backup(letters, "made/backup.db")
    curate.export(letters, "made/folder", format="imagefolder")
    curate.export(letters, "made/table.csv", with_images=True)
    harness.write_pack(letters, "run", "made/pack.json")
    cli("ls", "--out", "made/list.csv")
    cli("show", "m1", "--image", "made/m1.png")
    cli("report", "run", "--out", "made/report.html")
    assert {path.stat().st_mode & 0o044 for path in (tmp_path / "made").rglob("*")} == {expected}


def test_a_backup_out_of_a_private_folder_is_private(tmp_path):
    (tmp_path / "private").mkdir(0o700)
    with curate.Store(tmp_path / "private/a.db", create=True) as store:
        curate.backup(store, tmp_path / "b.db")
    assert (tmp_path / "b.db").stat().st_mode & 0o077 == 0


def test_a_private_file_that_is_replaced_stays_private(letters, cli, tmp_path):
    (tmp_path / "truth.csv").chmod(0o600)
    cli("ls", "--out", "truth.csv")
    assert [path.stat().st_mode & 0o077 for path in tmp_path.glob("truth.csv*")] == [0, 0]


def test_a_cleaned_table_is_as_private_as_its_source(cli, table, tmp_path):
    table("id,text", "a,one").chmod(0o600)
    cli("clean", "truth.csv", "--out", "doubts.csv")
    cli("clean", "doubts.csv", "--finish")
    assert [path.stat().st_mode & 0o077 for path in tmp_path.glob("doubts*")] == [0, 0]

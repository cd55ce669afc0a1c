import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

import curate
from curate.cli.sample import copy_sample
from curate.core.files import shipped


def fingerprint(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_the_demo_runs_the_whole_job_and_leaves_the_sample_alone(cli, small_sample, tmp_path, monkeypatch):
    sample = shutil.copytree(small_sample, tmp_path / "sample")
    (sample / "curate.db").rename(sample / "sample.db")
    (sample / "pieces").mkdir()
    shutil.copy(shipped("sample_db") / "pieces/old-envelope-to-GB.jpg", sample / "pieces")
    monkeypatch.setattr("curate.cli.sample.shipped", lambda name: sample)
    before = fingerprint(sample)
    output = cli("demo", "my demo").stdout
    report = Path(output.splitlines()[-1])
    assert report.parent.name == "my demo"
    assert "data:image/" in report.read_text(encoding="utf-8")
    assert "$ curate audit" in output
    assert re.search(r"old-envelope-to-GB.jpg +GB ", output)
    assert list((report.parent / "drawings").iterdir())
    scores = json.loads(cli("--db", "my demo/curate.db", "report", "after", "--json").stdout)
    assert scores["country_accuracy"] > 0.9
    assert scores["cer"] < 0.1
    assert fingerprint(sample) == before


def test_a_second_demo_replaces_the_first_but_never_the_users_work(tmp_path, table):
    copy_sample(tmp_path / "demo")
    with curate.Store(copy_sample(tmp_path / "demo")) as store:
        curate.correct(store, "m00001", {"country": "AT"})
    table("id,country", "mine,FR")
    for folder in (tmp_path / "demo", tmp_path):
        with pytest.raises(curate.CurateError, match="already holds other files"):
            copy_sample(folder)

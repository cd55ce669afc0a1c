import hashlib
import json
from pathlib import Path

import pytest

import curate
from curate.cli.sample import copy_sample
from curate.core.files import shipped


def fingerprint(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_the_demo_runs_the_whole_job_and_leaves_the_sample_alone(cli):
    before = fingerprint(shipped("sample_db"))
    output = cli("demo", "my demo").stdout
    report = Path(output.splitlines()[-1])
    assert report.parent.name == "my demo"
    assert "data:image/" in report.read_text(encoding="utf-8")
    assert "$ curate audit" in output
    scores = json.loads(cli("--db", "my demo/curate.db", "report", "after", "--json").stdout)
    assert scores["country_accuracy"] > 0.9
    assert scores["cer"] < 0.1
    assert fingerprint(shipped("sample_db")) == before


def test_a_second_demo_replaces_the_first_but_never_the_users_work(tmp_path, table):
    copy_sample(tmp_path / "demo")
    with curate.Store(copy_sample(tmp_path / "demo")) as store:
        curate.correct(store, "m00001", {"country": "AT"})
    table("id,country", "mine,FR")
    for folder in (tmp_path / "demo", tmp_path):
        with pytest.raises(curate.CurateError, match="work of yours"):
            copy_sample(folder)

import os
import signal
import subprocess
import sys

import pytest

import curate


def test_the_store_is_named_by_option_then_variable_then_default(cli, table, tmp_path, monkeypatch):
    table("id,label", "a,1")
    cli("import", "truth.csv")
    monkeypatch.setenv("CURATE_DB", "variable.db")
    cli("import", "truth.csv")
    assert "curate --db 'an option.db' audit" in cli("--db", "an option.db", "import", "truth.csv").stderr
    assert sorted(path.name for path in tmp_path.glob("*.db")) == ["an option.db", "curate.db", "variable.db"]


def test_a_global_option_after_the_command_is_told_where_to_go(cli):
    assert "--jobs goes before the command" in cli("audit", "--jobs", "1", status=2).stderr
    assert "--db goes before the command" in cli("split", "make", "main", "--db=other.db", status=2).stderr
    assert "No such option" in cli("audit", "--jsno", status=2).stderr


@pytest.mark.parametrize(
    ("typed", "offered"), [("curate au", "audit"), ("curate split ma", "make"), ("curate audit --ch", "--check")]
)
def test_the_shell_completes_commands_and_options(typed, offered):
    asking = {"_CURATE_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    answer = subprocess.check_output([sys.executable, "-m", "curate"], env=os.environ | asking, text=True)
    assert f"plain,{offered}" in answer.splitlines()


def test_ctrl_c_leaves_a_sound_store(letters, cli, table, monkeypatch):
    from curate.store import ChangeSet

    monkeypatch.setattr(ChangeSet, "finish", lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert "Interrupted" in cli("import", table("id,country", "m9,FR"), status=130).stderr
    assert (letters.count(), curate.check(letters).faults) == (3, [])


@pytest.mark.parametrize(
    "line",
    [
        "eval run --predictions a.csv --predictions b.csv",
        "split make main --seed 1 --seed=2",
        "export out.csv --tag one --at two",
        "ls --where country=FR --where writer=ann",
        "--jobs 1 --jobs 2 status",
    ],
)
def test_a_second_value_never_replaces_the_first(letters, cli, line):
    assert "times, and takes one value" in cli(*line.split(), status=2).stderr

"""Real processes are killed, starved of disk and run against each other."""

import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import PureWindowsPath

import pytest
from sqlalchemy import event

import curate
from curate.store import Store, creation
from curate.store.connection import address_of

# Each kind of write, in a forked child that SQLite's progress handler kills after a given number of steps.
KILLER = """
import json, os, random, shutil, signal, sys
from sqlalchemy import event
import curate
from curate.store.findings import Finding, note_findings

def note(store):
    with store.write() as connection:
        note_findings(connection, "test", [Finding("m1", "wrong", 1, "", "country", "FR", "DE")], store.version())

WRITES = {
    "import": lambda store: curate.import_truth(store, "more.csv"),
    "set": lambda store: curate.correct(store, "m1", {"country": "AT", "writer": "cy"}),
    "apply": lambda store: curate.apply(store, "fixes.csv"),
    "undo": lambda store: curate.undo(store),
    "purge": lambda store: curate.purge(store, ["m1"]),
    "accept": lambda store: (note(store), curate.accept(store, 0.5)),
    "split": lambda store: curate.make_split(store, "other", parts={"train": 2, "val": 1}),
    "augment": lambda store: curate.augment(store, "main", 2),
}

def run(write, path, fatal_step=None):
    shutil.copy("curate.db", path)
    steps = 0
    def step():
        nonlocal steps
        steps += 1
        if steps == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)
    with curate.Store(path) as store, curate.workers(1):
        # A tiny cache that spills puts half-written pages into the file itself, as a crash within a commit does.
        def prepare(driver, _):
            driver.executescript("PRAGMA cache_spill = 1; PRAGMA cache_size = 1")
            driver.set_progress_handler(step, 5)
        store.close()
        event.listen(store.engine, "connect", prepare)
        write(store)
    return steps

chance = random.Random(0)
for name, write in WRITES.items():
    steps = run(write, f"{name}-whole.db")
    for attempt in range(4):
        fatal_step = chance.randint(steps // 3, steps * 9 // 10)
        if not (child := os.fork()):
            run(write, f"{name}-{attempt}.db", fatal_step)
            os._exit(0)
        print(json.dumps([name, attempt, os.waitpid(child, 0)[1] == signal.SIGKILL]), flush=True)
"""


def contents(store):
    status = curate.status(store)
    return store.rows(store.columns()), status.version, status.splits, status.views


@pytest.fixture
def more(scan, table):
    rows = [f"n{n},{scan(f'n{n}.png').name},cy,Peru" for n in range(30)]
    return table("id,file,writer,country", *rows, name="more.csv")


def test_a_kill_at_any_point_of_any_write_leaves_the_old_state_or_the_new(letters, more, table, tmp_path):
    table("id,country", "m1,DE", "m2,IT", "m3,ES", name="fixes.csv")
    curate.make_split(letters, "main", parts={"train": 2, "val": 1})
    curate.correct(letters, "m3", {"country": "JP"})
    done = subprocess.run([sys.executable, "-c", KILLER], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    attempts = [json.loads(line) for line in done.stdout.splitlines()]
    assert len({name for name, _, killed in attempts if killed}) == 8
    for name, attempt, _ in attempts:
        with Store(tmp_path / f"{name}-{attempt}.db") as survivor, Store(tmp_path / f"{name}-whole.db") as whole:
            assert contents(survivor) in (contents(letters), contents(whole)), name
            if name == "purge":
                curate.purge(survivor, [])
            assert curate.check(survivor).faults == [], name
            if name == "import":
                curate.import_truth(survivor, tmp_path / "truth.csv")
                assert curate.check(survivor).files == survivor.count(), "staged images are swept"


@pytest.mark.parametrize("spare_pages", [0, 3, 9, 12])
def test_a_full_disk_is_a_clear_error_and_loses_nothing(letters, more, spare_pages):
    before = contents(letters)
    limit = letters.path.stat().st_size // 4096 + spare_pages
    with Store(letters.path) as cramped:
        cramped.close()
        event.listen(cramped.engine, "connect", lambda driver, _: driver.execute(f"PRAGMA max_page_count = {limit}"))
        with pytest.raises(curate.CurateError, match="disk full"):
            curate.import_truth(cramped, more, constants={"source": "s" * 900})
    assert contents(letters) == before
    assert curate.check(letters) == curate.store.upkeep.Checkup([], 3)
    assert curate.import_truth(letters, more).new == 30


def test_writers_at_once_lose_no_confirmed_change_and_a_backup_is_sound(letters, more, tmp_path):
    writer = "import sys, curate\ns = curate.Store('curate.db')\nfor n in range(15): curate.correct(s, 'm1', {'label': sys.argv[1] + str(n)})"  # noqa: E501
    commands = [["-c", writer, "a"], ["-c", writer, "b"], *[["-m", "curate", "import", "more.csv"]] * 2]
    processes = [subprocess.Popen([sys.executable, *c], cwd=tmp_path, stdout=subprocess.DEVNULL) for c in commands]
    while letters.version() < 3 and any(process.poll() is None for process in processes):
        time.sleep(0.01)
    curate.backup(letters, tmp_path / "copy.db")
    assert [process.wait() for process in processes] == [0] * 4
    assert len({event.new for event in curate.item_log(letters, "m1") if event.field == "label"}) == 30
    assert letters.count() == 33
    with Store(tmp_path / "copy.db") as copy:
        assert curate.check(copy).faults == curate.check(letters).faults == []


def test_two_first_imports_at_once_both_land(more, table, tmp_path):
    from curate.truth.importing import store_for_import

    def bring(path):
        with store_for_import(tmp_path / "new.db") as store:
            curate.import_truth(store, path)

    threads = [threading.Thread(target=bring, args=[path]) for path in (more, table("id,label", "x,1"))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with Store(tmp_path / "new.db") as store:
        assert store.count() == 31


def test_check_finds_a_flipped_pixel(letters, cli, tmp_path):
    image, whole = (tmp_path / "m2.png").read_bytes(), letters.path.read_bytes()
    letters.path.write_bytes(whole.replace(image[100:140], bytes(40)))
    assert "m2.png does not match its hash" in cli("check", status=1).stdout


@pytest.mark.parametrize(
    ("tampering", "fault"),
    [
        ("DROP TRIGGER facts_are_never_rewritten", "schema"),
        ("UPDATE tallies SET count = 9", "counts"),
        ("DELETE FROM images", "image"),
    ],
)
def test_check_finds_broken_rules(letters, cli, tampering, fault):
    with closing(sqlite3.connect(letters.path)) as database, database:
        database.execute(tampering)
    assert fault in cli("check", status=1).stdout


def test_check_reports_a_cut_or_scrambled_file(letters, cli):
    whole = letters.path.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:20_000] + random.Random(0).randbytes(len(whole) - 20_000)):
        letters.path.write_bytes(damaged)
        assert cli("check", status=1).stdout


def test_linked_images_are_verified_and_found_again(cli, scan, tmp_path):
    scan("old/a.png")
    cli("import", "old", "--link")
    shutil.move(tmp_path / "old", tmp_path / "new")
    (tmp_path / "new/a.png").rename(tmp_path / "new/renamed.png")
    assert "relink" in cli("check", status=1).stdout
    cli("relink", "new")
    cli("check")


@pytest.mark.parametrize(
    "command",
    [("backup", "out"), ("export", "out", "--format", "imagefolder"), ("export", "out.csv", "--with-images")],
    ids=" ".join,
)
def test_a_damaged_image_is_never_copied(letters, cli, tmp_path, command):
    image = (tmp_path / "m2.png").read_bytes()
    letters.path.write_bytes(letters.path.read_bytes().replace(image[100:140], bytes(40)))
    assert "belongs to m2" in cli(*command, status=2).stderr
    assert not [*tmp_path.glob("out*"), *tmp_path.glob(".*")]
    cli("purge", "m2", "--yes")
    cli(*command)


@pytest.mark.parametrize(
    "command",
    [
        ("backup", "out.db"),
        ("export", "out", "--format", "imagefolder"),
        ("export", "out.csv"),
        ("export", "out.xlsx"),
        ("--db", "out.db", "import", "truth.csv"),
    ],
    ids=" ".join,
)
def test_a_full_disk_names_the_target(letters, cramped, tmp_path, command):
    curate.correct(letters, "m1", {"text": "long " * 5000})
    done = cramped(100, *command)
    assert done.returncode == 2, done.stderr
    assert done.stderr.startswith(f"Error: {command[1]}"), done.stderr
    assert "Traceback" not in done.stderr
    assert not [*tmp_path.glob("out*"), *tmp_path.glob(".*")]


def test_the_journal_s_removal_is_flushed(store):
    assert store.column("PRAGMA synchronous") == [3]


def test_a_windows_share_is_addressed_with_no_host(tmp_path):
    assert address_of(PureWindowsPath(r"\\nas\scans\a #1.db")) == "file:////nas/scans/a%20%231.db?mode=rw"
    assert address_of(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db?mode=rw"
    with Store(tmp_path / "a #1?%.db", create=True) as odd:
        assert odd.count() == 0


def test_too_old_an_sqlite_is_named(cli, table, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert re.search(r"SQLite 3\.35 .* 3\.31\.1", cli("import", table("id,text", "a,b"), status=2).stderr)


def test_imports_take_turns_whatever_their_caches(letters, more, tmp_path, monkeypatch):
    monkeypatch.setattr(creation, "TURN_SECONDS", 0.1)
    (tmp_path / "link.db").symlink_to(letters.path)
    with creation.import_turn(tmp_path / "link.db"):
        monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "another"))
        with pytest.raises(curate.CurateError, match="Another import"):
            curate.import_truth(letters, more)
    assert curate.import_truth(letters, more).new == 30
    assert not list(tmp_path.glob(".*"))

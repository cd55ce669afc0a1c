import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from curate import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def computed():
    """Uses the cache, checks what it gives, and returns how much had to be computed."""
    calls = []

    def work(n):
        calls.append(n)
        return {"a": np.full(3000, n, np.int32)}

    for n, arrays in enumerate(cache.cached_map("test", work, range(20), key=lambda n: (f"image{n}", ""))):
        assert arrays["a"].tolist() == [n] * 3000
    assert cache.cached_json("table", lambda: calls.append("table") or list(range(500))) == list(range(500))
    return len(calls)


def scrambled(seed):
    def damage(data):
        chance, data = random.Random(seed), bytearray(data)
        for _ in range(40):
            data[chance.randrange(len(data) if seed % 2 else 3 * 4096)] = chance.randrange(256)
        return data

    return damage


DAMAGE = {
    "cut": lambda data: data[: len(data) // 2],
    "not a database": lambda data: b"x" * len(data),
    "a changed value": lambda data: data.replace(b"\7\0\0\0\7", b"\7\0\0\0\6").replace(b",499]", b",498]"),
    "another table": lambda data: data.replace(b"data BLOB", b"atad BLOB"),
    **{f"scrambled {seed}": scrambled(seed) for seed in range(12)},
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_gives_no_wrong_value_and_works_again(folder, damage):
    assert (computed(), computed()) == (21, 0)
    (folder / "arrays.db").write_bytes(DAMAGE[damage]((folder / "arrays.db").read_bytes()))
    computed()
    computed()
    assert computed() <= (3 if "scrambled" in damage else 0)


def test_forgetting_removes_a_cache_that_it_cannot_erase_from(folder):
    computed()
    (folder / "arrays.db").write_bytes((folder / "arrays.db").read_bytes()[:50_000])
    assert cache.forget(["image1"])
    assert not list(folder.iterdir())


@pytest.mark.parametrize("in_the_way", ["a file for the folder", "a folder for the file"])
def test_a_cache_that_cannot_be_written_is_passed_over(folder, cli, table, in_the_way):
    folder.touch() if in_the_way.startswith("a file") else (folder / "arrays.db").mkdir(parents=True)
    assert (computed(), computed()) == (21, 21)
    cache.scratch_file().close()
    cli("import", table("id,country", "a,France"))
    cli("export", "out.csv")
    cli("purge", "a", "--yes")


def test_a_full_cache_is_passed_over(letters, cramped):
    done = cramped(2000, "ls", "country=Frankreich", "--columns", "id")
    assert (done.returncode, done.stdout.split()) == (0, ["id", "m1"])


def test_a_cache_that_others_could_read_is_closed_but_no_folder_of_the_user_s(folder):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "arrays.db")) as database:
        database.execute("VACUUM")
    for other, mode in ((None, 0o700), ("mine.txt", 0o755)):
        folder.chmod(0o755)
        (folder / "arrays.db").chmod(0o644)
        (folder / (other or "arrays.db")).touch()
        computed()
        assert [path.stat().st_mode & 0o777 for path in (folder, folder / "arrays.db")] == [mode, 0o600]

import os
import signal
import subprocess
import sys
import time
from itertools import count, islice

import cv2
import numpy as np
import pytest

from curate import CurateError, cache
from curate.imaging.picture import Picture
from curate.parallel import parallel_map, stop_local_workers, workers


def noise(seed):
    return float(np.random.default_rng(seed).random(100).sum())


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as started:
        yield started


def test_results_are_in_order_and_the_same_for_any_number_of_workers():
    with workers(2):
        assert list(
            parallel_map(lambda n: float(np.random.default_rng(n).random(100).sum()), range(50), batch=3)
        ) == list(map(noise, range(50)))
        assert os.getpid() not in set(parallel_map(lambda _: os.getpid(), range(20), batch=1))


def test_work_here_takes_one_thread_and_gives_the_others_back():
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    assert list(parallel_map(lambda _: cv2.getNumThreads(), [0])) == [1]
    assert cv2.getNumThreads() == 2
    cv2.setNumThreads(before)


def test_only_a_few_batches_are_held_at_once():
    endless = count()
    with workers(2):
        assert list(islice(parallel_map(abs, endless, batch=2), 5)) == [0, 1, 2, 3, 4]
    assert next(endless) < 30


def test_a_dask_worker_killed_midway_loses_nothing(cluster, tmp_path):
    def work(number):
        if number == 17 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return float(np.random.default_rng(number).random(100).sum())

    with workers(scheduler=cluster.scheduler_address):
        assert list(parallel_map(work, range(40), batch=2)) == list(map(noise, range(40)))
    assert (tmp_path / "killed").exists()


def test_a_command_reads_the_same_on_a_cluster(cluster, cli, tmp_path, monkeypatch):
    cli("synth", "mail", "--count", "6")
    for name, options in {"here": [], "there": ["--scheduler", cluster.scheduler_address]}.items():
        monkeypatch.setenv("CURATE_CACHE", str(tmp_path / name))
        cli(*options, "read", "--out", f"{name}.csv", "mail/images")
    assert (tmp_path / "here.csv").read_text() == (tmp_path / "there.csv").read_text()


def test_a_local_worker_that_dies_is_a_clear_error():
    with workers(2), pytest.raises(CurateError, match="worker process died"):
        list(parallel_map(lambda _: os._exit(1), range(20), batch=1))


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from curate.parallel import *\nwith workers(2): print(sum(parallel_map(lambda n: n * n, range(40), batch=2)))"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "20540\n"


def test_an_interrupted_job_goes_on_from_its_cached_work():
    done = []

    def work(number):
        if number == 5 and not done.count(None):
            done.append(None)
            raise KeyboardInterrupt
        done.append(number)
        return {"square": np.array([[number**2, 1], [2, 3]]).T}

    def run():
        return list(cache.cached_map("resume", work, range(8), key=lambda n: (f"image{n}", ""), batch=1))

    with pytest.raises(KeyboardInterrupt):
        run()
    assert [arrays["square"].tolist() for arrays in run()] == [[[n**2, 2], [1, 3]] for n in range(8)]
    assert done == [0, 1, 2, 3, 4, None, 5, 6, 7]


def test_the_cache_keeps_to_its_size_and_a_damaged_one_costs_only_time(tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path))
    monkeypatch.setenv("CURATE_CACHE_MB", "1")

    def run():
        made = cache.cached_map(
            "big", lambda n: {"a": np.full(1000, n)}, range(800), key=lambda n: (str(n), ""), batch=2
        )
        return [arrays["a"][0] for arrays in made]

    assert run() == list(range(800))
    assert (tmp_path / "arrays.db").stat().st_size < 1.5e6
    (tmp_path / "arrays.db").write_bytes(b"nonsense" * 99)
    assert run() == list(range(800))


def test_heavy_pictures_are_held_only_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr(cache, "BYTES_PER_JOB", 2500)
    taken = []

    def pictures():
        for number in range(100):
            taken.append(number)
            yield Picture(f"heavy{number}", bytes(1000))

    results = cache.cached_map("heavy", lambda picture: {"size": np.array(len(picture.data))}, pictures())
    assert (next(results)["size"], taken) == (1000, [0, 1, 2])
    assert len(list(results)) == 99


def test_stopped_workers_drop_their_work_and_new_ones_start(tmp_path):
    def slow(number):
        if number:
            time.sleep(60)
            (tmp_path / "finished").touch()
        return os.getpid()

    with workers(2):
        results = parallel_map(slow, range(8), batch=1)
        worker = next(results)
        results.close()
        stop_local_workers()
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)
        assert list(parallel_map(abs, range(8), batch=1)) == list(range(8))
    assert not (tmp_path / "finished").exists()

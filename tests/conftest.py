import os
import resource
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest
from click.testing import CliRunner
from hypothesis import settings

from curate.cli.main import main
from curate.parallel import workers

SMALL_SAMPLE = 40

# The suite itself runs on every core.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["CURATE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("CURATE_DB", None)
    with workers(jobs=1):
        yield


@pytest.fixture(scope="session")
def small_sample(tmp_path_factory):
    """The demo's folder, cut down so that its tests take seconds."""
    import curate
    from curate.core.files import shipped

    folder = tmp_path_factory.mktemp("sample")
    (folder / "all").mkdir()
    (folder / "images").mkdir()
    for name in ("truth.csv", "key.csv"):
        lines = (shipped("sample_db") / name).read_text(encoding="utf-8").splitlines(keepends=True)
        (folder / name).write_text("".join(lines[: SMALL_SAMPLE + 1]), encoding="utf-8")
    with (
        curate.Store(shutil.copy(shipped("sample_db") / "sample.db", folder / "all")) as whole,
        curate.Store(folder / "curate.db", create=True) as small,
    ):
        records = []
        for record in list(whole.records())[:SMALL_SAMPLE]:
            picture = whole.picture(record.image).data
            (folder / record.file).write_bytes(picture)
            typed = {"country": record.typed_country} if record.typed_country else {}
            records.append(replace(record, picture=picture, fields=record.fields | typed))
        curate.import_records(small, records)
    shutil.rmtree(folder / "all")
    return folder


@pytest.fixture
def store(tmp_path):
    """An empty store: the one that the `cli` fixture works on."""
    from curate.store import Store

    with Store(tmp_path / "curate.db", create=True) as opened:
        yield opened


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `curate ARGUMENTS` in tmp_path, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(main, ["--jobs", "1", *map(str, arguments)], input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def scan(tmp_path):
    """Writes a small image under tmp_path, different for each name or seed."""
    import zlib

    import numpy as np
    from PIL import Image

    def write(name, seed=None):
        random = np.random.default_rng(zlib.crc32(name.encode()) if seed is None else seed)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (24, 40), dtype=np.uint8)).save(tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture
def table(tmp_path):
    """Writes lines to a file under tmp_path."""

    def write(*lines, name="truth.csv"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def letters(store, scan, table):
    """The store, with three pieces of mail imported from truth.csv."""
    from curate import import_truth

    for name in ("m1.png", "m2.png", "m3.png"):
        scan(name)
    rows = ("m1,m1.png,ann,France", "m2,m2.png,ann,NA", "m3,m3.png,bob,")
    import_truth(store, table("id,file,writer,country", *rows))
    return store


@pytest.fixture
def cramped(tmp_path):
    """Runs `curate ARGUMENTS` in a process that can write no file past a size, as if the disk were full."""

    def run(size, *arguments):
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        command = [sys.executable, "-B", "-m", "curate", "--jobs", "1", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit)

    return run

import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from curate.cli.main import main
from curate.parallel import workers

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["CURATE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("CURATE_DB", None)
    # The suite itself runs on every core.
    with workers(jobs=1):
        yield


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

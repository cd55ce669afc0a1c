import pytest
from click.testing import CliRunner

from benchmarks import floors
from benchmarks.floor_checks import Figure


@pytest.mark.parametrize(
    ("sets", "names", "status", "said"),
    [
        (["good"], [], 0, "skipped  receipts"),
        (["good", "bad"], [], 1, "FAILED   receipts: error 0.3, at most 0.2"),
        (["good", "bad"], ["digits"], 0, "short    digits"),
        (["good"], ["receipts"], 1, "not shown to hold: receipts"),
        ([], [], 1, "none of the benchmark sets"),
    ],
)
def test_a_floor_that_fails_or_cannot_be_checked_never_looks_kept(tmp_path, monkeypatch, sets, names, status, said):
    checks = {
        "digits": (
            lambda data, work: [Figure("accuracy", 0.9, at_least=0.9), Figure("F1", 0, 1, is_target=True)],
            ["good"],
        ),
        "receipts": (lambda data, work: [Figure("error", 0.3, at_most=0.2)], ["bad"]),
    }
    monkeypatch.setattr(floors, "CHECKS", checks)
    for name in sets:
        (tmp_path / name).mkdir()
    result = CliRunner().invoke(floors.main, [str(tmp_path), *names])
    assert (result.exit_code, said in result.output) == (status, True), result.output

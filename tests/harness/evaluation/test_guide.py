import re
import shutil
from pathlib import Path

import pytest

from curate.imaging.decode import encode
from harness.evaluation import Gate
from harness.synth import write_lines

GUIDE = (Path(__file__).parents[3] / "docs/guides/gate.md").read_text("utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


def test_the_guides_settings_are_understood(tmp_path):
    (tmp_path / "pyproject.toml").write_text(block("toml"))
    assert Gate.from_config(tmp_path / "pyproject.toml").floors == {"country_accuracy": 0.97, "cer": 0.05}


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_the_guides_pytest_example_stops_a_ruinous_setting(cli, sheet, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")
    example = {}
    exec(block("python"), example)
    lines = ["PLEASE SEND THIS LETTER TO THE OLD HOUSE BY THE RIVER"] * 8
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/a.jpg").write_bytes(encode(write_lines(lines, writer=1)[0], "JPEG"))
    cli("import", sheet("truth.csv", [{"file": "scans/a.jpg", "text": "\n".join(lines)}]))
    (tmp_path / "base").mkdir()
    example["subprocess"].run(["tesseract", "scans/a.jpg", "base/a", "--psm", "6", "tsv"], check=True)
    cli("eval", "base", "--predictions", "base")
    cli("pack", "base", "--out", "ci/gate.json")

    def gate(name, settings):
        (tmp_path / name).mkdir()
        (tmp_path / "tesseract.args").write_text(settings)
        example["test_reading_is_no_worse"](tmp_path / name)

    gate("same", "--psm 6")
    with pytest.raises(AssertionError, match="cer: "):
        gate("ruined", "--psm 7")

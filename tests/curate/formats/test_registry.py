import subprocess
import sys

import pytest

from curate.formats import registry

MODULE = """
from curate.core.records import Record
from curate.formats.format import Format, Sign

def parse(source, path):
    yield Record(path.stem, fields={"text": path.read_text().removeprefix("SAID ")})

def recognizes(head):
    return head.text.startswith("SAID ")

FORMATS = [Format("said", "sayings", parse, "each image", Sign.SIGNATURE, recognizes, suffixes=(".said",))]
"""


def test_a_new_format_is_one_module(tmp_path):
    (tmp_path / "said.py").write_text(MODULE)
    (tmp_path / "a.said").write_text("SAID Lima")
    script = (
        "import curate.formats as f; f.__path__.append('.'); source = f.read_truth('.');"
        "print(source.format, [record.fields for record in source.records]);"
        "from curate.cli.main import main; main(['import', '--help'])"
    )
    said = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert said.stdout.startswith("said [{'text': 'Lima'}]")
    assert " said," in said.stdout


@pytest.mark.parametrize("command", ["import", "eval", "export"])
def test_the_help_lists_the_formats(cli, command):
    shown = "".join(cli(command, "--help").stdout.split())
    assert all(name in shown for name, format in registry().items() if format.writer or command != "export")
    assert ("hocr" in shown) == (command != "export")

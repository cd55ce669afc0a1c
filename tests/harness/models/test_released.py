"""The files in released/ were written by version 0.1.0, from printed lines and the synthetic sample."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from harness import load_model, open_model, save_model
from harness.models import add_model


def printed(text):
    lines = text.splitlines()
    image = Image.new("L", (24 * max(map(len, lines)) + 20, 48 * len(lines)), 255)
    ImageDraw.Draw(image).multiline_text((10, 6), text, 0, ImageFont.load_default(30), spacing=16)
    return np.array(image)


@pytest.mark.parametrize(
    ("name", "shown", "field", "expected"),
    [
        # Its truth had 4 for every a, so only the trained head can give this.
        ("neural", "Prague Madrid", "text", "Pr4gue M4drid"),
        ("classic", "Prague Madrid", "text", "Prague Madrid"),
        ("classifier", "y", "label", "y"),
        ("mail", "Harbour Road 12\n5003 Bergen\nNORWAY", "country", "NO"),
    ],
)
def test_a_released_model_file_reads_and_can_be_saved_again(name, shown, field, expected, tmp_path):
    model = open_model(Path(__file__).with_name("released") / f"{name}.safetensors")
    save_model(model, tmp_path / "again.safetensors")
    for own in (model, open_model(tmp_path / "again.safetensors")):
        assert getattr(own.read(printed(shown)), field) == expected


def test_a_model_is_saved_as_privately_as_where_it_came_from(store, tmp_path):
    add_model(store, "own", open_model(Path(__file__).with_name("released") / "classifier.safetensors"))
    store.path.chmod(0o600)
    save_model(load_model(store, "own").with_error_rate(0.1), first := tmp_path / "first.safetensors")
    save_model(open_model(first), second := tmp_path / "second.safetensors")
    assert [path.stat().st_mode & 0o077 for path in (first, second)] == [0, 0]

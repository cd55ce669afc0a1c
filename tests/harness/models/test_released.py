"""The files in released/ were written by version 0.1.0, from printed lines and the synthetic sample."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from harness import open_model, save_model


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

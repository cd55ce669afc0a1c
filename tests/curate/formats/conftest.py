import json

import pytest
from PIL import Image


@pytest.fixture
def folder(tmp_path):
    """Makes a folder from {path: text, JSON value or image size}."""

    def make(files):
        for name, content in files.items():
            path = tmp_path / "set" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                Image.new("L", content, 255).save(path)
            else:
                path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return tmp_path / "set"

    return make

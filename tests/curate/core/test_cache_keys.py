import ast
import shutil
import subprocess
import sys

import numpy as np
import pytest

from curate.cache import pack_json, unpack_json
from curate.core import cache_keys
from curate.core.cache_keys import PLUMBING, ROOT, cache_key, identity_of, modules_behind

PRINT_KEY = """
from curate.core.cache_keys import cache_key
from harness.stages.heads.extraction import extract
print(cache_key(extract))
"""


def test_line_features_follow_the_imaging_code_and_outlast_other_edits(tmp_path):
    for package in ("curate", "harness"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("static", "fonts"))

    def key_after(*edited):
        for path in edited:
            with (tmp_path / path).open("a") as source:
                source.write("EDITED = 1\n")
        return subprocess.check_output([sys.executable, "-c", PRINT_KEY], cwd=tmp_path)

    first = key_after()
    assert key_after("curate/store/store.py", "curate/cache.py", "harness/stages/decoding/decoder.py") == first
    assert key_after("curate/imaging/decode.py") != first


def test_a_result_depends_only_on_the_libraries_that_its_code_imports():
    behind = modules_behind("harness.stages.heads.extraction")
    assert {"cv2", "numpy", "onnxruntime", "PIL"} <= behind
    assert "wordfreq" not in behind


@pytest.mark.parametrize("package", ["curate", "harness"])
def test_the_pattern_finds_every_import_that_the_parser_does(package):
    for path in (ROOT / package).rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, module
                if node.module.startswith(cache_keys.OURS):
                    for name in (f"{node.module}.{alias.name}" for alias in node.names):
                        assert PLUMBING.match(name) or {name, node.module} & cache_keys._imports(module), module


def test_settings_count_and_the_users_code_is_never_trusted():
    assert cache_key(pack_json, 1, np.ones(2)) == cache_key(pack_json, 1, np.ones(2))
    assert len({cache_key(pack_json, 1), cache_key(pack_json, 2), cache_key(unpack_json, 1)}) == 3
    assert identity_of(lambda: 1) is None
    assert cache_key(len) != cache_key(len)


def test_json_comes_back_from_an_array():
    assert unpack_json(pack_json({"é": [np.float32(0.5), np.arange(2)]})) == {"é": [0.5, [0, 1]]}

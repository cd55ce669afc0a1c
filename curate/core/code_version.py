"""The code and libraries at work. Too much of them shapes a result for a version number to be kept up by hand."""

import zlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

LIBRARIES = (
    "curate-ocr",
    "numpy",
    "onnxruntime",
    "opencv-python-headless",
    "pillow",
    "rapidocr",
    "scikit-learn",
    "scipy",
    "shapely",
    "wordfreq",
)


def code_version(*packages: str) -> str:
    """For cache keys: it changes with the source of these packages, and with any release of curate or a library."""
    return f"{_checksum(packages)} {library_versions()}"


@cache
def library_versions() -> dict[str, str]:
    found = {}
    for library in LIBRARIES:
        # OpenCV comes under several names.
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found


@cache
def _checksum(packages: tuple[str, ...]) -> int:
    files = (file for package in packages for file in Path(import_module(package).__path__[0]).rglob("*.py"))
    return zlib.crc32(b"".join(map(Path.read_bytes, sorted(files))))

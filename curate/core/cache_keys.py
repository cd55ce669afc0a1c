"""Keys for cached results, made from the code, libraries and settings that shape them. None is kept up by hand."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any
from uuid import uuid4

ROOT = Path(__file__).parents[2]
OURS = ("curate.", "harness.")
# These fetch inputs and hand on results. An edit to one changes no result, so imports are not followed into them.
PLUMBING = re.compile(
    r"curate\.(audit\.contract|cache|core\.(cache_keys|errors|files|progress|temporary)|parallel|splits|store|truth)\b"
)
IMPORT = re.compile(r"\n *(?:from ([\w.]+) import (\([^)]*|.*)|import ([\w.]+))")
# By the name that is imported, the distributions whose releases can change a result.
LIBRARIES = {
    **{name: [name] for name in ("numpy", "scipy", "shapely", "wordfreq")},
    "bidi": ["python-bidi"],
    "cv2": ["opencv-python-headless", "opencv-python"],
    "i18naddress": ["google-i18n-address"],
    "onnxruntime": ["onnxruntime", "rapidocr"],
    "PIL": ["pillow"],
}


class _UnknownCode(Exception):
    pass


def cache_key(*parts: object) -> str:
    """Like `identity_of`, but with a key that never comes again where that has none."""
    return identity_of(*parts) or uuid4().hex


def identity_of(*parts: object) -> str | None:
    """A digest of the parts, or None if one holds the user's code, which may have changed.

    A part is a JSON value, an array, or one of our functions or dataclasses. A function stands for the source of its
    module and of all that this imports, with the versions of the libraries among them. A dataclass stands for its
    code likewise, its fields, and its `edition`, if it has one, which names what else shapes its output, such as a
    data file. A user's class can vouch for itself with an `identity` string. One that is inherited does not count.
    """
    try:
        described = json.dumps(list(map(_guarded, parts)), default=_described, sort_keys=True)
    except (_UnknownCode, TypeError):
        return None
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def modules_behind(module: str) -> set[str]:
    """It and all that it imports, directly or not, inside functions too. A library is listed by its top name."""
    found, waiting = {module}, [module]
    while waiting:
        waiting += (new := _imports(waiting.pop()) - found)
        found |= new
    return found


def library_versions() -> dict[str, str]:
    names = ["curate-ocr", *(name for names in LIBRARIES.values() for name in names)]
    return {name: found for name in sorted(names) if (found := _version(name))}


def _described(part: Any) -> Any:
    if type(part).__module__ == "numpy":
        return [str(part.dtype), part.shape, hashlib.sha256(part.tobytes()).hexdigest()]
    if isinstance(part, Mapping):
        return list(part.items())
    if isinstance(part, FunctionType) and part.__module__.startswith(OURS):
        return [part.__qualname__, _code(part.__module__)]
    if type(part).__module__.startswith(OURS) and dataclasses.is_dataclass(part):
        fields = [_guarded(getattr(part, field.name)) for field in dataclasses.fields(part) if field.compare]
        return [type(part).__qualname__, _code(part.__module__), getattr(part, "edition", ""), *fields]
    return _vouched_for(part)


def _guarded(part: Any) -> Any:
    """JSON would write a user's named tuple or dictionary as its values alone, and overlook its code."""
    is_foreign = not f"{type(part).__module__}.".startswith((*OURS, "builtins.", "collections."))
    return _vouched_for(part) if is_foreign and isinstance(part, tuple | list | dict | str) else part


def _vouched_for(part: Any) -> list[str]:
    if "identity" in {**vars(type(part)), **getattr(part, "__dict__", {})} and isinstance(part.identity, str):
        return [type(part).__module__, type(part).__qualname__, part.identity]
    raise _UnknownCode


@cache
def _code(module: str) -> str:
    names = sorted(modules_behind(module))
    texts = (_source(name) or repr([*map(_version, LIBRARIES.get(name, ()))]) for name in names)
    return hashlib.sha256("\0".join([module, *texts]).encode()).hexdigest()


@cache
def _imports(module: str) -> frozenset[str]:
    """By a pattern, since parsing the source would take thirty times as long. Our imports are all absolute."""
    found = set()
    for package, names, whole in IMPORT.findall("\n" + _source(module)):
        if (package := package or whole).startswith(OURS) or f"{package}." in OURS:
            inner = [f"{package}.{name}" for name in re.findall(r"(?<!as )\b\w+", names) if name != "as"]
            found |= {name if _source(name) else package for name in inner} or {package}
        else:
            found |= {package.partition(".")[0]} & LIBRARIES.keys()
    return frozenset(name for name in found if not PLUMBING.match(name))


@cache
def _source(module: str) -> str:
    """Empty unless it is a module of ours."""
    for ending in (".py", "/__init__.py") if module.startswith(OURS) and module.islower() else ():
        with suppress(OSError):
            return (ROOT / (module.replace(".", "/") + ending)).read_text("utf-8")
    return ""


@cache
def _version(distribution: str) -> str | None:
    from importlib.metadata import distributions

    return next((found.version for found in distributions(name=distribution)), None)

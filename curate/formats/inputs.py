"""Opening users' text and JSON files, within limits."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from curate.errors import CurateError

MAX_TABLE_BYTES = 2_000_000_000
MAX_DOCUMENT_BYTES = 250_000_000  # For files that are parsed whole.
MAX_NESTING = 64


class Malformed(CurateError):
    """A file or row cannot be read. The message is the cause alone: whoever catches it knows the place."""


# What indexing and converting raise when a parsed file has another shape than its format prescribes.
WRONG_SHAPE = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error) if isinstance(error, Malformed) else f"not laid out as this format is ({error})"


@contextmanager
def blaming(where: object) -> Iterator[None]:
    """Adds the place to the causes raised within."""
    try:
        yield
    except (Malformed, OSError) as error:
        raise CurateError(f"{where}: {cause_of(error)}") from error


def check_size(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> None:
    if path.stat().st_size > limit:
        raise Malformed(f"larger than the limit of {limit // 10**6:,} MB")


def encoding_of(path: Path, stated: str | None = None) -> str:
    """The stated encoding, else the Unicode one that the file's first bytes announce."""
    try:
        "".encode(stated or "utf-8")
    except LookupError as error:
        raise CurateError(f"There is no encoding {stated!r}. Try cp1252, cp1250, mac-roman or shift-jis.") from error
    with path.open("rb") as file:
        announced = json.detect_encoding(file.read(4))
    return stated if stated and announced == "utf-8" else announced


@contextmanager
def opened(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[TextIO]:
    check_size(path, MAX_TABLE_BYTES)
    encoding = encoding_of(path, encoding)
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            yield file
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 10].decode(encoding, "replace")
        raise Malformed(
            f"not {encoding.upper()} text, near {near!r}. "
            "Name its encoding: --encoding cp1252 suits most files that Excel saves on Windows"
        ) from error


def read_text(path: Path, encoding: str | None = None) -> str:
    check_size(path)
    with opened(path, encoding) as file:
        return file.read()


def lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line that says something, with its number and without its line end."""
    with opened(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if not line.isspace() and not line.startswith("```"):
                yield number, line.rstrip("\n")


def head(path: Path, size: int = 4096) -> str:
    """The start of a file, for recognizing its format. Never fails on its encoding."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(descriptor, size)
    finally:
        os.close(descriptor)
    return data.decode(json.detect_encoding(data), "replace")


def parse_json(text: str, decoder: json.JSONDecoder = json.JSONDecoder(strict=False)) -> Any:  # noqa: B008
    too_deep = f"JSON nested deeper than the limit of {MAX_NESTING} levels"
    try:
        value = decoder.decode(text)
        if text.count("[") + text.count("{") > MAX_NESTING and _deeper(value, MAX_NESTING):
            raise Malformed(too_deep)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except RecursionError as error:
        raise Malformed(too_deep) from error
    except UnicodeEncodeError as error:
        raise Malformed("a JSON string holds half of a surrogate pair") from error
    except ValueError as error:
        raise Malformed(f"not valid JSON ({error})") from error
    return value


def _deeper(value: Any, limit: int) -> bool:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limit):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in (list, dict)
        ]
    return bool(level)

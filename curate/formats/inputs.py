"""Opening users' text and JSON files, within limits."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from curate.core import zips
from curate.core.errors import CurateError

MAX_TABLE_BYTES = 2_000_000_000
MAX_DOCUMENT_BYTES = 250_000_000  # For files that are parsed whole.
MAX_NESTING = 64


class Malformed(CurateError):
    """A file or row cannot be read. The message is the cause alone: whoever catches it knows the place."""


class WrongEncoding(Malformed):
    pass


# What indexing and converting raise when a parsed file has another shape than its format prescribes.
WRONG_SHAPE = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error) if isinstance(error, Malformed) else f"its structure does not match the format ({error})"


@contextmanager
def blaming(where: object) -> Iterator[None]:
    """Adds the place to the causes raised within."""
    try:
        yield
    except (Malformed, OSError) as error:
        raise CurateError(f"{where}: {cause_of(error)}") from error


def check_size(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> None:
    if zips.size_of(path) > limit:
        raise Malformed(f"larger than the limit of {limit // 10**6:,} MB")


def encoding_of(stated: str | None) -> str:
    """The codec for text in the stated encoding, else UTF-8, with or without a byte-order mark."""
    try:
        "".encode(stated or "utf-8")
    except LookupError as error:
        raise CurateError(f"There is no encoding {stated!r}. Try cp1252, utf-16, mac-roman or shift-jis.") from error
    return stated if stated and codecs.lookup(stated).name != "utf-8" else "utf-8-sig"


@contextmanager
def opened(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[TextIO]:
    check_size(path, MAX_TABLE_BYTES)
    encoding = encoding_of(encoding)
    try:
        with zips.open_file(path) as data, io.TextIOWrapper(data, encoding, newline=newline) as file:
            yield file
    except UnicodeError as error:
        raise WrongEncoding(
            f"not {encoding.removesuffix('-sig').upper()} text{_near(error)}. Save it as UTF-8, or name its encoding: "
            "`encoding='cp1252'` suits most CSV from Excel on Windows, and `encoding='utf-16'` its Unicode Text"
        ) from error


def _near(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f", near {error.object[max(0, error.start - 30) : error.end + 10].decode(error.encoding, 'replace')!r}"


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
    """The start of a file, for recognizing its format. Its ASCII shows whatever the encoding, and it never fails."""
    with zips.open_file(path) as file:
        return file.read(size).decode("utf-8-sig", "ignore").replace("\0", "")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (twice := [key for key, value in pairs if found[key] != value]):
        raise Malformed(f"{twice[0]!r} is given twice, with different values")
    return found


UNIQUE_KEYS = json.JSONDecoder(strict=False, object_pairs_hook=_unique)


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

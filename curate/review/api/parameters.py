"""Reading a request's arguments, each of the type that it must have."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from flask import request

from curate.core.errors import CurateError
from curate.core.geometry import as_polygon
from curate.core.records import Polygon

T = TypeVar("T", bound=str)

MAX_NAME = 80


class Parameters:
    """A JSON object, or a query string. An argument that is absent or null takes its default."""

    def __init__(self, values: Any) -> None:
        if not isinstance(values, Mapping):
            raise CurateError("Expected a JSON object.")
        self._values = values

    @classmethod
    def now(cls) -> "Parameters":
        return cls(request.get_json() if request.method == "POST" else request.args)

    def text(self, name: str) -> str:
        return self.optional_text(name) or ""

    def optional_text(self, name: str) -> str | None:
        return self._typed(name, str, "text")

    def choice(self, name: str, choices: Sequence[T]) -> T:
        given = self.text(name)
        for choice in choices:
            if choice == given:
                return choice
        raise CurateError(f"`{name}` must be one of: {', '.join(filter(None, choices))}.")

    def flag(self, name: str) -> bool:
        return bool(self._values.get(name))

    def number(self, name: str) -> int:
        return self.optional_number(name) or 0

    def optional_number(self, name: str) -> int | None:
        value = self._values.get(name)
        return None if value is None else _whole(name, value)

    def numbers(self, name: str) -> list[int]:
        return [_whole(name, value) for value in self._list(name)]

    def texts(self, name: str) -> list[str]:
        if not all(isinstance(value, str) for value in self._list(name)):
            raise CurateError(f"`{name}` must be a list of texts.")
        return self._list(name)

    def optional_object(self, name: str) -> "Parameters | None":
        value = self._values.get(name)
        return None if value is None else Parameters(value)

    def objects(self, name: str) -> list["Parameters"]:
        return [Parameters(value) for value in self._list(name)]

    def points(self, name: str) -> Polygon:
        try:
            # A query string gives them as JSON.
            given = self._values.get(name)
            return as_polygon(json.loads(given) if isinstance(given, str) else self._list(name))
        except (RecursionError, TypeError, ValueError, OverflowError) as error:
            raise CurateError(f"`{name}` must be pairs of numbers.") from error

    def who(self) -> str:
        name = " ".join(self.text("who").split())
        if not 0 < len(name) <= MAX_NAME:
            raise CurateError(f"Give the reviewer's name, in at most {MAX_NAME} characters.")
        return name

    def _list(self, name: str) -> list[Any]:
        return self._typed(name, list, "a list") or []

    def _typed(self, name: str, kind: type, words: str) -> Any:
        value = self._values.get(name)
        if value is not None and not isinstance(value, kind):
            raise CurateError(f"`{name}` must be {words}.")
        return value


def _whole(name: str, value: Any) -> int:
    if not (str(value).isdecimal() and len(str(value)) < 16):
        raise CurateError(f"`{name}` must be a whole number.")
    return int(value)

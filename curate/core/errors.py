"""The errors that a user can do something about. Anything else is a bug.

The library's messages and notes name no command-line flags. They name the Python parameter, in backticks, with `=` and
a literal value or none: `sheet=`, `force=True`, `format='page'`, `columns={'id': 'NAME'}`. The command line shows each
as the option of that name, such as "--format page", through `note` or `as_flags`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


class CurateError(Exception):
    """Bad input or usage. The message names the file, row and cause, and what to do next."""

    exit_code = 2


class CheckFailed(CurateError):
    """A check found a leak, a regression or a damaged store."""

    exit_code = 1


class Conflict(CurateError):
    """Someone else changed a value after the caller read it."""


class Busy(CurateError):
    """Another writer held the store for too long. Nothing was saved."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One unusable row or file. `where` reads like `truth.csv, row 12`."""

    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class BadRows(CurateError):
    """Lists every unusable row of an input."""

    def __init__(self, problems: Sequence[Problem], advice: str = "") -> None:
        super().__init__(problems, advice)
        self.problems = list(problems)
        self.advice = advice

    def __str__(self) -> str:
        return "\n".join(filter(None, [*map(str, self.problems), self.advice]))


def as_sentences(notes: Mapping[str, object]) -> list[str]:
    """`{"empty cells": 3}` gives `Empty cells: 3.`"""
    return [f"{what[0].upper()}{what[1:]}: {value}." for what, value in notes.items()]

"""Rows of text from delimited files and JSON, before any row is taken for the header."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curate.core.errors import Problem
from curate.formats import inputs
from curate.formats.inputs import Malformed

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

MAX_CELL_CHARACTERS = 10_000_000
MAX_COLUMNS = 2_000

_NUMBERS_AS_WRITTEN = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "", strict=False)
csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


def delimited(path: Path, encoding: str, dialect: dict[str, Any], problems: list[Problem]) -> Iterator[Row]:
    with inputs.opened(path, encoding, newline="") as file:
        reader, number = csv.reader(file, strict=True, **dialect), 0
        while True:
            try:
                for cells in reader:
                    number += 1
                    yield number, cells
                return
            except csv.Error as error:
                number += 1
                cause = f"a quote mark opens a cell but does not end it ({error})"
                problems.append(Problem(f"{path}, row {number}", cause))


def object_texts(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """The JSON of each object of a JSON Lines file or a JSON list."""
    if inputs.head(path).lstrip().startswith("["):
        return enumerate(map(json.dumps, inputs.parse_json(inputs.read_text(path, encoding))), 1)
    return inputs.lines(path, encoding)


def objects(path: Path, encoding: str, problems: list[Problem]) -> Iterator[tuple[int, dict[str, str]]]:
    """The objects, with every value as text."""
    for number, text in object_texts(path, encoding):
        try:
            row = inputs.parse_json(text, _NUMBERS_AS_WRITTEN)
            if type(row) is not dict:
                raise Malformed("not a JSON object")
            for name, value in row.items():
                if type(value) is not str:
                    row[name] = "" if value is None else json.dumps(inputs.parse_json(text)[name], ensure_ascii=False)
        except Malformed as error:
            problems.append(Problem(f"{path}, row {number}", str(error)))
        else:
            yield number, row

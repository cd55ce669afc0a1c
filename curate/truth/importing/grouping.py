"""Groups that are not a column of the truth: a constant, a pattern on the path, or a second table."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from curate.core.errors import BadRows, CurateError, Problem
from curate.core.records import TRUTH_FIELDS, Record
from curate.formats.locate import composed, stem
from curate.store.changes import kept_name
from curate.truth.item_names import ItemNames

MATCH_SECONDS = 1


class Grouping:
    """Adds to each record what the options say. What the record says itself comes first."""

    def __init__(
        self, constants: Mapping[str, str], patterns: Mapping[str, str], table: str | Path | None, encoding: str | None
    ) -> None:
        stated = {name.lower(): composed(str(value).strip()) for name, value in constants.items()}
        self._constants = {name: value for name, value in stated.items() if value}
        self._patterns = {kind.lower(): _compiled(kind, pattern) for kind, pattern in patterns.items()}
        self._table, self.notes = _read_groups(table, encoding) if table else ({}, {})
        self._names = ItemNames((name, name) for name in self._table)
        self.unmatched: dict[str, int] = {}
        """How many records each pattern, and the table, said nothing about."""

    def apply(self, record: Record) -> None:
        if self._table:
            path = self._names.one_with_file(record.file)
            names = (record.id, path, PurePosixPath(composed(record.file)).name, stem(record.file))
            if groups := next((self._table[name] for name in names if name in self._table), None):
                record.groups = groups | record.groups
            else:
                self._miss("the table of groups")
        for kind, pattern in self._patterns.items():
            try:
                found = pattern.search(record.file or record.id, timeout=MATCH_SECONDS)
            except TimeoutError as error:
                raise CurateError(f"The pattern for {kind} is too slow on {record.file!r}. Simplify it.") from error
            if value := found and next(filter(None, found.groups()), found[0]):
                record.groups.setdefault(kind, composed(value))
            else:
                self._miss(f"the pattern for {kind}")
        for name, value in self._constants.items():
            (record.fields if name in TRUTH_FIELDS else record.groups).setdefault(name, value)
        if folder := record.extra.get("mets_folder"):
            # The documents of one export are told apart, so that a split with no writers has something to go by.
            record.groups.setdefault("source", folder)

    def _miss(self, what: str) -> None:
        self.unmatched[what] = self.unmatched.get(what, 0) + 1


def _compiled(kind: str, pattern: str) -> Any:
    import regex

    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise CurateError(f"The pattern for {kind} is not a regular expression: {error}.") from error


def _read_groups(path: str | Path, encoding: str | None) -> tuple[dict[str, dict[str, str]], dict[str, Any]]:
    """Groups by id or file name, and notes on what was not read. Every other column is a kind of group."""
    from curate.formats.table import read_table

    table = read_table(path, encoding=encoding)
    roles = table.roles()
    keys = [roles[name] for name in ("id", "file") if name in roles]
    if not keys:
        raise CurateError(f"{path} needs an `id` or `file` column, to say whose groups these are.")
    kinds = {
        kept_name(role.partition(":")[2].lower() or role): column
        for role, column in roles.items()
        if role not in ("id", "file", *TRUTH_FIELDS)
    }
    if not kinds:
        raise CurateError(f"{path} has no column of groups, such as `writer`.")
    groups: dict[str, dict[str, str]] = {}
    files: dict[str, dict[str, str]] = {}
    problems = []
    for number, cells in table:
        own = {kind: composed(cells[column]) for kind, column in kinds.items() if cells[column]}
        names = [composed(cells[key]) for key in keys if cells[key]]
        if names and groups.setdefault(names[0], own) != own:
            problems.append(Problem(table.where(number), f"{names[0]} has other groups in an earlier row"))
        for file in names[1:]:
            files[file] = own if files.get(file, own) == own else {}
    if problems:
        raise BadRows(problems)
    notes: dict[str, Any] = {f"{what}, in the table of groups": cells for what, cells in table.notes.items()}
    if unused := [table.header[roles[name]] for name in TRUTH_FIELDS if name in roles]:
        notes["truth in the table of groups, which was not imported"] = unused
    return files | groups, notes

"""IAM's `words.txt` and `lines.txt`, with the writers from its `forms.txt`. Read only."""

import re
from collections.abc import Iterator
from pathlib import Path

from curate.core import zips
from curate.core.records import Record
from curate.formats import inputs
from curate.formats.format import Format, Sign
from curate.formats.inputs import Malformed
from curate.formats.source import Source

# A word has a grey level, a box and a tag; a line has a grey level, a count of components and a box.
ROW = re.compile(r"([a-z]\d\d-\d{3}[a-z]?)(-\d\d(-\d\d)?) +(ok|err?) +(?:-?\d+ +){5}\S+ +(.*)")


def parse(source: Source, path: Path) -> Iterator[Record]:
    # The lists lie in ascii/, beside words/ and lines/.
    writers, finder = _writers(source, path), source.finder()
    for number, line in inputs.lines(path, source.encoding):
        if not line.startswith("#"):
            with source.attempt(where := f"{path}, row {number}"):
                yield source.place(_record(line, where, writers), finder)


def _record(line: str, where: str, writers: dict[str, str]) -> Record:
    found = ROW.fullmatch(line.replace("\xa0", " ").strip())
    if found is None:
        raise Malformed("expected an id, ok or err, six more values and the text")
    form, rest, is_word, status, text = found.groups()
    groups = {"document": form} | ({"writer": writers[form]} if form in writers else {})
    fields = {"text": text if is_word else text.replace("|", " ")}
    return Record(form + rest, fields=fields, groups=groups, extra={"segmentation": status}, where=where)


def _writers(source: Source, path: Path) -> dict[str, str]:
    """The start of an id is not the writer: a01-000u and a01-000x are in two hands."""
    forms = next(filter(zips.is_file, (path.with_name("forms.txt"), source.folder / "forms.txt")), None)
    source.notes["writers"] = f"from {forms}" if forms else "unknown: there is no forms.txt beside the list"
    if forms is None:
        return {}
    source.other_files = [file for file in source.other_files if file != forms]
    with inputs.blaming(forms):
        rows = [line.split() for _, line in inputs.lines(forms, source.encoding) if not line.startswith("#")]
    return {row[0]: row[1] for row in rows if len(row) > 1}


FORMATS = [Format("iam", "IAM", parse, "its own", Sign.LINES, lambda head: head.mostly(ROW))]

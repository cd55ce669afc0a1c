"""Mail truth as plain lines: an id, a country of any number of words, and perhaps feature values.

`POR02174 REPUBLICOFSOUTHAFRICA 7 9 4 10 S A 11`, `PRT26371 UNKNOWN DESTINATION 5 1 6 3 T A 7`, `POR16191 AUSTRALIA`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from curate.core.errors import Problem
from curate.core.files import written_aside
from curate.core.records import Record
from curate.formats import columns, inputs
from curate.formats.format import Format, Head, Sign
from curate.formats.locate import composed, is_image_name, stem
from curate.formats.source import Source

UNKNOWN = "UNKNOWN DESTINATION"
SAMPLE = 200
Line = tuple[str, str, tuple[str, ...]]


def split(line: str) -> Line:
    """The id, the country and the features, which start at the first number."""
    id, *words = line.split()
    start = next((index for index, word in enumerate(words) if word.isdecimal()), len(words))
    return id, " ".join(words[:start]), tuple(words[start:])


def _recognizes(head: Head) -> bool:
    from curate.countries import resolve

    names = [split(line)[1] for line in head.lines if not _is_header(line)]
    return 0 < len(names) <= 2 * sum(bool(name) and resolve(name).status != "unknown" for name in names)


def rows(path: Path, encoding: str | None, count: Callable[[str], None] = lambda _: None) -> Iterator[tuple[int, Line]]:
    """The lines that are about items, with their numbers. The others are counted."""
    sample = [line.split()[0] for _, line in islice(inputs.lines(path, encoding), SAMPLE)]
    numbered, started = 2 * sum(map(_has_digit, sample)) > len(sample), False
    for number, line in inputs.lines(path, encoding):
        parts = split(line)
        if parts[0].startswith("#") or (not started and (_is_header(line) or (numbered and not _has_digit(parts[0])))):
            count("title and comment lines skipped")
        else:
            started = True
            yield number, parts


def parse(source: Source, path: Path) -> Iterator[Record]:
    sample = [vector for _, (_, _, vector) in islice(rows(path, source.encoding), SAMPLE) if vector]
    features = next((n for n, _ in Counter(map(len, sample)).most_common()), 0)
    source.notes |= {"encoding": inputs.encoding_of(source.encoding).removesuffix("-sig"), "features": features}
    finder = source.finder(path)
    for number, (id, country, vector) in rows(path, source.encoding, source.count):
        where = f"{path}, row {number}"
        if vector and len(vector) != features:
            source.problems.append(Problem(where, f"{len(vector)} feature values, where other rows have {features}"))
            continue
        record = Record(
            composed(id), fields={"country": composed(country)} if country else {}, vector=vector, where=where
        )
        if is_image_name(id):
            record.id, record.file = stem(id), id
        try:
            yield source.place(record, finder)
        except inputs.Malformed as error:
            source.problems.append(Problem(where, str(error)))


def write(path: Path, records: Iterable[Record], lost: Counter[str]) -> int:
    count = 0
    with written_aside(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            country = record.fields.get("country") or record.typed_country or UNKNOWN
            line = " ".join([record.id, *country.split(), *record.vector])
            if split(line)[::2] != (record.id, record.vector) or record.id.startswith("#"):
                lost["items whose line would be misread, such as ids with a space"] += 1
                continue
            file.write(line + "\n")
            count += 1
    return count


def _is_header(line: str) -> bool:
    return columns.role_of(line.split()[0]) in ("id", "file")


def _has_digit(text: str) -> bool:
    return re.search(r"\d", text) is not None


FORMATS = [Format("whitespace", "ids and countries", parse, "its own", Sign.LINES, _recognizes)]

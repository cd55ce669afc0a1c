"""Synthetic lines in a few hands."""

import random
from functools import cache

from curate import Record, import_records
from curate.imaging.decode import encode
from harness.synth.writing import write_lines

WORDS = [
    "north",
    "river",
    "market",
    "street",
    "garden",
    "old",
    "bridge",
    "king",
    "lane",
    "castle",
    "hill",
    "green",
    "station",
    "road",
    "upper",
    "mill",
]


@cache
def line(writer, number):
    text = " ".join(random.Random(1000 * writer + number).sample(WORDS, 3))
    return text, encode(write_lines(text, writer, number)[0])


def add_lines(store, writers, numbers, name=lambda writer, number: None):
    """Items such as `3-07`, the eighth line by writer 3. `name` gives the writer that is recorded."""
    records = []
    for writer in writers:
        for number in numbers:
            (text, picture), own = line(writer, number), name(writer, number)
            groups = {"writer": own} if own else {}
            records.append(Record(f"{writer}-{number:02}", fields={"text": text}, groups=groups, picture=picture))
    import_records(store, records)


def writer_of(item):
    return int(item.split("-")[0])

import io
import zlib

import numpy as np
import pytest
from PIL import Image

from curate import Record, import_records
from curate.store import now, schema


def noise(name):
    buffer = io.BytesIO()
    pixels = np.random.default_rng(zlib.crc32(name.encode())).integers(0, 256, (8, 8), dtype=np.uint8)
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def add_items(store, rows):
    """Each row is an id and keywords. Rows with the same `picture` name have the same file."""
    records = []
    for item, values in rows:
        values = {name: str(value) for name, value in values.items() if value is not None}
        picture = values.pop("picture", None)
        record = Record(item, parent=values.pop("parent", ""), picture=picture and noise(picture))
        record.fields = {name: values.pop(name) for name in ("country", "label", "text") if name in values}
        record.groups = values
        records.append(record)
    import_records(store, records)


def remember_model(store, name, selection):
    """A model that saw a selection, as training records it."""
    from curate.splits import footprint

    seen = footprint(store, selection)
    with store.write() as connection:
        row = {"name": name, "at": now(), "split": selection.split_id, "version": 1, "details": {}, "data": b""}
        key = connection.execute(schema.models.insert().values(row)).lastrowid
        rows = [{"model": key, "kind": kind, "value": value} for kind in seen for value in seen[kind]]
        connection.execute(schema.trained_on.insert(), rows)


@pytest.fixture(scope="session")
def add():
    return add_items


@pytest.fixture(scope="session")
def trained():
    return remember_model


@pytest.fixture
def hands(store):
    """Ten writers, w0 to w9, with four items each: w0-0 to w9-3."""
    rows = [
        (f"w{writer}-{n}", {"writer": f"w{writer}", "label": n % 2, "picture": f"w{writer}-{n}"})
        for writer in range(10)
        for n in range(4)
    ]
    add_items(store, rows)
    return store

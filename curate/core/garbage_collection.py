"""Bulk work makes millions of small objects and few cycles. Looking for cycles as usual takes a quarter of its time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def rarely_collected() -> Iterator[None]:
    usual = gc.get_threshold()
    # Only the block that raised it puts it back, since blocks in threads end in any order.
    if raised := 0 < usual[0] < OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if raised:
            gc.set_threshold(*usual)

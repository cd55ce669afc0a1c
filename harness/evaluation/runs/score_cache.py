"""What takes long to work out from many pages is kept in the cache, until the truth or its items change."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from curate import cache
from curate.core.code_version import code_version


def remembered(slot: str, state: str, build: Callable[[], Any]) -> Any:
    """What `build` gives, which must be JSON. A slot holds its latest state alone; with either empty, nothing."""
    if not (slot and state):
        return build()
    what, key = f"page scores {code_version('harness.evaluation')}", (cache.MANY, slot)
    found = next(cache.recall(what, [key]))
    if found and found["state"].tobytes() == state.encode():
        return json.loads(found["value"].tobytes())
    value = build()
    texts = {"state": state, "value": json.dumps(value)}
    cache.remember(what, {key: {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}})
    return value

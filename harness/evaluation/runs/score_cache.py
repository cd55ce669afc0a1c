"""What takes long to work out from many pages is kept in the cache, until the truth or its items change."""

from collections.abc import Callable
from typing import Any

from curate import cache
from curate.core.cache_keys import cache_key


def remembered(slot: str, state: str, build: Callable[[], Any]) -> Any:
    """What `build` gives, which must be JSON. A slot holds its latest state alone; with either empty, nothing."""
    if not (slot and state):
        return build()
    what, key = cache_key(build), (cache.MANY, slot)
    found = next(cache.recall(what, [key]))
    if found and cache.unpack_json(found["state"]) == state:
        return cache.unpack_json(found["value"])
    value = build()
    cache.remember(what, {key: {"state": cache.pack_json(state), "value": cache.pack_json(value)}})
    return value

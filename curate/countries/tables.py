"""Tables that take seconds to build from their sources, kept as JSON in the cache folder."""

from collections.abc import Callable
from typing import Any

from curate.cache import cached_json
from curate.core.cache_keys import cache_key


def kept(name: str, build: Callable[[], Any]) -> Any:
    """What `build` returns, as it reads back from JSON."""
    return cached_json(f"countries-{name}-{cache_key(build)}", build)

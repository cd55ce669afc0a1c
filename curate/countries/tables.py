"""The tables that ship in data/, and those that are built from them on first use and kept in the cache."""

import json
import lzma
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from curate.cache import cached_json
from curate.core.cache_keys import cache_key
from curate.countries import data


@cache
def shipped(name: str) -> dict[str, Any]:
    """A table by country code, as scripts/build_country_data.py wrote it."""
    return json.loads(lzma.decompress(Path(data.__file__).with_name(f"{name}.json.xz").read_bytes()))


def kept(name: str, build: Callable[[], Any]) -> Any:
    """What `build` returns, as it reads back from JSON."""
    return cached_json(f"countries-{name}-{cache_key(build)}", build)

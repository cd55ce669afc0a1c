"""ONNX graphs are cached, since importing onnx takes longer than reading."""

from collections.abc import Callable

from curate.cache import Arrays, recall, remember
from curate.core.cache_keys import cache_key


def kept(maker: object, name: str, make: Callable[[], Arrays]) -> Arrays:
    """`maker` goes into the cache key."""
    what, key = cache_key(maker), (name, "")
    if (arrays := next(recall(what, [key]))) is None:
        arrays = make()
        remember(what, {key: arrays})
    return arrays

"""What a reader or stage is, for cache keys: equal only where it is sure to read alike."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

METHODS = ("read", "detect", "segment", "recognize", "order")


class _Unknown(Exception):
    pass


def identity_of(part: object) -> str | None:
    """A digest of its settings and weights, or None if some of it is the user's code, which may have changed.

    Our own parts are dataclasses, whose `edition`, if they have one, names what else shapes their output.
    A user's class can vouch for itself with an `identity` string. One that is only inherited does not count.
    """
    try:
        return hashlib.sha256(json.dumps(_guarded(part), default=_described, sort_keys=True).encode()).hexdigest()[:32]
    except (_Unknown, TypeError):
        return None


def _described(part: Any) -> Any:
    if isinstance(part, np.ndarray | np.generic):
        return [str(part.dtype), part.shape, hashlib.sha256(part.tobytes()).hexdigest()]
    if isinstance(part, Mapping):
        return list(part.items())
    if _name(part).startswith("harness.") and dataclasses.is_dataclass(part):
        fields = [_guarded(getattr(part, field.name)) for field in dataclasses.fields(part) if field.compare]
        return [_name(part), getattr(part, "edition", ""), *fields]
    return _vouched_for(part)


def _guarded(part: Any) -> Any:
    """JSON would write a user's named tuple or dictionary as its values alone, and overlook its code."""
    is_plugged_in = any(hasattr(part, method) for method in METHODS) and not _name(part).startswith("harness.")
    return _vouched_for(part) if is_plugged_in else part


def _vouched_for(part: Any) -> list[str]:
    if "identity" in {**vars(type(part)), **getattr(part, "__dict__", {})} and isinstance(part.identity, str):
        return [_name(part), part.identity]
    raise _Unknown


def _name(part: object) -> str:
    return f"{type(part).__module__}.{type(part).__qualname__}"

"""What a reader or stage is, for cache keys: equal only where it is sure to read alike."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np


class _Unknown(Exception):
    pass


def identity_of(part: object) -> str | None:
    """A digest of its settings and weights, or None if some of it is the user's code, which may have changed.

    Our own parts are dataclasses, whose `edition`, if they have one, names what else shapes their output.
    A user's class can vouch for itself with an `identity`. One that is only inherited does not count.
    """
    try:
        return hashlib.sha256(json.dumps(part, default=_described, sort_keys=True).encode()).hexdigest()[:32]
    except (_Unknown, TypeError):
        return None


def _described(part: Any) -> Any:
    if isinstance(part, np.ndarray | np.generic):
        return [str(part.dtype), part.shape, hashlib.sha256(part.tobytes()).hexdigest()]
    if isinstance(part, Mapping):
        return list(part.items())
    kind = type(part)
    name = f"{kind.__module__}.{kind.__qualname__}"
    if name.startswith("harness.") and dataclasses.is_dataclass(part):
        fields = [getattr(part, field.name) for field in dataclasses.fields(part) if field.compare]
        return [name, getattr(part, "edition", ""), *fields]
    if "identity" in {**vars(kind), **getattr(part, "__dict__", {})}:
        return [name, str(part.identity)]
    raise _Unknown

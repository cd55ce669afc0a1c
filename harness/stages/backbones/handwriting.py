"""The handwriting network that ships with curate, as a backbone. `scripts/pretraining` fits it."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file

from curate.cache import unpack_json
from curate.imaging.networks import run, session
from harness.learning.backpropagation import Weights
from harness.stages.backbones.graph_cache import kept
from harness.stages.backbones.line_normalization import Strip
from harness.stages.backbones.protocol import Features

FILE = Path(__file__).with_name("handwriting.safetensors")
HEAD = "head "


@dataclass(frozen=True)
class Handwriting:
    """With no arguments, as it ships."""

    checksum: int = 0
    tuned: Weights | None = field(default=None, compare=False, repr=False)
    """Its weights, if it has been fine-tuned."""

    version = 6
    width = 1152

    @classmethod
    def with_weights(cls, weights: Weights) -> Self:
        halved = {name: weights[name].astype(np.float16) for name in cls().weights}
        if any(
            own.shape != halved[name].shape or not np.isfinite(halved[name]).all()
            for name, own in cls().weights.items()
        ):
            raise ValueError("the network's layers are malformed")
        return cls(1 + zlib.crc32(b"".join(own.tobytes() for own in halved.values())), halved)

    @property
    def edition(self) -> int:
        return _edition()

    @property
    def weights(self) -> Weights:
        others = (HEAD, "alphabet")
        return self.tuned or {name: own for name, own in sorted(_arrays().items()) if not name.startswith(others)}

    @property
    def characters(self) -> Collection[str]:
        return _alphabet()

    @property
    def head(self) -> tuple[str, Weights]:
        own = {name: array for name, array in _arrays().items() if name.startswith(HEAD)}
        return _alphabet(), {name.removeprefix(HEAD): array.astype(np.float32) for name, array in own.items()}

    def features(self, strip: Strip) -> Features:
        return Features(run(_session(self), strip.pixels)[0][0].astype(np.float16), strip.extent)

    def logits(self, values: np.ndarray, alphabet: str) -> None:
        return None


HANDWRITING = Handwriting()


@lru_cache(4)
def _session(backbone: Handwriting) -> Any:
    def prepared() -> Weights:
        from harness.stages.backbones.onnx_layers import graph_of

        return {"graph": graph_of(backbone.weights)}

    # What was learnt from a user's images stays out of the shared cache.
    return session((prepared() if backbone.tuned else kept(backbone, FILE.stem, prepared))["graph"])


@cache
def _arrays() -> Weights:
    return load_file(FILE)


@cache
def _alphabet() -> str:
    return str(unpack_json(_arrays()["alphabet"]))


@cache
def _edition() -> int:
    return zlib.crc32(FILE.read_bytes())

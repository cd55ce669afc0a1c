"""A model as one file: arrays in safetensors, with a JSON description. Loading one runs no code from it."""

import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from curate.cache import pack_json, unpack_json
from curate.core.errors import CurateError
from curate.core.files import as_private_as, written_aside
from harness.models.model import KINDS, Model
from harness.stages.neural import NeuralRecognizer, pipeline_for

FORMAT = 1
DESCRIPTION, CHECKSUM = "curate.json", "curate.crc32"
MAX_BYTES = 900_000_000
# The only classes that a file can name.
PARTS = {
    "neural": ("harness.stages.neural", "NeuralRecognizer"),
    "classic": ("harness.stages.classic", "ClassicPipeline"),
    "classifier": ("harness.stages.classifier", "ImageClassifier"),
    "mail": ("harness.mail", "MailModel"),
}


def to_bytes(model: Model) -> bytes:
    recognizer = model.pipeline.recognizer
    parts: dict[str, Any] = {"classifier": model.classifier, "mail": model.mail}
    if isinstance(recognizer, NeuralRecognizer) and model.pipeline == pipeline_for(model.kind, recognizer):
        parts["neural"] = recognizer
    else:
        parts["classic"] = model.pipeline
    if model.engine or not hasattr(parts.get("classic", recognizer), "state"):
        raise CurateError(
            "A model with a plugged-in stage cannot be saved. Save it without, and plug the stage in later."
        )
    states = {name: part.state() for name, part in parts.items() if part is not None}
    description = {
        "format": FORMAT,
        "kind": model.kind,
        "reads_text": model.reads_text,
        "error_rate": model.error_rate,
        "details": model.details,
        "trained_on": model.trained_on,
        "parts": {name: meta for name, (_, meta) in states.items()},
    }
    arrays = {
        f"{part}/{name}": np.asarray(array, order="C")
        for part, (own, _) in states.items()
        for name, array in own.items()
    }
    arrays[DESCRIPTION] = pack_json(description)
    return save(arrays | {CHECKSUM: _checksum(arrays)})


def from_bytes(data: bytes, name: str, origin: Path | None = None) -> Model:
    """`name` is for messages."""
    try:
        arrays = load(data)
        if CHECKSUM in arrays and not np.array_equal(arrays.pop(CHECKSUM), _checksum(arrays)):
            raise ValueError("its checksum does not match")
        description = unpack_json(arrays.pop(DESCRIPTION))
        if description["format"] > FORMAT:
            raise CurateError(f"{name} was made by a newer curate. Upgrade curate to use it.")
        if description["kind"] not in KINDS or any(np.isnan(array).any() for array in arrays.values()):
            raise ValueError("values out of range")
        parts = {part: _part(part, arrays, meta) for part, meta in description["parts"].items()}
        return Model(
            description["kind"],
            parts.get("classic") or pipeline_for(description["kind"], parts["neural"]),
            parts.get("classifier"),
            parts.get("mail"),
            reads_text=bool(description["reads_text"]),
            details=dict(description["details"]),
            trained_on={kind: list(map(str, values)) for kind, values in description["trained_on"].items()},
            origin=origin,
        ).with_error_rate(description.get("error_rate"))
    except (SafetensorError, LookupError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise CurateError(f"{name} is not a curate model, or is damaged ({error}).") from error


def save_model(model: Model, path: str | Path) -> None:
    """Write the model as one file of arrays and JSON, for `open_model`."""
    data = to_bytes(model)
    with as_private_as(model.origin or Path(path)), written_aside(path) as draft:
        draft.write_bytes(data)


def open_model(path: str | Path) -> Model:
    """The model in a file. It needs no store."""
    path = Path(path)
    if not path.is_file():
        raise CurateError(f"There is no model file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise CurateError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a model.")
    return from_bytes(path.read_bytes(), str(path), path.absolute())


def _checksum(arrays: dict[str, np.ndarray]) -> np.ndarray:
    """safetensors checks only its header, and damaged weights would read wrongly without a word."""
    return np.array([zlib.crc32(arrays[name].tobytes()) for name in sorted(arrays)], np.uint32)


def _part(part: str, arrays: dict[str, np.ndarray], meta: dict[str, Any]) -> Any:
    module, name = PARTS[part]
    own = {key.removeprefix(f"{part}/"): array for key, array in arrays.items() if key.startswith(f"{part}/")}
    return getattr(import_module(module), name).from_state(own, meta)

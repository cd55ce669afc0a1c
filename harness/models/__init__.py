"""Training models, keeping them, and reading with them. Names load on first use: reading needs no database."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.models.files import open_model, save_model
from harness.models.model import AnyKind, Model, pretrained_model
from harness.models.plugins import find_model, plug_in
from harness.models.reading import FileReading, read_files, read_pictures

if TYPE_CHECKING:
    from harness.models.catalog import add_model, delete_model, list_models, load_model
    from harness.models.training import kind_of, train

__all__ = [
    "AnyKind",
    "FileReading",
    "Model",
    "add_model",
    "delete_model",
    "find_model",
    "kind_of",
    "list_models",
    "load_model",
    "open_model",
    "plug_in",
    "pretrained_model",
    "read_files",
    "read_pictures",
    "save_model",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{'training' if name in ('train', 'kind_of') else 'catalog'}"), name)

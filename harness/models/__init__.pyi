from .catalog import add_model, delete_model, list_models, load_model
from .files import open_model, save_model
from .model import Model, pretrained_model
from .plugins import find_model, plug_in
from .reading import read_files, read_pictures
from .training import kind_of, train

__all__ = [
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

from .checks import audit
from .cleaning import clean
from .evaluation import Gate, Pack, compare, evaluate, failures, list_runs, report, write_pack
from .models import Model, find_model, list_models, load_model, open_model, read_files, save_model, train

__all__ = [
    "Gate",
    "Model",
    "Pack",
    "audit",
    "clean",
    "compare",
    "evaluate",
    "failures",
    "find_model",
    "list_models",
    "list_runs",
    "load_model",
    "open_model",
    "read_files",
    "report",
    "save_model",
    "train",
    "write_pack",
]

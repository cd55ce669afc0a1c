from .checks import audit
from .cleaning import clean
from .evaluation import Gate, Pack, compare, delete_run, evaluate, failures, list_runs, report, write_pack
from .evaluation.leakage import measure_leakage
from .mail.routing.ablation import ablate
from .mail.routing.stored import write_vectors
from .models import Model, delete_model, find_model, list_models, load_model, open_model, read_files, save_model, train
from .models.explanation import explain_item
from .synth import make_mail
from .synth.folder import write_mail

__all__ = [
    "Gate",
    "Model",
    "Pack",
    "ablate",
    "audit",
    "clean",
    "compare",
    "delete_model",
    "delete_run",
    "evaluate",
    "explain_item",
    "failures",
    "find_model",
    "list_models",
    "list_runs",
    "load_model",
    "make_mail",
    "measure_leakage",
    "open_model",
    "read_files",
    "report",
    "save_model",
    "train",
    "write_mail",
    "write_pack",
    "write_vectors",
]

from .annotators.deciding import Consensus, consensus
from .annotators.reporting import Agreement, Annotator, agreement
from .checks import audit
from .cleaning import clean
from .datasheets import Datasheet, Publication, datasheet
from .evaluation import Gate, Pack, compare, delete_run, evaluate, failures, list_runs, report, write_pack
from .evaluation.diagnosis.scores import Scores
from .evaluation.diagnosis.side_by_side import SideBySide
from .evaluation.gate.comparison import Comparison, Comparisons
from .evaluation.leakage import Leakage, measure_leakage
from .evaluation.runs.data import RunInfo, Truth
from .mail.routing.ablation import Ablation, ablate
from .mail.routing.stored import Vectors, write_vectors
from .models import Model, delete_model, find_model, list_models, load_model, open_model, read_files, save_model, train
from .models.catalog import ModelInfo
from .models.explanation import ItemExplanation, explain_item
from .models.model import AnyKind
from .models.reading import FileReading
from .picking import Batch, pick
from .stages.protocols import Reading
from .synth import make_mail
from .synth.folder import Synthesis, write_mail
from .synth.pieces import Piece

__all__ = [
    "Ablation",
    "Agreement",
    "Annotator",
    "AnyKind",
    "Batch",
    "Comparison",
    "Comparisons",
    "Consensus",
    "Datasheet",
    "FileReading",
    "Gate",
    "ItemExplanation",
    "Leakage",
    "Model",
    "ModelInfo",
    "Pack",
    "Piece",
    "Publication",
    "Reading",
    "RunInfo",
    "Scores",
    "SideBySide",
    "Synthesis",
    "Truth",
    "Vectors",
    "ablate",
    "agreement",
    "audit",
    "clean",
    "compare",
    "consensus",
    "datasheet",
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
    "pick",
    "read_files",
    "report",
    "save_model",
    "train",
    "write_mail",
    "write_pack",
    "write_vectors",
]

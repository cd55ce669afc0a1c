"""Scoring runs, naming the stage that failed, and gating changes."""

from harness.evaluation.api import compare, failures, headlines, list_runs, report, write_pack
from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.evaluating import evaluate
from harness.evaluation.gate.comparison import Comparison
from harness.evaluation.gate.settings import Gate
from harness.evaluation.runs.catalog import delete_run, load_run
from harness.evaluation.runs.packs import Pack

__all__ = [
    "Comparison",
    "Gate",
    "Pack",
    "Scores",
    "compare",
    "delete_run",
    "evaluate",
    "failures",
    "headlines",
    "list_runs",
    "load_run",
    "report",
    "write_pack",
]

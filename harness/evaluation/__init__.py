"""Scoring runs, naming the stage that failed, and gating changes."""

from harness.evaluation.api import compare, failures, headlines, list_runs, report, write_pack
from harness.evaluation.comparison import Comparison
from harness.evaluation.evaluating import evaluate
from harness.evaluation.gate import Gate
from harness.evaluation.packs import Pack
from harness.evaluation.runs import delete_run, load_run
from harness.evaluation.scores import Scores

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

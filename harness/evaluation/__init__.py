"""Scoring runs, naming the stage that failed, and gating changes."""

from harness.evaluation.api import compare, failures, list_runs, report, write_pack
from harness.evaluation.evaluating import evaluate
from harness.evaluation.gate.settings import Gate
from harness.evaluation.runs.catalog import delete_run
from harness.evaluation.runs.packs import Pack

__all__ = ["Gate", "Pack", "compare", "delete_run", "evaluate", "failures", "list_runs", "report", "write_pack"]

"""The photo OCR method, trained from nothing: sliding windows, cuts, a character classifier and a lexicon."""

from harness.stages.classic.budget import Budget
from harness.stages.classic.pipeline import ClassicPipeline
from harness.stages.classic.recognizer import Lexicon
from harness.stages.classic.training import train_classic

__all__ = ["Budget", "ClassicPipeline", "Lexicon", "train_classic"]

"""Classifying whole images, such as digits, and doubting their labels."""

from harness.stages.classifier.features import Features
from harness.stages.classifier.learners import LEARNERS
from harness.stages.classifier.model import ImageClassifier, train_classifier

__all__ = ["LEARNERS", "Features", "ImageClassifier", "train_classifier"]

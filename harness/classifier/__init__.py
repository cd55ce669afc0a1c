"""Classifying whole images, such as digits, and doubting their labels."""

from harness.classifier.features import Features
from harness.classifier.learners import LEARNERS
from harness.classifier.model import ImageClassifier, train_classifier

__all__ = ["LEARNERS", "Features", "ImageClassifier", "train_classifier"]

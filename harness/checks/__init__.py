"""Audit checks that need a model."""

"""Fitting the handwriting network that curate ships."""

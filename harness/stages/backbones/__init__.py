"""Backbones: networks that turn a strip of one line into features, frame by frame."""

"""Distortions of an image, as recipes that give the same pixels every time."""

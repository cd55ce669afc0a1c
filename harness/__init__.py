"""The models and their measurement."""

"""Runs and the truth that they are scored against, in a store or in a pack."""

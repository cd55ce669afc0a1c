"""Cleaning a table with no store to keep: doubts go out beside the user's rows, and come back marked."""

from curate.cleaning.finishing import Finished, finish
from curate.cleaning.marking import write_doubts

__all__ = ["Finished", "finish", "write_doubts"]

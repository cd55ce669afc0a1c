"""Finding the same piece stored twice."""

from curate.duplicates.pairs import Pair, decide_pair, duplicate_pairs
from curate.duplicates.search import find_duplicates

__all__ = ["Pair", "decide_pair", "duplicate_pairs", "find_duplicates"]

"""Finding the same piece stored twice."""

from curate.rescans.pairs import Pair, decide_pair, duplicate_pairs
from curate.rescans.search import find_rescans

__all__ = ["Pair", "decide_pair", "duplicate_pairs", "find_rescans"]

"""Finding the same piece stored twice."""

from curate.duplicates.pairs import duplicate_pairs
from curate.duplicates.search import find_duplicates
from curate.store.pairs import decide_pair

__all__ = ["decide_pair", "duplicate_pairs", "find_duplicates"]

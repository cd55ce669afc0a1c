"""Splits that assign whole units, and are checked for leaks at every use."""

from curate.splits.adopting import adopt_split, import_split
from curate.splits.catalog import delete_split, get_split, list_splits, parts_of, split_names
from curate.splits.contamination import Folds, already_seen, audit_folds, footprint, require_unseen
from curate.splits.making import extend_split, make_split, nearest_split, repair_split
from curate.splits.selection import Selection, select, units
from curate.splits.summary import describe_split

__all__ = [
    "Folds",
    "Selection",
    "adopt_split",
    "already_seen",
    "audit_folds",
    "delete_split",
    "describe_split",
    "extend_split",
    "footprint",
    "get_split",
    "import_split",
    "list_splits",
    "make_split",
    "nearest_split",
    "parts_of",
    "repair_split",
    "require_unseen",
    "select",
    "split_names",
    "units",
]

"""The SQLite store: schema, transactions, items and history."""

from curate.store import schema
from curate.store.changes import ChangeSet
from curate.store.database import now
from curate.store.store import Store, Version

__all__ = ["ChangeSet", "Store", "Version", "now", "schema"]

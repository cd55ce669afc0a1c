"""The SQLite store: schema, transactions, items and history."""

from sqlalchemy import Connection

from curate.store.changes import ChangeSet
from curate.store.database import now
from curate.store.store import Store, Version

__all__ = ["ChangeSet", "Connection", "Store", "Version", "now"]

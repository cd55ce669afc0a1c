"""What all of a server's requests share."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from flask import current_app

from curate.audit.queue import Assignments
from curate.store import Store

if TYPE_CHECKING:
    from curate.style.likeness import Likeness
    from harness.models.suggesting import Guesser

T = TypeVar("T")


class AppState:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.assignments = Assignments(store)
        self.assignments.reorder()
        self.deciding = threading.Lock()
        """Writes take turns, so that a request that is sent again finds the first one done."""
        self.computing = threading.Lock()
        """Slow work takes turns, which leaves threads and a core for keystrokes."""
        self.likeness: Likeness | None = None
        """As of when someone last asked for like hands."""
        self._remembered: dict[Hashable, tuple[Hashable, Any]] = {}

    @cached_property
    def guesser(self) -> Guesser:
        from harness.models.suggesting import Guesser

        return Guesser(self.store)

    def remembered(self, key: Hashable, compute: Callable[[], T], *, outdated: bool = False) -> T:
        """The result of something slow. It is worked out again once anyone has written, unless it may be `outdated`."""
        if outdated and key in self._remembered:
            return self._remembered[key][1]
        with self.computing:
            state = self.store.version(), self.store.path.stat().st_mtime_ns
            if key not in self._remembered or self._remembered[key][0] != state:
                self._remembered[key] = state, compute()
            return self._remembered[key][1]


def app_state() -> AppState:
    return current_app.extensions["state"]


def store_key(store: Store) -> str:
    """The same each time that this file is served, and not for a copy. The browser keeps unsaved work under it."""
    name = f"{store.setting('identity')} {store.path.resolve()}"
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]

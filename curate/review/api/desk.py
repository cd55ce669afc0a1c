"""What all of a server's requests share."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from flask import current_app

from curate.audit.queue import Dealer
from curate.store import Store

if TYPE_CHECKING:
    from harness.models.suggesting import Guesser

T = TypeVar("T")


class Desk:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.dealer = Dealer(store)
        self.deciding = threading.Lock()
        """Makes checking a finding and deciding it one step, as far as this server's reviewers go."""
        self.computing = threading.Lock()
        """Slow work takes turns, which leaves threads and a core for keystrokes."""
        self._remembered: tuple[Hashable, dict[Hashable, Any]] = None, {}

    @cached_property
    def guesser(self) -> Guesser:
        from harness.models.suggesting import Guesser

        return Guesser(self.store)

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of something slow, kept until anyone writes to the store."""
        with self.computing:
            state = self.store.version(), self.store.path.stat().st_mtime_ns
            if state != self._remembered[0]:
                self._remembered = state, {}
            results = self._remembered[1]
            if key not in results:
                results[key] = compute()
            return results[key]


def desk() -> Desk:
    return current_app.extensions["desk"]

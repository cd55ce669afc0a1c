"""Assigning open findings to reviewers so that no two hold the same item."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from curate.audit.feedback import recalibrate
from curate.core.errors import CurateError
from curate.store import Store
from curate.store.decisions import standings
from curate.store.findings import Finding
from curate.store.queue import Queue, Scope, chain_members, likeliest, still_open

Task = list[Finding]
"""What is decided at once: one finding, or all of a chain's, each followed by the one whose label it shows."""

LEASE_SECONDS = 300
# Where reordering takes longer than the first, in seconds, it gets no more than the second's share of the time.
QUICK, BUSY_SHARE = 0.25, 0.1


@dataclass(frozen=True)
class Assignment:
    tasks: list[Task]
    lost: list[int]
    """Findings that the reviewer held, and that have since been decided or assigned to someone else."""
    skipped: list[int]
    """Those of the skipped findings that are still open and in the scope."""
    others: list[str]
    """Who else holds findings."""


class Assignments:
    """Remembers who holds which items. An assignment lapses unless it is renewed within `LEASE_SECONDS`."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.monotonic) -> None:
        self.store, self._clock = store, clock
        self._assigned: dict[tuple[str, Queue], tuple[float, set[str]]] = {}
        self._lock = threading.Lock()
        self._resting_until = -float("inf")

    def reorder(self) -> None:
        """Let the decisions so far recalibrate the open findings. If the store is busy, the next decision will."""
        if (start := self._clock()) >= self._resting_until:
            with suppress(CurateError):
                recalibrate(self.store)
            if (spent := self._clock() - start) > QUICK:
                self._resting_until = start + spent / BUSY_SHARE

    def assign(
        self,
        who: str,
        scope: Scope,
        count: int,
        *,
        holding: Collection[int] = (),
        skipped: Collection[int] = (),
        first: int | None = None,
    ) -> Assignment:
        """Up to `count` more tasks, likeliest first, and no two about one item.

        `holding` are the findings that the reviewer still has; all others of theirs are let go. The finding `first`
        leads if it is free, which is how a reviewer returns to their place.
        """
        with self._lock, self.store.read() as connection:
            now = self._clock()
            self._assigned = {key: lease for key, lease in self._assigned.items() if lease[0] > now and lease[1]}
            others = [(name, theirs) for (name, _), (_, theirs) in self._assigned.items() if name != who]
            taken = {item for _, theirs in others for item in theirs}
            held = [row.finding for row in standings(connection, holding)]
            free = {finding.number for finding in held if finding.state == "open" and finding.id not in taken}
            mine = {finding.id for finding in held} - taken
            tasks: list[Task] = []
            passed: set[str] = set()
            leading = still_open(connection, scope, [first]) if first else []
            while len(tasks) < count:
                if not (batch := leading or likeliest(connection, scope, count, skipped, taken | mine | passed)):
                    break
                leading = []
                for finding in batch:
                    task = _in_order(chain_members(connection, finding.chain)) if scope.queue == "chains" else [finding]
                    own = {member.id for member in task}
                    if len(tasks) < count and not own & (taken | mine):
                        tasks.append(task)
                        mine |= own
                    passed |= own
            self._assigned[who, scope.queue] = now + LEASE_SECONDS, mine
            left = [finding.number for finding in still_open(connection, scope, skipped)] if skipped else []
        lost = [number for number in holding if number not in free]
        return Assignment(tasks, lost, left, sorted({name for name, _ in others}))


def _in_order(left: list[Finding]) -> Task:
    named, by_item = {finding.related for finding in left}, {finding.id: finding for finding in left}
    ordered: dict[int, Finding] = {}
    for start in sorted(left, key=lambda finding: finding.id in named):
        link: Finding | None = start
        while link and link.number not in ordered:
            ordered[link.number] = link
            link = by_item.get(link.related)
    return list(ordered.values())

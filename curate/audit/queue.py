"""Assigning open findings to reviewers so that no two hold the same item, and how far they have come."""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, and_, func, select

from curate.store import Store
from curate.store.cells import listed
from curate.store.findings import Finding, finding_query
from curate.store.schema import changes, findings, items
from curate.store.store import chosen

Queue = Literal["findings", "pairs", "chains"]
Card = list[Finding]
"""What is decided at once: one finding, or all of a chain's, each followed by the one whose label it shows."""

FAINT = "faint"
"""Stands for a kind: the `wrong` findings that were too unlikely to list."""
LEASE_SECONDS = 300
RECENT = 50


@dataclass(frozen=True)
class Scope:
    deck: Queue = "findings"
    kind: str = ""
    where: str = ""


@dataclass(frozen=True)
class Assignment:
    cards: list[Card]
    lost: list[int]
    """Findings that the reviewer held, and that have since been decided or assigned to someone else."""
    others: list[str]
    """Who else holds findings."""


@dataclass(frozen=True)
class Progress:
    open: int
    decided: int
    """By people. Suggestions that were accepted in bulk say nothing of how many findings are real."""
    expected: float
    """How many of the open ones are probably real: the sum of their scores."""
    recent: list[bool]
    """Whether each of the latest decided findings was real, oldest first."""


@dataclass(frozen=True)
class Waiting:
    """Open findings on items that are not excluded."""

    kinds: dict[str, int]
    notes: dict[str, int]
    """Unlisted ones, by kind."""
    pairs: int
    chains: int


class Assignments:
    """Remembers who holds which items. An assignment lapses unless it is renewed within `LEASE_SECONDS`."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.monotonic) -> None:
        self.store, self._clock = store, clock
        self._assigned: dict[tuple[str, Queue], tuple[float, set[str]]] = {}
        self._lock = threading.Lock()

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
        """Up to `count` more cards, likeliest first, and no two about one item.

        `holding` are the findings that the reviewer still has; all others of theirs are let go. The finding `first`
        leads if it is free, which is how a reviewer returns to their place.
        """
        with self._lock, self.store.read() as connection:
            now = self._clock()
            self._assigned = {key: lease for key, lease in self._assigned.items() if lease[0] > now and lease[1]}
            others = [(name, theirs) for (name, _), (_, theirs) in self._assigned.items() if name != who]
            taken = {item for _, theirs in others for item in theirs}
            held = _found(connection, finding_query().where(_among(findings.c.id, holding)))
            free = {finding.number for finding in held if finding.state == "open" and finding.id not in taken}
            mine = {finding.id for finding in held} - taken
            wanted = finding_query().where(_is_open(connection, scope))
            cards: list[Card] = []
            passed: set[str] = set()
            leading = _found(connection, wanted.where(findings.c.id == first)) if first else []
            while len(cards) < count:
                likeliest = wanted.where(~_among(findings.c.id, skipped), ~_among(items.c.id, taken | mine | passed))
                likeliest = likeliest.order_by(findings.c.score.desc(), findings.c.id).limit(count)
                if not (batch := leading or _found(connection, likeliest)):
                    break
                leading = []
                for finding in batch:
                    card = _chain(connection, finding.chain) if scope.deck == "chains" else [finding]
                    own = {member.id for member in card}
                    if len(cards) < count and not own & (taken | mine):
                        cards.append(card)
                        mine |= own
                    passed |= own
            self._assigned[who, scope.deck] = now + LEASE_SECONDS, mine
        return Assignment(
            cards, [number for number in holding if number not in free], sorted({name for name, _ in others})
        )


def progress(store: Store, scope: Scope) -> Progress:
    """Chains are counted whole, except in `recent`."""
    cards = func.count(findings.c.chain.distinct()) if scope.deck == "chains" else func.count()
    with store.read() as connection:
        waiting = select(cards, func.total(findings.c.score)).join_from(findings, items)
        left, expected = connection.execute(waiting.where(_is_open(connection, scope))).one()
        decided = (
            select(findings.c.state == "mended")
            .join_from(findings, items)
            .outerjoin(changes, changes.c.id == findings.c.change)
            .where(findings.c.state.in_(["mended", "dismissed"]), _in_scope(connection, scope, excluded=True))
            .where(func.coalesce(changes.c.source, "person") == "person")
        )
        latest = decided.order_by(findings.c.decided_at.desc(), findings.c.change.desc()).limit(RECENT)
        done = connection.scalar(decided.with_only_columns(cards)) or 0
        return Progress(left, done, expected, list(connection.scalars(latest))[::-1])


def waiting(store: Store) -> Waiting:
    with store.read() as connection:
        query = select(func.count()).join_from(findings, items).where(findings.c.state == "open", _passes(connection))
        by_kind = query.add_columns(findings.c.kind, findings.c.listed).group_by(findings.c.kind, findings.c.listed)
        rows = connection.execute(by_kind.order_by(func.count().desc())).all()
        chained = query.with_only_columns(func.count(findings.c.chain.distinct()))
        chains = connection.scalar(chained.where(findings.c.chain > "", findings.c.listed)) or 0
    kinds = {kind: count for count, kind, shown in rows if shown}
    notes = {FAINT if kind == "wrong" else kind: count for count, kind, shown in rows if not shown}
    pairs = kinds.pop("duplicate", 0)
    return Waiting(kinds, notes, pairs, chains)


def _is_open(connection: Connection, scope: Scope) -> ColumnElement[bool]:
    return and_(findings.c.state == "open", _in_scope(connection, scope, excluded=False))


def _in_scope(connection: Connection, scope: Scope, excluded: bool) -> ColumnElement[bool]:
    kind, shown = findings.c.kind, findings.c.listed
    if scope.deck == "pairs":
        wanted = and_(kind == "duplicate", shown)
    elif scope.deck == "chains":
        wanted = and_(findings.c.chain > "", shown)
    elif scope.kind == FAINT:
        wanted = and_(kind == "wrong", ~shown)
    elif scope.kind:
        wanted = and_(kind == scope.kind, kind != "duplicate", shown | (kind != "wrong"))
    else:
        wanted = and_(kind != "duplicate", shown)
    return and_(wanted, _passes(connection, scope.where, excluded))


def _passes(connection: Connection, where: str = "", excluded: bool = False) -> Any:
    return chosen(connection, [items.c.key], where, None, excluded).whereclause


def _chain(connection: Connection, name: str) -> Card:
    members = finding_query().where(findings.c.chain == name, findings.c.state == "open", _passes(connection))
    left = _found(connection, members.order_by(items.c.key, findings.c.id))
    named, by_item = {finding.related for finding in left}, {finding.id: finding for finding in left}
    ordered: dict[int, Finding] = {}
    for start in sorted(left, key=lambda finding: finding.id in named):
        link: Finding | None = start
        while link and link.number not in ordered:
            ordered[link.number] = link
            link = by_item.get(link.related)
    return list(ordered.values())


def _found(connection: Connection, query: Any) -> list[Finding]:
    return [Finding(*row) for row in connection.execute(query).all()]


def _among(column: Any, values: Iterable[Any]) -> ColumnElement[bool]:
    return column.in_(select(listed(values).c.value))

"""Wrong writer ids: an item that is not in its writer's hand, and one hand under two names."""

import shlex
from collections.abc import Iterator

import numpy as np

from curate.audit.contract import LISTED, AuditContext, Finding, NotApplicable
from curate.splits.grouping import derive_units
from curate.splits.styles import known_writers
from curate.style.fitted import PAIR_MODEL, fitted
from curate.style.likeness import likeness, shows_hands
from curate.style.writers import misplaced_evidence, probability, shared_hand_evidence

KEPT = 0.1


def find(context: AuditContext) -> Iterator[Finding]:
    store = context.store
    if len(store.tally("writer")) < 2:
        raise NotApplicable("fewer than two writers are recorded")
    if not shows_hands(store):
        raise NotApplicable("handwriting style needs images of words or lines")
    units, alike = derive_units(store, ["writer"], search=False), likeness(store)
    if not alike.seen.any():
        raise NotApplicable("too few images have writing in them")
    places = units.positions(alike.ids)
    writer, model = np.where(alike.seen, known_writers(units)[places], -1), fitted(PAIR_MODEL)
    if writer.max() < 0:
        return
    names = {own: units.columns["writer"][place] for own, place in zip(writer.tolist(), places.tolist(), strict=True)}

    def likest(item: int, other: int) -> str:
        """The item by another writer that is most like this one."""
        own = np.flatnonzero(writer == other)
        return alike.ids[own[(alike.vectors[own].astype(np.float32) @ alike.vectors[item]).argmax()]]

    one_hand = set()
    small, large, rows = shared_hand_evidence(alike.graph, writer)
    for first, second, score in zip(
        small.tolist(), large.tolist(), probability(rows, model["shared_hand"]).tolist(), strict=True
    ):
        if score >= KEPT:
            own = np.flatnonzero(writer == first)
            item = own[(alike.graph[own] @ (writer == second)).argmax()]
            command = shlex.join(["curate", "rename", "writer", names[first], names[second]])
            reason = (
                f"writers {names[first]} and {names[second]} have very similar handwriting. If they are one person, "
                f"run: {command}"
            )
            evidence = {"candidates": [names[second]]}
            yield Finding(
                alike.ids[item],
                "same_writer",
                score,
                reason,
                "writer",
                names[first],
                related=likest(item, second),
                evidence=evidence,
                listed=score >= LISTED,
            )
        if score >= LISTED:
            one_hand |= {(first, second), (second, first)}

    items, others, rows = misplaced_evidence(alike.graph, writer)
    for item, other, score in zip(
        items.tolist(), others.tolist(), probability(rows, model["misplaced"]).tolist(), strict=True
    ):
        if score >= KEPT and (writer[item], other) not in one_hand:
            given = names[writer[item]]
            reason = f"the handwriting is like that of writer {names[other]}, and unlike the other items of {given}"
            yield Finding(
                alike.ids[item],
                "wrong_writer",
                score,
                reason,
                "writer",
                given,
                names[other],
                related=likest(item, other),
                listed=score >= LISTED,
            )

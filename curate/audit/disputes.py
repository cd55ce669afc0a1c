"""The finding for a value whose answers disagree."""

from collections.abc import Sequence

from curate.core.bidi import isolated
from curate.store.answers import CellName
from curate.store.disputes import DISPUTED
from curate.store.findings import Finding

CANDIDATES = 4
QUOTED = 30
"""Longer answers are not put into the reason. The page and `show` have them whole."""


def dispute(
    cell: CellName,
    stored: str,
    others: Sequence[str],
    score: float,
    answers: Sequence[tuple[str, str]],
    reading: str | None = None,
) -> Finding:
    """`others` are the other candidates, the likeliest first. `answers` are pairs of a name and a value."""
    item, region, field = cell
    by_value: dict[str, dict[str, None]] = {}
    for name, value in [*answers, *([("the model", reading)] if reading is not None else [])]:
        by_value.setdefault(value, {})[name] = None
    sides = {value: " and ".join(names) for value, names in by_value.items()}
    if max(map(len, sides)) <= QUOTED:
        reason = "; ".join(f"“{isolated(value)}” by {names}" for value, names in sides.items())
    else:
        reason = f"the answers differ: {' against '.join(sides.values())}"
    evidence = {"candidates": list(others[:CANDIDATES])} | ({} if reading is None else {"reading": reading})
    return Finding(item, DISPUTED, score, reason, field, stored, others[0] if others else "", region, evidence=evidence)

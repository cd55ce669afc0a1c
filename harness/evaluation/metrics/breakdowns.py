"""Scores taken apart: by class, by group, by confidence, and by what the model saw in training."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.evaluation.metrics.rates import Metric
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.metrics.statistics import Tally
from harness.evaluation.runs.data import Column, Training

MAX_WORST = 8
MAX_CURVE_POINTS = 120
FEW_SAMPLES = 5
# A group is ranked as if it had this many more average items, so that one miss in one does not head the list.
PRIOR_ITEMS = 5
# Items of so many lines have a rate that is worth ranking.
PAGE_LINES = 4
TOP_K = (1, 2, 3, 5)


@dataclass(frozen=True)
class Share:
    """A rate on some of the items."""

    name: str
    count: int
    rate: float | None


@dataclass(frozen=True)
class Confusion:
    true: str
    predicted: str
    count: int


@dataclass(frozen=True)
class Rejection:
    """What setting aside the least confident items buys."""

    field: str
    curve: list[tuple[float, float]]
    """Pairs of the share rejected and the error rate among the rest."""
    accepted_at_1_percent: float
    rejected: float
    """The share that the run itself rejected."""
    error_when_accepted: float | None


@dataclass(frozen=True)
class Routing:
    """Country accuracy of each part of the mail classifier."""

    naive_bayes: float | None
    name_reader: float | None
    combination: float | None
    top_k: dict[int, float]


def codes(column: Column) -> tuple[list[str | None], np.ndarray]:
    """A column's distinct values, and each row's place among them."""
    places: dict[str | None, int] = {}
    rows = np.array([places.setdefault(value, len(places)) for value in column], dtype=int)
    return list(places), rows


def shares(tally: Tally, column: Column) -> list[Share]:
    names, rows = codes(column)
    part, whole, count = (np.bincount(rows, side) for side in (tally.part, tally.whole, tally.whole > 0))
    return [
        Share(name, int(count[at]), float(part[at] / whole[at]))
        for at, name in enumerate(names)
        if name is not None and whole[at]
    ]


def worst(scoring: Scoring, metric: Metric) -> dict[str, list[Share]]:
    """For each kind of group and class, the values that do worse than the rest."""
    tally = scoring.tally(metric.name)
    overall = metric.loss(tally.rate or 0)
    found = {}
    columns = {name: scoring.truth.memberships(name) for name in (*scoring.truth.groups, "country", "label")}
    if tally.whole.sum() > PAGE_LINES * metric.line * np.count_nonzero(tally.whole):
        columns["page"] = np.arange(len(scoring.truth.ids)), scoring.truth.ids
    for name, (rows, column) in columns.items():
        excess = {
            share: (metric.loss(share.rate or 0) - overall) * share.count / (share.count + PRIOR_ITEMS)
            for share in shares(tally[rows], column)
        }
        ranked = sorted((share for share in excess if excess[share] > 1e-12), key=lambda share: -excess[share])
        if ranked:
            found[name] = sorted(ranked[:MAX_WORST], key=lambda share: -metric.loss(share.rate or 0))
    return found


def confusions(pairs: Mapping[tuple[str, str], int]) -> list[Confusion]:
    return [Confusion(*pair, count) for pair, count in sorted(pairs.items(), key=lambda pair: (-pair[1], pair[0]))]


def class_confusions(scoring: Scoring, field: str) -> list[Confusion]:
    pairs = zip(*scoring.values(field), strict=True)
    return confusions(Counter((true, given or "") for true, given in pairs if true is not None and true != given))


def rejection(scoring: Scoring, field: str) -> Rejection | None:
    """Items of equal confidence are rejected together. One with no confidence goes first."""
    tally = scoring.right(field)
    rows = np.flatnonzero(tally.whole)
    readings = [scoring.by_row[row] for row in rows]
    confidence = np.array([-np.inf if reading.confidence is None else reading.confidence for reading in readings])
    rejected = np.array([reading.rejected for reading in readings], dtype=bool)
    if not (np.isfinite(confidence).any() and tally.part.any()):
        return None
    wrong = 1 - tally.part[rows]
    _, levels = np.unique(-confidence, return_inverse=True)
    accepted = np.cumsum(np.bincount(levels))
    error = np.cumsum(np.bincount(levels, wrong)) / accepted
    # Most points go where few are rejected, which is where anyone would work.
    shown = np.unique(np.rint(np.linspace(0, 1, MAX_CURVE_POINTS) ** 2 * (len(accepted) - 1)).astype(int))
    curve = [(float(1 - accepted[-1 - at] / len(rows)), float(error[-1 - at])) for at in shown]
    best = accepted[error <= 0.01].max(initial=0) / len(rows)
    kept = wrong[~rejected]
    return Rejection(field, curve, float(best), float(rejected.mean()), float(kept.mean()) if len(kept) else None)


def routing(scoring: Scoring) -> Routing | None:
    answered, right, ranks = Counter[str](), Counter[str](), Counter[int]()
    for true, reading in zip(scoring.truth.column("country"), scoring.by_row, strict=True):
        if true is not None and (stage := reading.stages.get("mail")):
            answered.update(["mail", *(part for part in ("bayes", "reader") if stage.get(part))])
            right.update(part for part in ("bayes", "reader") if stage.get(part) == true)
            ranks.update(rank for rank, pair in enumerate(stage.get("top", ())) if pair[0] == true)
    if not answered:
        return None
    tally = scoring.right("country")
    total = int(tally.whole.sum())
    bayes, reader = (right[part] / total if answered[part] else None for part in ("bayes", "reader"))
    return Routing(bayes, reader, tally.rate, {k: sum(ranks[rank] for rank in range(k)) / total for k in TOP_K})


def by_training_pieces(scoring: Scoring, training: Training) -> list[Share]:
    """Country accuracy by how many pieces of the country there were to learn from."""
    bands = ["none", f"1 to {FEW_SAMPLES - 1}", f"{FEW_SAMPLES} or more"]
    counts = [None if code is None else training.countries.get(code, 0) for code in scoring.truth.column("country")]
    column = [None if count is None else bands[(count > 0) + (count >= FEW_SAMPLES)] for count in counts]
    return sorted(shares(scoring.right("country"), column), key=lambda share: bands.index(share.name))


def few_samples(scoring: Scoring, training: Training) -> list[Share]:
    found = shares(scoring.right("country"), scoring.truth.column("country"))
    rare = [share for share in found if training.countries.get(share.name, 0) < FEW_SAMPLES]
    return sorted(rare, key=lambda share: (share.rate, -share.count, share.name))


def seen_in_training(scoring: Scoring, training: Training) -> dict[str, list[Share]]:
    """Character error rate of the texts, and the share right of the words, that training did and did not have."""
    references, names = scoring.texts[0], ("unseen", "seen")
    vocabulary = {word for text in training.texts for word in text.split()}
    words = Counter(word in vocabulary for text in references for word in text.split())
    failed = Counter(f.true in vocabulary for found in scoring.failures.values() for f in found if f.word is not None)
    texts: Sequence[Share] = shares(scoring.tally("cer"), [names[text in training.texts] for text in references])
    return {
        "texts": sorted(texts, key=lambda share: share.name),
        "words": [
            Share(names[seen], words[seen], 1 - failed[seen] / words[seen]) for seen in (True, False) if words[seen]
        ],
    }

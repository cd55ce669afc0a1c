"""The leakage gap: the same model, trained once on a split by writer and once on a random one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from curate import splits
from curate.core.errors import CurateError
from curate.core.temporary import temporary_folder
from curate.splits.catalog import TEST
from curate.splits.grouping import chosen_groups
from curate.splits.selection import only_split
from curate.store import Store
from curate.store.migrate import copy_database
from harness.evaluation import evaluate
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.runs.stored import StoreArchive
from harness.models import train

# Holding out this much leaves about a tenth of the items held out by both.
PARTS = {"train": 70, "val": 30}


@dataclass(frozen=True)
class LeakageGap:
    metric: str
    title: str
    grouped: float | None
    random: float | None
    """Each model on its own split's held-out items: the figures that would be published."""
    grouped_on_common: float | None
    random_on_common: float | None
    """Both on the items that both splits hold out, so that easy or hard writers cannot pass for leakage."""
    leakage_gap: float | None
    """How much better the random split's model looks on those common items."""
    interval: tuple[float, float] | None
    """Its 95% interval, from resampling units."""


@dataclass(frozen=True)
class Leakage:
    by: tuple[str, ...]
    items: int
    common: int
    untouched: int
    """Test items, which take no part."""
    metrics: list[LeakageGap]


def measure_leakage(
    store: Store,
    split: str | None = None,
    *,
    by: str | Sequence[str] | None = None,
    pipeline: str = "neural",
    effort: str = "normal",
    seed: int = 0,
) -> Leakage:
    """Train twice, on a temporary copy of the store, leaving out the `test` part of the named or only split.

    Even the random split keeps duplicates together, so what it gains comes from knowing the writers.
    """
    existing = only_split(store, split)
    groups = (existing.groups(store) if existing and by is None else ()) or chosen_groups(store, by)
    if not groups:
        raise CurateError("Without writers or another group, every split is a random one. Import a writer column.")
    test = [item for item, part in splits.parts_of(store, existing.name).items() if part == TEST] if existing else []
    with temporary_folder() as folder:
        names = [f"{Path(folder).name}-{kind}" for kind in ("grouped", "random")]
        copy_database(store.path, folder / "copy.db")
        with Store(Path(folder, "copy.db")) as copy:
            _exclude(copy, set(test))
            splits.make_split(copy, names[0], by=groups, parts=PARTS, seed=seed)
            placed = splits.parts_of(copy, names[0])
            _exclude(copy, {item for (item,) in copy.rows(["id"])} - placed.keys())
            splits.make_split(copy, names[1], by="item", parts=PARTS, seed=seed)
            for name in names:
                train(copy, name, name, pipeline=pipeline, effort=effort, seed=seed)
                evaluate(copy, name, model=name, oracles=False)
            common, metrics = _compare(StoreArchive(copy), names)
    return Leakage(groups, len(placed), common, len(test), metrics)


def _exclude(store: Store, ids: set[str]) -> None:
    with store.change("not part of the comparison") as change:
        for (item,) in store.rows(["id"], ids=sorted(ids)):
            change.exclude(item, "")


def _compare(archive: StoreArchive, names: list[str]) -> tuple[int, list[LeakageGap]]:
    runs = [archive.run(name, stages=False) for name in names]
    own = [Scoring(archive.truth(run.info, run.ids), run.readings) for run in runs]
    ids = sorted(set(runs[0].ids) & set(runs[1].ids))
    truth = archive.truth(runs[0].info, ids)
    common = [Scoring(truth, run.readings, own[0].fields) for run in runs]
    rows = []
    for metric in own[0].metrics:
        if not metric.headline or metric.field == "regions":
            continue
        grouped, random = (scoring.tally(metric.name) for scoring in common)
        gain = interval = None
        if grouped.rate is not None and random.rate is not None:
            gain = metric.gain(grouped.rate, random.rate)
            interval = common[0].resampler.difference(*((random, grouped) if metric.is_error else (grouped, random)))
        published = (scoring.tally(metric.name).rate for scoring in own)
        rows.append(
            LeakageGap(
                metric.name, metric.title, next(published), next(published), grouped.rate, random.rate, gain, interval
            )
        )
    return len(ids), rows

"""The leakage gap: the same model, trained once on a split by writer and once on a random one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from curate import splits
from curate.core.errors import CurateError
from curate.core.temporary import temporary_folder
from curate.splits.catalog import LEFT_OUT, TEST, Split
from curate.splits.grouping import STYLE, derive_units, groups_and_style
from curate.splits.selection import only_split
from curate.splits.strata import default_strata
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
    by_writer: float | None = None
    """Beside a split by style, the figure of the nearest split by the known writers, on its own held-out items."""
    style_gap: float | None = None
    """How much better the style split's model looks than that one's, on the items that both hold out."""
    style_interval: tuple[float, float] | None = None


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
    """Measure how much a random split overstates accuracy. The split's `test` part is left out.

    Even the random split keeps duplicates together, so what it gains comes from knowing the writers.
    By `style`, any known writers are hidden from the split, and a third model is trained on the nearest split by them.
    """
    existing = only_split(store, split)
    groups, style = groups_and_style(store, by)
    if existing and by is None:
        groups, style = existing.groups(store) or groups, existing.style
    if not groups and not style:
        raise CurateError(
            "Without writers or another group, every split is a random one. Import writers, or use `by='style'`."
        )
    test = [item for item, part in splits.parts_of(store, existing.name).items() if part == TEST] if existing else []
    with temporary_folder() as folder:
        names = [f"{Path(folder).name}-{kind}" for kind in ("grouped", "random", "writer")]
        copy_database(store.path, folder / "copy.db")
        with Store(Path(folder, "copy.db")) as copy:
            _exclude(copy, set(test))
            if style:
                _split_by_style(copy, names[0], seed)
            else:
                splits.make_split(copy, names[0], by=groups, parts=PARTS, seed=seed)
            placed = splits.parts_of(copy, names[0])
            _exclude(copy, {item for (item,) in copy.rows(["id"])} - placed.keys())
            splits.make_split(copy, names[1], by="item", parts=PARTS, seed=seed)
            if style and "writer" in groups:
                splits.adopt_split(copy, draft := f"{names[2]}-draft", placed, by="writer")
                splits.nearest_split(copy, draft, names[2], seed=seed)
            else:
                names.pop()
            for name in names:
                train(copy, name, name, pipeline=pipeline, effort=effort, seed=seed)
                evaluate(copy, name, model=name, oracles=False)
            common, metrics = _compare(StoreArchive(copy), names[:2])
            if names[2:]:
                true = _compare(StoreArchive(copy), [names[2], names[0]])[1]
                metrics = [
                    replace(row, by_writer=own.grouped, style_gap=own.leakage_gap, style_interval=own.interval)
                    for row, own in zip(metrics, true, strict=True)
                ]
    return Leakage((STYLE,) if style else groups, len(placed), common, len(test), metrics)


def _split_by_style(store: Store, name: str, seed: int) -> None:
    """As if no writer were known."""
    from curate.splits.styles import styles_of, writers_hidden

    shares = {part: size / sum(PARTS.values()) for part, size in PARTS.items()}
    split, units = (
        Split(name, shares, (), stratify=default_strata(store), seed=seed, style=True),
        derive_units(store, ()),
    )
    part = writers_hidden(store, split, units, styles_of(store, units))
    parts = {item: split.parts[own] for item, own in zip(units.ids, part.tolist(), strict=True) if own != LEFT_OUT}
    splits.adopt_split(store, name, parts, by="item")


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

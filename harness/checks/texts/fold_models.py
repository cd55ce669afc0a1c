"""The readers, none of which judges a text that it learnt from, and keeping them from one audit to the next."""

import random
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curate import cache
from curate.audit.contract import AuditContext
from curate.core.cache_keys import cache_key
from curate.core.text import Normalization
from curate.splits.grouping import derive_units
from harness.checks.texts.entries import Entry
from harness.checks.texts.reading import Reader
from harness.checks.texts.rounds import PARTS, Cell, two_rounds
from harness.stages.backbones.protocol import Backbone
from harness.stages.decoding.vocabulary import language_of
from harness.stages.heads.choice import BACKBONES
from harness.stages.heads.feature_store import FeatureStore
from harness.stages.heads.head import Head
from harness.stages.protocols import InputKind

# Readers are fitted afresh once this share of the texts is new to them.
STALE_SHARE = 0.2
MOST_CHARACTERS = 150_000
# So many errors are planted in all, to learn what errors look like.
FEWEST_PLANTS, MOST_PLANTS, MOST_PLANTS_EACH = 300, 4000, 10


@dataclass(frozen=True)
class FoldModels:
    backbone: Backbone
    kind: InputKind
    conventions: Normalization
    heads: list[list[Head]]
    """For each fold, as `two_rounds` gives them."""
    texts: list[list[str]]
    """Those of each part that were not suspected."""
    plants: float
    word_list: str
    trained_on: dict[str, Cell]
    """The cell of each item that the readers learnt from. That cell's reader has not seen it."""
    digests: np.ndarray
    """Of the texts that the store held then."""

    def reader(self, cell: Cell) -> Reader:
        heads = self.heads[cell.fold]
        texts = tuple(text for part, own in enumerate(self.texts) if part != cell.part for text in own)
        own = (*heads[:1], *heads[1 + cell.part :][:1])
        return Reader(self.backbone, own, texts, self.conventions, self.plants, self.word_list)

    @cached_property
    def arrays(self) -> cache.Arrays:
        meta = {name: getattr(self, name) for name in ("kind", "texts", "plants", "word_list", "trained_on")}
        meta |= {"backbone": self.backbone.version, "heads": [[head.alphabet for head in own] for own in self.heads]}
        heads = {
            f"{fold}.{number}/{name}": array
            for fold, own in enumerate(self.heads)
            for number, head in enumerate(own)
            for name, array in head.arrays().items()
        }
        return heads | {"meta": cache.pack_json(meta), "digests": self.digests}

    @classmethod
    def from_arrays(cls, arrays: cache.Arrays, conventions: Normalization) -> "FoldModels":
        meta = cache.unpack_json(arrays["meta"])
        backbone = BACKBONES[meta["backbone"]]

        def head(alphabet: str, prefix: str) -> Head:
            own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            return Head.from_arrays(backbone, alphabet, own)

        heads = [[head(one, f"{fold}.{at}/") for at, one in enumerate(own)] for fold, own in enumerate(meta["heads"])]
        cells = {item: Cell(*own) for item, own in meta["trained_on"].items()}
        meta |= {"backbone": backbone, "heads": heads, "trained_on": cells}
        return cls(**meta, conventions=conventions, digests=arrays["digests"])


def fold_models_for(
    context: AuditContext, entries: Sequence[Entry], conventions: Normalization
) -> tuple[FoldModels, dict[str, Cell], str]:
    """The readers, the cell of the one that may judge each item, and a name for the cache that changes with them."""
    store, folds = context.store, context.folds
    what = cache_key(fold_models_for, context.seed, conventions.to_json(), *BACKBONES.values())
    key = (cache.MANY, store.setting("identity"))
    digests = np.array([zlib.crc32(repr((e.item, e.region, e.text)).encode()) for e in entries if e.text], np.uint32)
    copies = _units(context, ())
    if kept := next(cache.recall(what, [key])):
        models = FoldModels.from_arrays(kept, conventions)
        is_fresh = np.isin(digests, models.digests, invert=True).sum() <= STALE_SHARE * len(digests)
        if is_fresh and (cells := _scoring_cells(models, _units(context, folds.by), copies)):
            return models, cells, cache_key(what, models.arrays)
    # Dealt in turn, so that every part has some of each hand.
    turns = {unit: turn for turn, unit in enumerate(dict.fromkeys(copies.values()))}
    cells = {item: Cell(fold, turns[copies[item]] % PARTS) for item, fold in folds.fold.items()}
    models = _fitted(context, entries, cells, conventions, digests)
    cache.remember(what, {key: models.arrays})
    return models, cells, cache_key(what, models.arrays)


def _units(context: AuditContext, by: Sequence[str]) -> dict[str, int]:
    units = derive_units(context.store, by, search=False)
    return dict(zip(units.ids, units.unit.tolist(), strict=True))


def _scoring_cells(models: FoldModels, units: dict[str, int], copies: dict[str, int]) -> dict[str, Cell] | None:
    """By today's units and duplicates. None if one has come to span two cells, so that no reader is free of it."""
    folds: dict[int, int] = {}
    parts: dict[int, int] = {}
    for item, (fold, part) in models.trained_on.items():
        if (
            item not in units
            or folds.setdefault(units[item], fold) != fold
            or parts.setdefault(copies[item], part) != part
        ):
            return None
    drawn = {item: zlib.crc32(item.encode()) for item in units}
    return {
        item: Cell(folds.get(unit, drawn[item] % len(models.heads)), parts.get(copies[item], drawn[item] % PARTS))
        for item, unit in units.items()
    }


def _fitted(
    context: AuditContext,
    entries: Sequence[Entry],
    cells: dict[str, Cell],
    conventions: Normalization,
    digests: np.ndarray,
) -> FoldModels:
    from harness.models.training import backbone_of, kind_of

    store, items = context.store, _training_items(entries, context.seed)
    kind = kind_of(store, items or [entry.item for entry in entries[:100]])
    backbone, image = backbone_of(store, items, kind), {entry.item: entry.image for entry in entries}
    with FeatureStore(backbone, kind, conventions) as feature_store:
        records = store.records(ids=items, at=context.version)
        feature_store.add(zip(records, store.pictures(map(image.__getitem__, items)), strict=True), total=len(items))
        heads, trusted = two_rounds(feature_store, cells, context.folds.count, conventions, context.seed)
    texts = [[line.text for line in trusted if cells[line.item].part == part] for part in range(PARTS)]
    plants = min(MOST_PLANTS_EACH, np.clip(2 * len(digests), FEWEST_PLANTS, MOST_PLANTS) / max(1, len(digests)))
    word_list, trained_on = language_of(line.text for line in trusted), {item: cells[item] for item in items}
    return FoldModels(backbone, kind, conventions, heads, texts, float(plants), word_list, trained_on, digests)


def _training_items(entries: Sequence[Entry], seed: int) -> list[str]:
    """The items to learn from: all, or a random sample of a large store. They keep their order."""
    sizes: dict[str, int] = defaultdict(int)
    for entry in entries:
        if entry.text:
            sizes[entry.item] += len(entry.text)
    drawn = random.Random(seed).sample(list(sizes), len(sizes))
    chosen = set(drawn[: 1 + np.cumsum([sizes[item] for item in drawn]).searchsorted(MOST_CHARACTERS)])
    return [item for item in sizes if item in chosen]

"""A reader for each fold, which has learnt from the other folds alone, and keeping them from one audit to the next."""

import random
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curate import cache
from curate.audit.contract import AuditContext
from curate.core.cache_keys import cache_key
from curate.core.text import Normalization
from curate.splits.grouping import derive_units
from harness.checks.texts.entries import Entry
from harness.checks.texts.reading import Reader
from harness.checks.texts.rounds import two_rounds
from harness.stages.decoding.vocabulary import language_of
from harness.stages.heads.choice import BACKBONES
from harness.stages.heads.feature_store import FeatureStore
from harness.stages.heads.head import Head
from harness.stages.protocols import InputKind

# Readers are fitted afresh once this share of the texts is new to them.
STALE_SHARE = 0.2
MOST_CHARACTERS = 150_000
# So many errors are planted in all, to learn what errors look like.
FEWEST_PLANTS, MOST_PLANTS, MOST_PLANTS_EACH = 600, 4000, 10


@dataclass(frozen=True)
class FoldModels:
    readers: list[Reader]
    kind: InputKind
    trained_on: dict[str, int]
    """The fold of each item that the readers learnt from. That fold's reader has not seen it."""
    digests: np.ndarray
    """Of the texts that the store held then."""

    @cached_property
    def arrays(self) -> cache.Arrays:
        meta = {
            "kind": self.kind,
            "backbone": self.readers[0].backbone.version,
            "trained_on": self.trained_on,
            "readers": [[r.head and r.head.alphabet, r.texts, r.plants, r.word_list] for r in self.readers],
        }
        heads = {
            f"{fold}/{name}": array
            for fold, reader in enumerate(self.readers)
            for name, array in (reader.head.arrays() if reader.head else {}).items()
        }
        return heads | {"meta": cache.pack_json(meta), "digests": self.digests}

    @classmethod
    def from_arrays(cls, arrays: cache.Arrays, conventions: Normalization) -> "FoldModels":
        meta, readers = cache.unpack_json(arrays["meta"]), []
        backbone = BACKBONES[meta["backbone"]]
        for fold, (alphabet, texts, *settings) in enumerate(meta["readers"]):
            own = {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{fold}/")}
            readers.append(
                Reader(
                    backbone, Head.from_arrays(backbone, alphabet, own) if own else None, texts, conventions, *settings
                )
            )
        return cls(readers, meta["kind"], meta["trained_on"], arrays["digests"])


def fold_models_for(
    context: AuditContext, entries: Sequence[Entry], conventions: Normalization
) -> tuple[FoldModels, dict[str, int], str]:
    """The readers, the one that may judge each item, and a name for the cache that changes with them."""
    store, folds = context.store, context.folds
    what = cache_key(fold_models_for, context.seed, conventions.to_json())
    key = (cache.MANY, store.setting("identity"))
    digests = np.array([zlib.crc32(repr((e.item, e.region, e.text)).encode()) for e in entries if e.text], np.uint32)
    if kept := next(cache.recall(what, [key])):
        models = FoldModels.from_arrays(kept, conventions)
        is_fresh = np.isin(digests, models.digests, invert=True).sum() <= STALE_SHARE * len(digests)
        if is_fresh and (fold_of := _scoring_folds(context, models)):
            return models, fold_of, cache_key(what, models.arrays)
    models = _fitted(context, entries, conventions, digests)
    cache.remember(what, {key: models.arrays})
    return models, folds.fold, cache_key(what, models.arrays)


def _scoring_folds(context: AuditContext, models: FoldModels) -> dict[str, int] | None:
    """By today's units. None if one has come to span two folds, so that every reader has seen some of it."""
    units = derive_units(context.store, context.folds.by, search=False)
    unit_of = dict(zip(units.ids, units.unit.tolist(), strict=True))
    unseen_by: dict[int, int] = {}
    for item, fold in models.trained_on.items():
        if item not in unit_of or unseen_by.setdefault(unit_of[item], fold) != fold:
            return None
    return {
        item: unseen_by.get(unit, zlib.crc32(item.encode()) % len(models.readers)) for item, unit in unit_of.items()
    }


def _fitted(
    context: AuditContext, entries: Sequence[Entry], conventions: Normalization, digests: np.ndarray
) -> FoldModels:
    from harness.models.training import backbone_of, kind_of

    store, folds = context.store, context.folds
    items = _training_items(entries, context.seed)
    kind = kind_of(store, items or [entry.item for entry in entries[:100]])
    plants = min(MOST_PLANTS_EACH, np.clip(len(digests), FEWEST_PLANTS, MOST_PLANTS) / max(1, len(digests)))
    image = {entry.item: entry.image for entry in entries}
    with FeatureStore(backbone_of(store, items, kind), kind, conventions) as feature_store:
        records = store.records(ids=items, at=context.version)
        feature_store.add(zip(records, store.pictures(map(image.__getitem__, items)), strict=True), total=len(items))
        readers = two_rounds(feature_store, folds, conventions, context.seed)
    word_list = language_of(text for reader in readers for text in reader.texts)
    readers = [replace(reader, plants=float(plants), word_list=word_list) for reader in readers]
    return FoldModels(readers, kind, {item: folds.fold[item] for item in items}, digests)


def _training_items(entries: Sequence[Entry], seed: int) -> list[str]:
    """The items to learn from: all, or a random sample of a large store. They keep their order."""
    sizes: dict[str, int] = defaultdict(int)
    for entry in entries:
        if entry.text:
            sizes[entry.item] += len(entry.text)
    drawn = random.Random(seed).sample(list(sizes), len(sizes))
    chosen = set(drawn[: 1 + np.cumsum([sizes[item] for item in drawn]).searchsorted(MOST_CHARACTERS)])
    return [item for item in sizes if item in chosen]

"""The graph of like hands among a store's items."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import tee

import numpy as np
from scipy import sparse

from curate.cache import MANY, Arrays, cached_map, recall, remember
from curate.core.cache_keys import cache_key
from curate.core.progress import step, track
from curate.core.records import Outline
from curate.parallel import batched
from curate.store import Store
from curate.store.changes import unknown_item
from curate.style.embedding import COMMON_CONTENT, Features, embedded, shapes_of
from curate.style.features import MOST_LINES, features_of
from curate.style.fitted import CODEBOOKS, PAIR_MODEL, fitted
from curate.style.groups import group_links, hands
from curate.style.pairs import Pairs, calibrated, log_odds, pair_features

# Fewer items than this show nothing of how hands differ.
FEWEST_ITEMS = 8
ITEMS_PER_READ = 2048

Source = tuple[str, Sequence[Outline]]
"""An image's key, and the lines to take from it, if any."""


@dataclass(frozen=True)
class Likeness:
    ids: Sequence[str]
    vectors: np.ndarray
    """A unit row for each item. Zeros where there is no image or no writing. They compare within this set alone."""
    shapes: np.ndarray
    """Likewise, without pen and paper."""
    pairs: Pairs
    complete: bool = True
    """False if some linked image is lost."""

    @cached_property
    def graph(self) -> sparse.csr_array:
        """For each item and each of its nearest neighbours, the probability of one hand."""
        return self.pairs.graph(len(self.ids))

    @cached_property
    def group_links(self) -> sparse.csr_array:
        """Further links, between the items of groups that may be one hand with two pens."""
        return group_links(self.graph, self.groups, self.shapes)

    @cached_property
    def seen(self) -> np.ndarray:
        """Which items have a vector."""
        return np.asarray(self.vectors.any(axis=1))

    @cached_property
    def places(self) -> dict[str, int]:
        return {item: place for place, item in enumerate(self.ids)}

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each item, which those of one hand are meant to share."""
        return hands(self.graph, np.arange(len(self.ids)))

    def nearest(self, item_id: str, count: int = 6) -> list[tuple[str, float]]:
        """The likeliest others to be by this item's hand, each with that probability."""
        row = self.graph[[self._place(item_id)]]
        return [(self.ids[row.indices[at]], float(row.data[at])) for at in np.argsort(-row.data, kind="stable")[:count]]

    def group_of(self, item_id: str) -> list[str]:
        """The items of its group, the most like it first."""
        place = self._place(item_id)
        own = np.flatnonzero(self.groups == self.groups[place])
        return [self.ids[at] for at in own[np.argsort(-self.vectors[own].astype(np.float32) @ self.vectors[place])]]

    def _place(self, item_id: str) -> int:
        if item_id not in self.places:
            raise unknown_item(item_id)
        return self.places[item_id]

    def calibrated(self, writer: np.ndarray) -> "Likeness":
        """`writer` numbers the items' known writers, or is -1."""
        return replace(self, pairs=calibrated(self.pairs, writer))


def likeness(store: Store, ids: Iterable[str] | None = None) -> Likeness:
    """The handwriting similarity between these items, by default all that are not excluded. Writer ids play no part.

    Each image's features are cached, and so is the whole graph until the items change.
    """
    ids, sources, content = _inputs(store, ids)
    what, key, digest = _key(store, ids, sources, content)
    kept, complete = next(recall(what, [key])), True
    if kept is None or not np.array_equal(kept["digest"], digest):
        features, rows, complete = gathered(_features(store, sources), len(ids))
        with step("Comparing hands"):
            kept = compared(features, rows, content) | {"digest": digest}
        if complete:
            remember(what, {key: kept})
    return Likeness(ids, kept["vectors"], kept["shapes"], Pairs(kept["first"], kept["second"], kept["odds"]), complete)


def shows_hands(store: Store) -> bool:
    """Whether style is worth finding unasked. Images that have only a label are single characters."""
    return "image" in store.fields("system") and store.fields("truth") != ["label"]


def gathered(found: Iterable[Arrays | None], count: int) -> tuple[Features, np.ndarray, bool]:
    """The features of the items that have any; those items' places; and whether no image was missing."""
    columns: Arrays = {}
    rows: list[int] = []
    complete = True
    for place, arrays in enumerate(found):
        complete &= arrays is not None
        for name, array in (arrays or {}).items():
            if name not in columns:
                columns[name] = np.empty((count, *array.shape), array.dtype)
            columns[name][len(rows)] = array
        rows += [place] * bool(arrays)
    features = Features(**columns) if columns else Features(*np.empty((4, 0)))
    return features[: len(rows)], np.array(rows, np.int32), complete


def compared(features: Features, rows: np.ndarray, content: np.ndarray) -> Arrays:
    """The arrays of a `Likeness`. `rows` are the places of the items that have features."""
    if len(rows) < FEWEST_ITEMS:
        nothing = {"first": rows[:0], "second": rows[:0], "odds": np.empty(0, np.float32)}
        return nothing | dict.fromkeys(("vectors", "shapes"), np.zeros((len(content), 1), np.float16))
    vectors, unadapted = embedded(features, content[rows])
    first, second, about = pair_features(vectors, unadapted, features.points)
    found = {}
    for name, own in (("vectors", vectors), ("shapes", shapes_of(unadapted))):
        found[name] = np.zeros((len(content), own.shape[1]), np.float16)
        found[name][rows] = own
    odds = np.concatenate([log_odds(part, fitted(PAIR_MODEL)) for part in np.array_split(about, 16)])
    return found | {"first": rows[first], "second": rows[second], "odds": odds}


def _inputs(store: Store, ids: Iterable[str] | None) -> tuple[list[str], list[Source], np.ndarray]:
    """The ids in order, what to take from each, and a number for what each says."""
    said = [field for field in ("label", "text") if field in store.fields("truth")][:1]
    rows = sorted(store.rows(["id", "image", *said], ids=ids and set(ids), excluded=ids is not None))
    ids = [row[0] for row in rows]
    lines = dict(_lines(store, ids)) if "shape" in store.fields("system") else {}
    values = np.array([hash(row[2].casefold()) if said and row[2] else 0 for row in rows], np.int64)
    _, first, number, counts = np.unique(values, return_index=True, return_inverse=True, return_counts=True)
    # Rare content has no number, so that correcting a text leaves the graph as it was.
    content = np.where((values != 0) & (counts[number] >= COMMON_CONTENT), first[number], -1)
    return ids, [(row[1] or "", lines.get(row[0], ())) for row in rows], content


def _lines(store: Store, ids: list[str]) -> Iterator[tuple[str, list[Outline]]]:
    """Lines from all over each page, where it has more than a block's few."""
    for record in store.records(ids=ids, excluded=True):
        own = [
            r.outline for r in record.regions or () if r.kind == "line" and r.polygon and not r.attributes.get("ignore")
        ]
        if own:
            yield record.id, [own[at] for at in np.linspace(0, len(own) - 1, min(len(own), MOST_LINES), dtype=int)]


def _key(
    store: Store, ids: list[str], sources: list[Source], content: np.ndarray
) -> tuple[str, tuple[str, str], np.ndarray]:
    digest = hashlib.sha256(repr((ids, sources)).encode() + content.tobytes()).digest()
    # A slot for each size, so that a part's graph does not push out the whole store's.
    key = MANY, f"{store.setting('identity')} {len(ids)}"
    return cache_key(likeness, fitted(CODEBOOKS), fitted(PAIR_MODEL)), key, np.frombuffer(digest, np.uint8)


def _features(store: Store, sources: Sequence[Source]) -> Iterator[Arrays | None]:
    """None where a linked file is lost. Only pictures that the cache does not know are fetched."""
    what = cache_key(features_of, fitted(CODEBOOKS))

    def each() -> Iterator[Arrays | None]:
        for batch in batched(sources, ITEMS_PER_READ):
            found = list(recall(what, [(image, repr(lines)) for image, lines in batch]))
            wanted = [place for place, (image, _) in enumerate(batch) if image and found[place] is None]
            pictures = zip(wanted, store.pictures((batch[place][0] for place in wanted), strict=False), strict=True)
            present, sent = tee((place, picture) for place, picture in pictures if picture.data)
            inputs = ((picture, batch[place][1]) for place, picture in sent)
            made = cached_map(what, features_of, inputs, key=lambda own: (own[0].image, repr(own[1])), batch=24)
            for arrays, (place, _) in zip(made, present, strict=True):
                found[place] = arrays
            yield from (arrays if image else {} for arrays, (image, _) in zip(found, batch, strict=True))

    return track(each(), "Describing the handwriting", len(sources))

"""A store's true regions. What is computed from each page is cached, until that page is corrected."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from curate import cache
from curate.core.cache_keys import cache_key
from curate.core.progress import track
from curate.core.records import Region
from curate.store import Store
from curate.store.provenance import corrected_since, last_writes
from harness.evaluation.runs.data import held_by
from harness.evaluation.runs.granularity import FlatBoxes, flat_counts
from harness.evaluation.runs.spool import Pages, PerPage, Spool, decode_page, encode_page


class StoredPages(Pages):
    """Pages are read from the store only when the cache cannot answer."""

    def __init__(self, store: Store, ids: Sequence[str], version: int) -> None:
        super().__init__(ids, {})
        self._store, self._version, self._spool = store, version, Spool()
        self._fetched: dict[str, tuple[int, int, list[str]]] = {}

    def encoded(self, item: str) -> str:
        if item not in self._fetched:
            self._fetch(self)
        encoded = self._spool.get(item) or "[]"
        return encode_page(self._flat.as_usual(decode_page(encoded))) if item in self._odd else encoded

    def held(self) -> list[str]:
        return list({name for _, _, names in self._outlines for name in names})

    def per_page(self, slot: str, items: Sequence[str], build: PerPage, code: Callable[..., Any]) -> list[Any]:
        def fetched(missing: Sequence[str]) -> Iterable[Any]:
            self._fetch(missing)
            return build(missing)

        return self._cached(slot and f"{slot} {self._flat.usual}", items, fetched, code)

    @cached_property
    def _outlines(self) -> list[Any]:
        def build(missing: Sequence[str]) -> Iterable[Any]:
            self._fetch(missing)
            return map(self._fetched.__getitem__, missing)

        return self._cached("outlines", list(self), build, _outline)

    @cached_property
    def _flat(self) -> FlatBoxes:
        flat = FlatBoxes()
        for item, (words, lines, _) in zip(self, self._outlines, strict=True):
            flat.add(item, words, lines)
        return flat

    @cached_property
    def _odd(self) -> set[str]:
        return set(self._flat.odd())

    def _fetch(self, items: Iterable[str]) -> None:
        if missing := [item for item in items if item not in self._fetched]:
            for record in track(self._store.records(ids=missing, at=self._version), "Reading the truth", len(missing)):
                regions = _without_glyphs(record.regions or [])
                self._spool.put(record.id, encode_page(regions))
                self._fetched[record.id] = _outline(regions)

    def _cached(self, slot: str, items: Sequence[str], build: PerPage, code: Callable[..., Any]) -> list[Any]:
        """A slot holds rows for today's truth alone, so that a look at the past does not displace them."""
        store, version = self._store, self._version
        if not slot or version != store.version():
            return list(build(items))
        what, key = (
            cache_key(code, _outline),
            (cache.MANY, f"{store.path.resolve()} {store.setting('identity')} {slot}"),
        )
        rows: dict[str, Any] = {}
        if found := next(cache.recall(what, [key])):
            then, state = cache.unpack_json(found["state"])
            if then <= version and state == self._state(then):
                rows = cache.unpack_json(found["rows"])
                for item in corrected_since(store, then):
                    rows.pop(item, None)
        if missing := [item for item in items if item not in rows]:
            rows.update(zip(missing, build(missing), strict=True))
            state = [version, self._state(version)]
            cache.remember(what, {key: {"state": cache.pack_json(state), "rows": cache.pack_json(rows)}})
        return [rows[item] for item in items]

    def _state(self, version: int) -> str:
        return hashlib.sha256(repr(last_writes(self._store, version)).encode()).hexdigest()


def _outline(regions: list[Region]) -> tuple[int, int, list[str]]:
    """What decides how all the pages are scored: the counts of flat boxes, and the fields that the page holds."""
    return *flat_counts(regions), held_by([regions])


def _without_glyphs(regions: list[Region]) -> list[Region]:
    """Characters are most of a page's regions, and nothing is scored on them where their word has a text."""
    spelt = {region.id for region in regions if region.kind == "word" and region.text is not None}
    return [region for region in regions if region.kind != "glyph" or region.parent not in spelt]

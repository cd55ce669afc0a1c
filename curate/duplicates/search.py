"""Searching a store's new pictures for rescans, and keeping what is found."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import tee
from typing import TYPE_CHECKING

from curate.cache import Arrays, cached_map, recall
from curate.core.cache_keys import cache_key
from curate.core.progress import track
from curate.imaging.picture import Picture
from curate.parallel import batched, parallel_map
from curate.store import Store
from curate.store.pairs import pictures_to_search, save_search

if TYPE_CHECKING:
    from curate.duplicates.index import Index, Proposal
    from curate.duplicates.verification import Case, Match

METHOD = 2
"""Raising it has every store searched again."""
PICTURES_PER_SAVE = 20_000
FINGERPRINTS_PER_READ = 4096

Loader = Callable[[Iterable[str]], Iterable[Picture]]


@dataclass
class Found:
    searched: list[str]
    matches: list[Match] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    """Pictures with no ink, or only preprinted matter. Holding one of them joins no items."""


def find_duplicates(store: Store) -> int:
    """Search the pictures that have not been searched yet, among all the store's. Returns the new pairs' number.

    Fingerprints are cached and progress is saved as it goes, so an interrupted search goes on where it stopped.
    """
    keys, new, repeated = pictures_to_search(store, METHOD)
    if not new:
        return 0
    pairs = 0
    for found in search(keys, lambda wanted: store.pictures(wanted, strict=False), new, repeated):
        same = [(match.first, match.second, match.score, True, match.how) for match in found.matches]
        save_search(store, METHOD, found.searched, same + [(key, key, 0.0, False, "blank") for key in found.blank])
        pairs += len(found.matches)
    return pairs


def search(keys: Sequence[str], load: Loader, new: set[str], repeated: set[str] | None = None) -> Iterator[Found]:
    """What the `new` pictures match among all `keys`, a batch at a time. `repeated` ones are held by several items."""
    from curate.duplicates.index import Index
    from curate.duplicates.verification import Match, is_preprinted, verify

    index = Index(track(_fingerprints(keys, load), "Fingerprinting", len(keys)), len(keys))
    blank, lost = set(index.blank), set(index.lost)
    wanted = [number for number, key in enumerate(keys) if key in new and number not in lost]
    # A copy stands in the index as the first picture with its pixels.
    copies = {copy: first for copy, first in index.copy_of.items() if keys[copy] in new or keys[first] in new}
    doubled = sorted(
        {*copies.values(), *(index.copy_of.get(n, n) for n, key in enumerate(keys) if key in (repeated or ()))}
    )
    doubled_cases = [
        p
        for p in index.proposals(doubled)
        if len(p.similar) > 1 and any(keys[n] in new for n in (p.picture, *p.similar))
    ]
    verdicts = parallel_map(is_preprinted, _cases(keys, load, doubled_cases))
    forms = {proposal.picture for proposal, empty in zip(doubled_cases, verdicts, strict=True) if empty}
    first = Found([], blank=[keys[n] for n in sorted(blank | forms | {c for c in copies if copies[c] in forms})])
    first.matches = [Match(keys[a], keys[b], 1.0, "identical pixels") for a, b in copies.items() if b not in forms]
    yield first

    tried: set[frozenset[int]] = set()
    for batch in batched(wanted, PICTURES_PER_SAVE):
        cases, sent = tee(_cases(keys, load, _untried(index, batch, tried)))
        matches, undecided = [], set()
        for found, case in zip(parallel_map(verify, sent), cases, strict=True):
            matches += found
            if not all(picture.data for picture in (case.picture, *case.candidates)):
                undecided.add(case.picture.image)
        yield Found([keys[number] for number in batch if keys[number] not in undecided], matches)


def _untried(index: Index, pictures: list[int], tried: set[frozenset[int]]) -> Iterator[Proposal]:
    for proposal in track(index.proposals(pictures), "Comparing ink", len(pictures)):
        proposal.candidates[:] = [c for c in proposal.candidates if frozenset((proposal.picture, c)) not in tried]
        tried.update(frozenset((proposal.picture, candidate)) for candidate in proposal.candidates)
        if proposal.candidates:
            yield proposal


def _cases(keys: Sequence[str], load: Loader, proposals: Iterable[Proposal]) -> Iterator[Case]:
    from curate.duplicates.verification import Case

    for proposal in proposals:
        numbers = list(dict.fromkeys([proposal.picture, *proposal.candidates, *proposal.similar]))
        pictures = dict(zip(numbers, load(keys[number] for number in numbers), strict=True))
        candidates, similar = ([pictures[n] for n in own] for own in (proposal.candidates, proposal.similar))
        yield Case(pictures[proposal.picture], candidates, similar)


def _fingerprints(keys: Sequence[str], load: Loader) -> Iterator[Arrays | None]:
    """None where a linked file is lost. Only pictures that the cache does not know are fetched."""
    from curate.duplicates.fingerprints import fingerprint

    what = cache_key(fingerprint)
    # Sending a few small pictures to a worker costs as much as the work, and a small store must still be shared out.
    per_task = min(max(8, len(keys) // 64), 128)
    for batch in batched(keys, FINGERPRINTS_PER_READ):
        known = dict(zip(batch, recall(what, [(key, "") for key in batch]), strict=True))
        pictures, sent = tee(p for p in load([key for key in batch if known[key] is None]) if p.data)
        for arrays, picture in zip(cached_map(what, fingerprint, sent, batch=per_task), pictures, strict=True):
            known[picture.image] = arrays
        yield from known.values()

"""Scoring each text with the fold model that did not learn from it, by way of the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from curate import cache
from curate.audit.contract import AuditContext
from curate.core.cache_keys import cache_key
from curate.core.progress import step
from curate.parallel import batched, parallel_map
from harness.checks.texts.entries import Entry, Writing, writing_of
from harness.checks.texts.fold_models import FoldModels
from harness.checks.texts.judging import Judgement, judgement_arrays
from harness.checks.texts.reading import Reader
from harness.checks.texts.rounds import Cell

LINES_AT_ONCE = 2000
BATCH_CHARACTERS, UNKNOWN_LENGTH = 800, 100


@dataclass(frozen=True)
class OutOfFoldScorer:
    context: AuditContext
    models: FoldModels
    cells: dict[str, Cell]
    name: str

    def reader_of(self, item: str) -> Reader:
        return self._readers[self.cells[item]]

    def judged(self, entries: Sequence[Entry]) -> list[Judgement]:
        """Each is kept under its own image, so a correction costs one judgement, and a purge erases it."""
        keys = [(entry.image, repr((*self.cells[entry.item], entry.outline, entry.text))) for entry in entries]
        what = cache_key(_judgement, self.name)
        unique = dict(zip(keys, entries, strict=True))
        kept = zip(unique, cache.recall(what, unique), strict=True)
        found = {key: Judgement.from_arrays(arrays) for key, arrays in kept if arrays}
        with step("Scoring texts", len(unique) - len(found)) as advance:
            for cell, reader in self._readers.items():
                wanted = [key for key, entry in unique.items() if key not in found and self.cells[entry.item] == cell]
                for batch in batched(wanted, LINES_AT_ONCE):
                    made = {}
                    for key, arrays in zip(batch, self._computed(reader, [unique[key] for key in batch]), strict=True):
                        made[key], found[key] = arrays, Judgement.from_arrays(arrays)
                        advance(1)
                    cache.remember(what, made)
        return [found[key] for key in keys]

    @cached_property
    def _readers(self) -> dict[Cell, Reader]:
        """Those of one part are together, since they share a language model."""
        return {cell: self.models.reader(cell) for cell in sorted(set(self.cells.values()), key=lambda own: own[::-1])}

    def _computed(self, reader: Reader, entries: list[Entry]) -> Iterator[cache.Arrays]:
        jobs = zip(
            (entry.text for entry in entries),
            writing_of(self.context, entries, reader.backbone, self.models.kind),
            strict=True,
        )
        length = sum(len(entry.text or "") or UNKNOWN_LENGTH for entry in entries) / len(entries)
        # A copy, so that the reader's tables are built by the workers and not sent to them.
        return parallel_map(partial(_judgement, replace(reader)), jobs, batch=1 + int(BATCH_CHARACTERS / length))


def _judgement(reader: Reader, job: tuple[str | None, Writing]) -> cache.Arrays:
    return judgement_arrays(reader, *job)

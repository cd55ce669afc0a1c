"""Asking each text's own reader for its opinion, unless the cache holds it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from curate import cache
from curate.audit.contract import AuditContext
from curate.parallel import batched, parallel_map
from curate.progress import step
from harness.checks.texts.entries import Entry, Writing, writing_of
from harness.checks.texts.panel import Panel
from harness.checks.texts.reading import Reader
from harness.checks.texts.rivals import Opinion, opinion_arrays

# Part of every cache key. Raise it when a reader's opinion of the same text would change.
VERSION = 6
LINES_AT_ONCE = 2000
BATCH_CHARACTERS, UNKNOWN_LENGTH = 800, 100


@dataclass(frozen=True)
class Jury:
    context: AuditContext
    panel: Panel
    judges: dict[str, int]
    name: str

    def reader_of(self, item: str) -> Reader:
        return self.panel.readers[self.judges[item]]

    def opinions(self, entries: Sequence[Entry]) -> list[Opinion]:
        """Each is kept under its own image, so a correction costs one opinion, and a purge erases it."""
        keys = [(entry.image, repr((self.judges[entry.item], entry.outline, entry.text))) for entry in entries]
        what = f"text opinions {VERSION} {self.name}"
        unique = dict(zip(keys, entries, strict=True))
        kept = zip(unique, cache.recall(what, unique), strict=True)
        found = {key: Opinion.from_arrays(arrays) for key, arrays in kept if arrays}
        with step("Weighing texts", len(unique) - len(found)) as advance:
            for fold, reader in enumerate(self.panel.readers):
                wanted = [key for key, entry in unique.items() if key not in found and self.judges[entry.item] == fold]
                for batch in batched(wanted, LINES_AT_ONCE):
                    made = {}
                    for key, arrays in zip(batch, self._asked(reader, [unique[key] for key in batch]), strict=True):
                        made[key], found[key] = arrays, Opinion.from_arrays(arrays)
                        advance(1)
                    cache.remember(what, made)
        return [found[key] for key in keys]

    def _asked(self, reader: Reader, entries: list[Entry]) -> Iterator[cache.Arrays]:
        jobs = zip((entry.text for entry in entries), writing_of(self.context, entries, self.panel.kind), strict=True)
        length = sum(len(entry.text or "") or UNKNOWN_LENGTH for entry in entries) / len(entries)
        # A copy, so that the reader's tables are built by the workers and not sent to them.
        return parallel_map(partial(_opinion, replace(reader)), jobs, batch=1 + int(BATCH_CHARACTERS / length))


def _opinion(reader: Reader, job: tuple[str | None, Writing]) -> cache.Arrays:
    return opinion_arrays(reader, *job)

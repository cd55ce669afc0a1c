"""Asking each text's own reader for its opinion, unless the cache holds it."""

from collections.abc import Sequence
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

LINES_AT_ONCE = 1000


@dataclass(frozen=True)
class Jury:
    context: AuditContext
    panel: Panel
    judges: dict[str, int]
    name: str

    def opinions(self, entries: Sequence[Entry]) -> list[Opinion]:
        """Each is kept under its own image, so a correction costs one opinion, and a purge erases it."""
        keys = [(entry.image, repr((self.judges[entry.item], entry.outline, entry.text))) for entry in entries]
        kept = enumerate(cache.recall(self.name, keys))
        found = {at: Opinion.from_arrays(arrays) for at, arrays in kept if arrays}
        with step("Weighing texts", len(entries) - len(found)) as advance:
            for fold, reader in enumerate(self.panel.readers):
                wanted = [at for at, entry in enumerate(entries) if at not in found and self.judges[entry.item] == fold]
                for batch in batched(wanted, LINES_AT_ONCE):
                    writing = writing_of(self.context, [entries[at] for at in batch], self.panel.kind)
                    jobs = list(zip((entries[at].text for at in batch), writing, strict=True))
                    made = list(parallel_map(partial(_opinion, replace(reader)), jobs, batch=32))
                    cache.remember(self.name, {keys[at]: arrays for at, arrays in zip(batch, made, strict=True)})
                    found.update(zip(batch, map(Opinion.from_arrays, made), strict=True))
                    advance(len(batch))
        return [found[at] for at in range(len(entries))]


def _opinion(reader: Reader, job: tuple[str | None, Writing]) -> cache.Arrays:
    return opinion_arrays(reader, *job)

"""Progress on standard error: bars on a terminal, an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from curate.cli.output import note, printable
from curate.core.progress import Advance

SECONDS_BETWEEN_LINES = 10
WITH_TOTAL, WITHOUT_TOTAL = "{desc} |{bar:30}| {n:,} of {total:,}  {remaining}", "{desc}…"
_LOCK = threading.RLock()


class Bars(ExitStack):
    """A progress listener. Steps may nest, and may end in any order. Closing it clears the bars that are left."""

    def __call__(self, description: str, total: int | None) -> AbstractContextManager[Advance]:
        return self._bar(description, total) if sys.stderr.isatty() else self._lines(description, total)

    @contextmanager
    def _bar(self, description: str, total: int | None) -> Iterator[Advance]:
        from tqdm import tqdm

        # Only this process draws, and tqdm's own lock would be one between processes.
        tqdm.set_lock(_LOCK)
        layout = WITH_TOTAL if total else WITHOUT_TOTAL
        with self.enter_context(
            tqdm(desc=printable(description), total=total, bar_format=layout, leave=False, dynamic_ncols=True)
        ) as bar:

            def advance(parts: int) -> None:
                if not total:
                    bar.bar_format = "{desc}: {n:,}"
                bar.update(parts)

            yield advance

    @contextmanager
    def _lines(self, description: str, total: int | None) -> Iterator[Advance]:
        done, last = 0, time.monotonic()

        def advance(parts: int) -> None:
            nonlocal done, last
            done += parts
            if time.monotonic() - last >= SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                note(f"{description}: {done:,}" + (f" of {total:,}" if total else ""))

        yield advance

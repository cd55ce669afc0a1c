"""Progress on standard error: bars on a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from curate.cli.output import note
from curate.core.progress import Advance

SECONDS_BETWEEN_LINES = 10


class Bars(AbstractContextManager["Bars"]):
    """A progress listener. Steps may nest, and may end in any order."""

    def __init__(self) -> None:
        self._display: Any = None

    def __call__(self, description: str, total: int | None) -> AbstractContextManager[Advance]:
        return self._bar(description, total) if sys.stderr.isatty() else self._lines(description, total)

    def __exit__(self, *_: object) -> None:
        if self._display:
            self._display.stop()

    @contextmanager
    def _bar(self, description: str, total: int | None) -> Iterator[Advance]:
        from rich import progress
        from rich.console import Console

        if self._display is None:
            self._display = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                _count_column(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
        display = self._display
        display.start()
        task = display.add_task(description, total=total)
        try:
            yield lambda parts: display.advance(task, parts)
        finally:
            display.remove_task(task)
            if not display.tasks:
                display.stop()

    @contextmanager
    def _lines(self, description: str, total: int | None) -> Iterator[Advance]:
        done, last = 0, time.monotonic()

        def advance(parts: int) -> None:
            nonlocal done, last
            done += parts
            if time.monotonic() - last >= SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                note(f"{description}: {_counted(done, total)}")

        yield advance


def _count_column() -> Any:
    from rich.progress import ProgressColumn, Task
    from rich.text import Text

    class Count(ProgressColumn):
        def render(self, task: Task) -> Text:
            return Text(_counted(int(task.completed), task.total), style="progress.download")

    return Count()


def _counted(done: int, total: float | None) -> str:
    return f"{done:,} of {total:,.0f}" if total else f"{done:,}" if done else ""

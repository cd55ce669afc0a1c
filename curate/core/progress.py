"""How long steps report progress without printing: an interface listens, or nobody does."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def step(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A step of `total` parts. Call what it yields with the number of parts just done."""
    listener = _listener.get()
    return listener(description, total) if listener else nullcontext(lambda _: None)


def track(things: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    with step(description, len(things) if isinstance(things, Sized) else total) as advance:
        for thing in things:
            yield thing
            advance(1)

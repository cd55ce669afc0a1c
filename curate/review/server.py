"""Serving the page on loopback."""

import errno
import logging
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from waitress import create_server, wasyncore

from curate.core.errors import CurateError
from curate.review.api.state import store_key
from curate.review.app import create_app
from curate.review.guards import Guard
from curate.store import Store

HOST = "127.0.0.1"
USUAL_PORT = 8642
OTHER_PORTS = range(20_000, 30_000)
"""A browser keeps the reviewer's name, place and unsaved work by port, so a store has one of these as its own."""
THREADS = 8
POLL_SECONDS = 0.1
BUSY_SECONDS = 3
"""Short, so that the page can soon say that the store is busy. It then asks again by itself."""
MAX_REQUEST_BYTES = 50_000_000


class ReviewServer:
    """Listens from the moment that it is made, and answers within `serve`, or within a `with` block."""

    def __init__(self, path: str | Path, port: int | None = None, *, busy_seconds: float = BUSY_SECONDS) -> None:
        self.store = Store(path, busy_seconds=busy_seconds)
        try:
            listener = _listen(port, int(store_key(self.store), 16))
        except CurateError:
            self.store.close()
            raise
        self.port: int = listener.getsockname()[1]
        self._guard = Guard(create_app(self.store))
        self._channels: dict[int, Any] = {}
        # A sheet of thumbnails always queues up, which waitress would warn of.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._server = create_server(
            self._guard,
            self._channels,
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=MAX_REQUEST_BYTES,
            ident="curate",
        )
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self.serve, daemon=True)

    @property
    def address(self) -> str:
        """With the token, which is new at each start."""
        return f"http://{HOST}:{self.port}/{self._guard.token}/"

    def invitation(self) -> str:
        """An address that leads to `address` once. It is for command lines, which other users of a machine can read."""
        return f"http://{HOST}:{self.port}/{self._guard.invite()}"

    def serve(self) -> None:
        """Until interrupted. Requests that are under way are finished first."""
        with suppress(KeyboardInterrupt):
            while not self._stopping.is_set():
                wasyncore.loop(POLL_SECONDS, map=self._channels, count=1)
        self._server.task_dispatcher.shutdown()
        wasyncore.close_all(self._channels)
        self.store.close()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()


def _listen(port: int | None, key: int) -> socket.socket:
    own = OTHER_PORTS[key % len(OTHER_PORTS)]
    for preferred in {None: [USUAL_PORT, own], 0: [own]}.get(port, []):
        with suppress(OSError):
            return socket.create_server((HOST, preferred))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0).lower()
        raise CurateError(f"Cannot serve on port {port}: {cause}. Choose another with `port=`.") from error

"""The one seam for per-image work: this process, local cores or a Dask cluster, with the same results.

Workers are sent what they need and send back what they made. They never see the store or the cache.
"""

import hashlib
import pickle
import signal
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

from curate.core.errors import CurateError
from curate.core.extras import optional
from curate.core.garbage_collection import rarely_collected

T = TypeVar("T")
R = TypeVar("R")

# Fewer batches than this are done here sooner than workers could start.
MIN_BATCHES = 4
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class _Workers:
    jobs: int | None = None
    cluster: Executor | None = None


_workers: ContextVar[_Workers | None] = ContextVar("workers", default=None)
_pools: set[Any] = set()
_unpacked: dict[bytes, Callable[[Any], Any]] = {}


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within the block, use `jobs` local processes (default: one a core), or the Dask scheduler at an address."""
    with ExitStack() as stack:
        cluster = None
        if scheduler:
            client = stack.enter_context(_connect(scheduler))
            jobs = jobs or max(1, sum(client.nthreads().values()))
            cluster = client.get_executor(pure=False)
        stack.callback(_workers.reset, _workers.set(_Workers(jobs, cluster)))
        yield


def stop_local_workers() -> None:
    """Drop the work that they still have, which a process would otherwise wait for before it ends."""
    while _pools:
        _pools.pop().shutdown(kill_workers=True)


def job_count() -> int:
    from loky import cpu_count

    return (_workers.get() or _Workers()).jobs or cpu_count()


def parallel_map(work: Callable[[T], R], inputs: Iterable[T], *, batch: int = 8) -> Iterator[R]:
    """`work` of each input, in order, holding only a few batches at a time.

    `work` may be any callable that cloudpickle takes, such as a model's method. A worker unpacks it once.
    It runs on one thread wherever it runs, so that sums round alike. Choose `batch` to take about 0.2 s.
    """
    batches = batched(inputs, batch)
    first = list(islice(batches, MIN_BATCHES))
    cluster = (_workers.get() or _Workers()).cluster
    if cluster is None and (len(first) < MIN_BATCHES or job_count() == 1):
        for group in chain(first, batches):
            yield from _run(work, group)
        return

    import cloudpickle

    executor = cluster or _local_pool()
    packed = cloudpickle.dumps(work)
    name = hashlib.sha256(packed).digest()
    window = 2 * job_count() + 1
    pending: deque[Future[list[R]]] = deque()
    try:
        for group in chain(first, batches):
            pending.append(executor.submit(_run_packed, name, packed, group))
            if len(pending) >= window:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenExecutor as error:
        raise CurateError("A worker process died, perhaps for lack of memory. Try fewer `jobs=`.") from error
    finally:
        for future in pending:
            future.cancel()


def batched(things: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(things)
    while group := list(islice(iterator, size)):
        yield group


@contextmanager
def one_thread() -> Iterator[None]:
    """Within the block, the numerical libraries that are loaded use this thread alone.

    NumPy and SciPy each have a pool of threads that spin while they wait. Taking turns, they are slower than one.
    """
    with ExitStack() as stack:
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        if (opencv := sys.modules.get("cv2")) and (threads := opencv.getNumThreads()) > 1:
            opencv.setNumThreads(1)
            stack.callback(opencv.setNumThreads, threads)
        yield


def _run(work: Callable[[T], R], group: list[T]) -> list[R]:
    with one_thread():
        return [work(thing) for thing in group]


@lru_cache(1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding them takes milliseconds, and only an import can bring a new one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _run_packed(name: bytes, packed: bytes, group: list[Any]) -> list[Any]:
    work = _unpacked.get(name)
    if work is None:
        _unpacked.clear()
        work = _unpacked[name] = pickle.loads(packed)
    with rarely_collected():
        return _run(work, group)


def _local_pool() -> Executor:
    # loky needs no `if __name__ == "__main__"` in the caller's script, and takes functions typed into a notebook.
    from loky import get_reusable_executor

    # loky replaces a worker that has grown or idled, and nothing is lost by it.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped) while")
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    pool = get_reusable_executor(job_count(), timeout=60, env=limits, initializer=_leave_ctrl_c_to_parent)
    _pools.add(pool)
    return pool


def _leave_ctrl_c_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _connect(address: str) -> Any:
    distributed = optional("distributed", "`scheduler=`")
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CurateError(f"No Dask scheduler answers at {address}: {error}") from error

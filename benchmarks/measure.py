"""Timing and memory for benchmarks. A topic is a module here with `run(data, work) -> Iterator[Row]`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """One line of the table, with its figures already written out."""

    measure: str
    curate: str
    peer: str = ""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Peak resident memory of the largest process."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def program(*arguments: object, statuses: tuple[int, ...] = (0,)) -> Cost:
    """Run a program to its end, and say what it and its workers cost."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, arguments)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in statuses:
            raise RuntimeError(f"{arguments} ended with {process.returncode}:\n{errors.read()}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def curate(db: Path, *arguments: object, statuses: tuple[int, ...] = (0,)) -> Cost:
    return program(sys.executable, "-m", "curate", "--db", db, *arguments, statuses=statuses)


def timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start

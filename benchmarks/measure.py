"""Timing and memory for benchmarks. A topic is a module here with `run(data, work) -> Iterator[Row]`."""

import csv
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Row(NamedTuple):
    """One line of the table, with its figures already written out. A topic with other columns sets `HEADINGS`."""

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


# A child's peak memory starts at its parent's, so a small process stands between.
_METER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def program(*arguments: object, statuses: tuple[int, ...] = (0,)) -> Cost:
    """Run a program to its end, and say what it and its workers cost."""
    done = subprocess.run([sys.executable, "-S", "-c", _METER, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in statuses:
        raise RuntimeError(f"{arguments} ended with {done.returncode}:\n{done.stderr}")
    seconds, cpu_seconds, megabytes = map(float, done.stderr.split()[-3:])
    return Cost(seconds, cpu_seconds, megabytes, done.stdout)


def curate(db: Path, *arguments: object, statuses: tuple[int, ...] = (0,)) -> Cost:
    return program(sys.executable, "-m", "curate", "--db", db, *arguments, statuses=statuses)


def timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def read_csv(path: Path) -> list[dict[str, str]]:
    """Keys and results are read without curate, so that its reader cannot flatter it."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))

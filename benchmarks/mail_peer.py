"""The script that a user would write to route mail: RapidOCR with its defaults, then a fuzzy look-up of the name."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from rapidfuzz import fuzz, process

from curate.countries import fold, names_of
from curate.parallel import parallel_map


class Routed(NamedTuple):
    country: str
    confidence: float
    seconds: float
    cpu_seconds: float


def rapidocr_countries(images: Sequence[Path], countries: Collection[str], threads: int = 1) -> Iterator[Routed]:
    """The peer is given curate's own names, and is told which countries occur.

    One thread costs it the least CPU time. Its own default, -1, takes every core.
    """
    names = {
        fold(name.text): code for code in countries for name in names_of(code) if name.kind not in ("code", "other")
    }
    return parallel_map(partial(_route, names, threads), images, batch=2)


@cache
def rapidocr_engine(threads: int = 1) -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": threads})


def _route(names: dict[str, str], threads: int, path: Path) -> Routed:
    engine, start, cpu_start = rapidocr_engine(threads), perf_counter(), process_time()
    lines = engine(np.array(Image.open(path).convert("RGB"))).txts or ()
    guesses = [(0.0, "")]
    for height, line in enumerate(lines[:-4:-1]):
        words = line.split()
        for ending in (fold("".join(words[first:])) for first in range(len(words))[-4:]):
            name, likeness, _ = process.extractOne(ending, names.keys(), scorer=fuzz.ratio)
            # A lower line and a longer name are the better bet.
            guesses.append((likeness - 4 * height + min(len(name), 12) / 2, names[name]))
    score, country = max(guesses)
    return Routed(country, score, perf_counter() - start, process_time() - cpu_start)

"""What the checks on images share: a cached measure of each image, and a crop's legibility."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import regex

from curate.cache import LOST, Arrays, cached_map, recall
from curate.core.cache_keys import cache_key
from curate.core.progress import track
from curate.imaging.clean_line import CleanLine
from curate.imaging.decode import UnreadableImage
from curate.imaging.picture import Picture
from curate.store import Store
from harness.stages.backbones.line_normalization import Framing, strip_of
from harness.stages.backbones.printed import PRINTED
from harness.stages.backbones.protocol import Backbone, Features
from harness.stages.heads.head import untrained_frames


def is_latin(text: str) -> bool:
    """Whether it is mostly in the script that the pretrained reader is trusted with."""
    return text.isascii() or 2 * len(regex.findall(r"\p{Latin}", text)) >= sum(map(str.isalpha, text))


def legible(line: np.ndarray | Features, backbone: Backbone = PRINTED) -> tuple[str, np.ndarray]:
    """What the pretrained reader makes of a crop, and its probability for each letter or digit of that."""
    if isinstance(line, np.ndarray):
        line = backbone.features(strip_of(CleanLine(np.ascontiguousarray(line)), Framing()))
    frames = untrained_frames(backbone, line)
    text = frames.best_path()
    probabilities = np.exp(frames.log_probs.max(1))
    runs = zip(text, frames.align(text), strict=True)
    return text.strip(), np.array([probabilities[start:end].max() for letter, (start, end) in runs if letter.isalnum()])


def per_image(
    store: Store, measure: Callable[[np.ndarray, str], Arrays], keys: Sequence[tuple[str, str]], batch: int
) -> Iterator[Arrays]:
    """`measure(pixels, detail)` for each pair of an image key and a detail; nothing for an image that cannot be had.

    Pictures whose result is in the cache are not even fetched.
    """

    def work(job: tuple[Picture, str]) -> Arrays:
        try:
            return measure(job[0].gray(), job[1])
        except UnreadableImage:
            return {}

    what = cache_key(measure)
    known = list(recall(what, keys))
    wanted = [key for key, found in zip(keys, known, strict=True) if found is None]
    jobs = zip(store.pictures((image for image, _ in wanted), strict=False), (own for _, own in wanted), strict=True)
    made = cached_map(what, work, jobs, key=lambda job: (job[0].image, job[1] if job[0].data else LOST), batch=batch)
    fresh = iter(list(track(made, "Looking at the writing", len(wanted))))
    return (next(fresh) if found is None else found for found in known)

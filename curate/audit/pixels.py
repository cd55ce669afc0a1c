"""Images that are blank, cannot be decoded, or have writing cut off at an edge."""

from collections.abc import Iterator

import numpy as np

from curate.audit.contract import AuditContext, Finding, NotApplicable
from curate.cache import Arrays, cached_map
from curate.core.cache_keys import cache_key
from curate.core.progress import track
from curate.imaging.decode import UnreadableImage
from curate.imaging.picture import Picture

EDGES = ("top", "bottom", "left", "right")
MAX_SIDE = 1200
CUT_STROKES = 3
PRINTED_PIXELS = 2
# Where more images than this have ink at an edge, tight cropping is how the set is made.
UNUSUAL_SHARE = 0.02


def find(context: AuditContext) -> Iterator[Finding]:
    rows = context.rows("id", "image", "text", where="image!=")
    if not rows:
        raise NotApplicable("no item has an image")
    lost = set()

    def pictures() -> Iterator[Picture]:
        for picture in context.store.pictures((image for _, image, _ in rows), strict=False):
            if not picture.data:
                lost.add(picture.image)
            yield picture

    surveys = cached_map(cache_key(survey), survey, pictures(), key=lambda p: (p.image, str(len(p.data))), batch=100)
    clipped = []
    touching = 0
    for (item_id, image, text), found in zip(rows, track(surveys, "Looking at images", len(rows)), strict=True):
        readable, marks, *cuts = found["counts"].tolist()
        if image in lost:
            yield Finding(item_id, "unreadable", 1.0, "its file is gone, changed or damaged: `curate check` says which")
        elif not readable:
            yield Finding(item_id, "unreadable", 1.0, "the image cannot be decoded")
        elif not marks and text != "":
            yield Finding(item_id, "blank", 0.95, "there is no writing on the image")
        elif max(cuts) >= CUT_STROKES:
            reason = f"{max(cuts)} strokes run off the {EDGES[cuts.index(max(cuts))]} edge"
            clipped.append(Finding(item_id, "clipped", 0.5, reason))
        touching += max(cuts) > 0
    for finding in clipped:
        finding.listed = touching <= max(UNUSUAL_SHARE * len(rows), 1)
        yield finding


def survey(picture: Picture) -> Arrays:
    """Whether it decodes, how many marks are larger than dust, and how many strokes each edge cuts."""
    from curate.imaging.binarization import binarize
    from curate.imaging.components import HEIGHT, WIDTH, components, select
    from curate.imaging.raster import scaled

    try:
        pixels = picture.gray()
    except UnreadableImage:
        return {"counts": np.zeros(2 + len(EDGES), np.int32)}
    pixels = scaled(pixels, min(1, MAX_SIDE / max(pixels.shape)))
    labels, stats = components(binarize(pixels).mask)
    widths, heights = stats[:, WIDTH], stats[:, HEIGHT]
    is_mark = np.maximum(widths, heights) >= np.clip(min(pixels.shape) / 8, 3, 7)
    # Rules, frames and cancellation lines run off the edge by design.
    is_writing = is_mark & (widths < pixels.shape[1] / 2) & (heights > 2) & (widths > 2)
    edges = (labels[0], labels[-1], labels[:, 0], labels[:, -1])
    cuts = [_cut_strokes(select(edge, is_writing) > 0) for edge in edges]
    return {"counts": np.array([1, is_mark.sum(), *cuts], np.int32)}


def _cut_strokes(inked: np.ndarray) -> int:
    """How many strokes cross an edge. Alike and evenly spaced ones, such as a postmark's waves, count as one."""
    from curate.imaging.components import runs_in

    if not inked.any():
        return 0
    starts, ends = runs_in(inked).T
    if len(starts) < CUT_STROKES:
        return len(starts)
    return 1 if max(np.ptp(ends - starts), np.ptp(np.diff(starts))) <= PRINTED_PIXELS else len(starts)

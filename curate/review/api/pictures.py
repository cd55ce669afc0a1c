"""Images by item id, in a form that browsers show: whole, small, or cut to a box or a line."""

import threading
from functools import lru_cache

from flask import Blueprint, Response, jsonify
from PIL import Image

from curate.core.errors import CurateError
from curate.imaging.decode import UnreadableImage, decode, encode, suffix_of
from curate.review.api.parameters import Parameters
from curate.review.api.state import app_state
from curate.store import Store
from curate.store.pictures import picture_of

routes = Blueprint("pictures", __name__)

AS_THEY_ARE = {".png": "image/png", ".jpg": "image/jpeg", ".webp": "image/webp"}
LONGEST_SIDE = 6000
LINE_SIDE = 3000
THUMBNAIL_SIDE = 1600
"""Up to this size a picture that was made smaller or cut out is remembered."""
PNG_PIXELS = 2_000_000
"""A larger grey or coloured scan goes as a JPEG, which is many times quicker to write."""

Box = tuple[int, ...]
_room = threading.Semaphore(2)
"""Large scans must not pile up in memory."""
_cutting = threading.Lock()
"""A page's crops wait for one decoding, and share it."""


@routes.get("/image")
def image() -> Response:
    """`fit` bounds the longer side. `left`, `top`, `right` and `bottom` cut a box out. `view` counts from 1."""
    parameters, store = Parameters.now(), app_state().store
    item_id, fit = parameters.text("id"), min(parameters.number("fit") or LONGEST_SIDE, LONGEST_SIDE)
    box = (
        tuple(parameters.number(side) for side in ("left", "top", "right", "bottom"))
        if parameters.flag("right")
        else ()
    )
    key, width, height = picture_of(store, item_id)
    if view := parameters.number("view"):
        data, kind = _encoded(_view(store, item_id, view), fit)
    else:
        # Sending a small file as it is costs less than making it smaller still.
        whole = not box and max(width, height) <= min(2 * fit, LONGEST_SIDE)
        render = _remembered if fit <= THUMBNAIL_SIDE and not whole else _rendered
        data, kind = render(store, key, box, fit, whole)
    # An `img` cannot tell why it failed, so the page asks again with `probe` for the error alone.
    return jsonify({}) if parameters.flag("probe") else Response(data, mimetype=kind)


@routes.get("/line")
def line() -> Response:
    """What is inside `polygon`, straightened along `baseline` if there is one."""
    import numpy as np

    from curate.imaging.crops import cut_out

    parameters, store = Parameters.now(), app_state().store
    polygon, baseline = parameters.points("polygon"), parameters.points("baseline")
    if len(polygon) < 3 or not np.isfinite([*polygon, *baseline]).all():
        raise CurateError("A line needs at least three corners, each a pair of numbers.")
    with _cutting:
        pixels = np.asarray(_decoded(store, picture_of(store, parameters.text("id"))[0]))
        cut = cut_out(pixels, polygon, baseline)
    data, kind = _encoded(Image.fromarray(cut), LINE_SIDE)
    return Response(data, mimetype=kind)


def _rendered(store: Store, key: str, box: Box, fit: int, whole: bool) -> tuple[bytes, str]:
    if whole:
        data = store.picture(key).data
        suffix, plain = suffix_of(data)
        if plain and suffix in AS_THEY_ARE:
            return data, AS_THEY_ARE[suffix]
    if not box:
        with _room:
            picture = store.picture(key)
            return _encoded(decode(picture.data, picture.page, at_least=fit), fit)
    with _cutting:
        pixels = _decoded(store, key)
    left, top = min(box[0], pixels.width - 1), min(box[1], pixels.height - 1)
    right, bottom = min(max(box[2], left + 1), pixels.width), min(max(box[3], top + 1), pixels.height)
    return _encoded(pixels.crop((left, top, right, bottom)), fit)


_remembered = lru_cache(maxsize=400)(_rendered)


@lru_cache(maxsize=2)
def _decoded(store: Store, key: str) -> Image.Image:
    picture = store.picture(key)
    return decode(picture.data, picture.page)


def _view(store: Store, item_id: str, number: int) -> Image.Image:
    from curate.views import item_views

    views = item_views(store, item_id)
    if number > len(views):
        raise UnreadableImage(f"{item_id} has only {len(views)} views.")
    return Image.fromarray(views[number - 1][1].gray())


def _encoded(pixels: Image.Image, fit: int) -> tuple[bytes, str]:
    if (scale := fit / max(pixels.size)) < 1:
        size = max(1, round(pixels.width * scale)), max(1, round(pixels.height * scale))
        pixels = pixels.resize(size, Image.Resampling.HAMMING, reducing_gap=1.5)
    bilevel = pixels.getcolors(2) is not None
    if not bilevel and (pixels.mode == "RGB" or pixels.width * pixels.height > PNG_PIXELS):
        return encode(pixels, "JPEG", quality=92), "image/jpeg"
    return encode(pixels, "PNG", compress_level=1), "image/png"

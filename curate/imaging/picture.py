"""An image as the store and the workers pass it around."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from curate.imaging import png
from curate.imaging.decode import MAX_PIXELS, UnreadableImage, decode, from_memory, only_page, read_bytes

if TYPE_CHECKING:
    import numpy as np

    ImageSource = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | np.ndarray

FLAT = 48
"""A step in grey that is too small to be the edge of clear writing."""


@dataclass(frozen=True, slots=True)
class Picture:
    """An original or a view, still encoded, so that it is cheap to send to a worker."""

    image: str
    """The original's key: see `image_key`."""
    data: bytes
    page: int = 0
    recipe: str = ""
    """For a view, the serialized recipe that makes it from the original."""

    @classmethod
    def from_file(cls, path: str | Path, page: int = 0) -> Picture:
        return cls.from_bytes(read_bytes(path), page)

    @classmethod
    def from_bytes(cls, data: bytes, page: int = 0) -> Picture:
        return cls(image_key(hashlib.sha256(data).hexdigest(), page), data, page)

    def gray(self) -> np.ndarray:
        """Rows of uint8, 0 for black."""
        import numpy as np

        if not self.page and (small := png.small_gray(self.data)):
            pixels = np.asarray(small)
        else:
            pixels = _clearest(decode(self.data, self.page, gray=True), lambda: decode(self.data, self.page))
        if not self.recipe:
            return pixels
        from curate.imaging.distortions.rendering import render

        return render(pixels, self.recipe)


def gray_of(image: ImageSource) -> np.ndarray:
    """Rows of uint8, 0 for black, from a path, a file's bytes, a Pillow image, or a grey, RGB or RGBA array."""
    import numpy as np

    if isinstance(image, str | os.PathLike):
        try:
            return gray_of(read_bytes(os.fspath(image)))
        except UnreadableImage as error:
            raise UnreadableImage(f"{os.fspath(image):.200}: {error}") from error
    if isinstance(image, bytes | bytearray | memoryview):
        return Picture("", only_page(bytes(image))).gray()
    if not isinstance(image, Image.Image | np.ndarray):
        raise UnreadableImage(
            f"an image is a path, a file's bytes, a Pillow image or a NumPy array, not {type(image).__name__}"
        )
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.ndim == 2 and 0 < image.size <= MAX_PIXELS:
        return np.ascontiguousarray(image)
    upright = from_memory(image)
    return _clearest(upright.convert("L"), lambda: upright)


def _clearest(gray: Image.Image, in_colour: Callable[[], Image.Image]) -> np.ndarray:
    """Ink may differ from its paper in hue alone, and then shows best in one channel."""
    import numpy as np

    pixels = np.asarray(gray)
    if (contrast := _contrast(pixels)) < FLAT and (colours := in_colour()).mode == "RGB":
        best = max(map(np.asarray, colours.split()), key=_contrast)
        return best if _contrast(best) > 3 * contrast else pixels
    return pixels


def _contrast(pixels: np.ndarray) -> int:
    """The largest step between nearby pixels, away from the edges. Uneven light and a border add nothing to it."""
    top, left = (side // 10 for side in pixels.shape)
    step = 1 + min(2, min(pixels.shape) // 100)
    sample = pixels[top : -top or None : step, left : -left or None : step].astype("int16")
    return int(abs(sample[:, 2:] - sample[:, :-2]).max(initial=0))


def image_key(sha256: str, page: int = 0) -> str:
    return f"{sha256}-{page}" if page else sha256

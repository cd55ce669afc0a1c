"""An image as the store and the workers pass it around."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from curate.imaging.decode import decode, read_bytes

if TYPE_CHECKING:
    import numpy as np


FLAT = 48
"""A range of greys that is too narrow to hold clear writing."""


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
        data = read_bytes(path)
        return cls(image_key(hashlib.sha256(data).hexdigest(), page), data, page)

    def gray(self) -> np.ndarray:
        """Rows of uint8, 0 for black."""
        import numpy as np

        pixels = np.asarray(decode(self.data, self.page, gray=True))
        if np.ptp(pixels[::3, ::3]) < FLAT and (colours := decode(self.data, self.page)).mode == "RGB":
            # Ink may differ from its paper in hue alone, and then shows best in one channel.
            pixels = max((pixels, *map(np.asarray, colours.split())), key=np.std)
        if not self.recipe:
            return pixels
        from curate.imaging.distortions.rendering import render

        return render(pixels, self.recipe)


def image_key(sha256: str, page: int = 0) -> str:
    return f"{sha256}-{page}" if page else sha256

"""A synthetic piece of mail, as it is planned and then drawn."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from curate.core.records import Record, Region
from curate.imaging.decode import encode
from curate.imaging.picture import Picture
from harness.synth.addresses import Address
from harness.synth.writers import Writer


@dataclass(frozen=True, slots=True)
class Piece:
    id: str
    writer: Writer
    address: Address
    seed: int
    typed: str
    """The country as the faulty truth has it."""
    fault: str = ""
    """A key of `pieces.FAULTS`, if `typed` has one."""
    mark: str = ""
    """One of `MARKS`, if there is noise on the name."""
    duplicate_of: str = ""
    """The piece that this is a rescan of."""
    turns: int | None = None
    """For an envelope or a whole piece, its clockwise quarter turns from upright."""
    sender: Address | None = None
    form: str = ""
    """For a whole piece, which kind it is: a key of `whole.SHARES`."""
    pixels: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.uint8), compare=False, repr=False)
    regions: list[Region] = field(default_factory=list, repr=False)
    """The destination's lines, words and glyphs. On a whole piece its block comes first."""
    clutter: list[list[Region]] = field(default_factory=list, repr=False)
    """All else on a whole piece: for each thing its block, with a `type` and a `style`, and then its lines."""

    @property
    def country(self) -> str:
        return self.address.country

    @property
    def text(self) -> str:
        return "\n".join(self.address.lines)

    def sample(self) -> tuple[Record, Picture]:
        """The true record and its picture, as trainers take them."""
        record = Record(
            self.id, fields={"country": self.country} if self.country else {}, groups={"writer": self.writer.name}
        )
        return sample_of(replace(record, regions=self.regions), self.pixels)


def sample_of(record: Record, pixels: np.ndarray) -> tuple[Record, Picture]:
    """The record, told of its picture, and the picture as a PNG file, or a JPEG file if it is in colour."""
    image = Image.fromarray(pixels)
    bilevel = not ((pixels > 0) & (pixels < 255)).any()
    if pixels.ndim == 3:
        data, suffix = encode(image, "JPEG", quality=85), "jpg"
    else:
        data, suffix = encode(image.convert("1", dither=Image.Dither.NONE) if bilevel else image), "png"
    picture = Picture.from_bytes(data)
    return replace(record, file=f"{record.id}.{suffix}", image=picture.image, size=image.size), picture

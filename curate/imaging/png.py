"""Checking and decoding a small, plain PNG. Opening such a file takes Pillow longer than its pixels do."""

import math
import struct
import zlib

from PIL import Image

MAX_UNPACKED_BYTES = 1_000_000
"""Past this, unpacking is most of the work, and Pillow does that sooner."""
MAX_DECODED_PIXELS = 10_000
"""Likewise for decoding, which unpacks a second time."""
_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_BITS = {(0, 1): 1, (0, 8): 8, (2, 8): 24, (4, 8): 16, (6, 8): 32}
"""Of a pixel, by colour type and depth."""
_HARMLESS = {b"pHYs": 9, b"gAMA": 4, b"sRGB": 1, b"tIME": 7}
"""Chunks that neither turn an image nor can stop its decoding, with their lengths."""


def small_gray(data: bytes) -> Image.Image | None:
    """The `L` image of a sound grey file of about a character's size. None says only: ask Pillow."""
    if not data.startswith(_START) or data[25:26] != b"\0":
        return None
    if math.prod(struct.unpack_from(">II", data, 16)) > MAX_DECODED_PIXELS or not (found := _checked(data)):
        return None
    mode = "1" if data[24] == 1 else "L"
    return Image.frombytes(mode, *found, "zip", mode).convert("L")


def sound_size(data: bytes) -> tuple[int, int] | None:
    """The width and height, if every checksum is right and the pixels are all there. None says only: ask Pillow."""
    return found[0] if (found := _checked(data)) else None


def _checked(data: bytes) -> tuple[tuple[int, int], bytes] | None:
    """A sound file's size, and its packed rows."""
    if not data.startswith(_START) or len(data) < 57 or any(data[26:29]):
        return None
    width, height, depth, colour = struct.unpack_from(">IIBB", data, 16)
    row = 1 + (width * _BITS.get((colour, depth), 0) + 7) // 8
    if row == 1 or not 0 < row * height <= MAX_UNPACKED_BYTES:
        return None
    parts, at, kind = [], 8, b""
    try:
        while kind != b"IEND":
            length, kind = struct.unpack_from(">I4s", data, at)
            end = at + 8 + length
            if zlib.crc32(data[at + 4 : end]).to_bytes(4) != data[end : end + 4]:
                return None
            if kind == b"IDAT":
                parts.append(data[at + 8 : end])
            elif at > 8 and kind != b"IEND" and (parts or _HARMLESS.get(kind) != length):
                return None
            at = end + 4
        stream = zlib.decompressobj()
        rows = stream.decompress(packed := b"".join(parts), row * height + 1)
    except (struct.error, zlib.error):
        return None
    # Each row starts with the number of its filter.
    return ((width, height), packed) if stream.eof and len(rows) == row * height and max(rows[::row]) < 5 else None

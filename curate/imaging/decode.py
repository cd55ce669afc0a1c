"""The one place where image files become pixels: upright, eight bits deep, transparency on white."""

from __future__ import annotations

import hashlib
import io
import math
import os
import stat
import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

from curate.core import zips
from curate.core.errors import CurateError
from curate.imaging import png

if TYPE_CHECKING:
    import numpy as np

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
"""Of the files that other programs can be expected to read."""
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "JPEG2000", "GIF", "PPM", "AVIF")
KINDS = "PNG, JPEG, TIFF, BMP, WebP, JPEG 2000, HEIC, AVIF, GIF, PNM or PDF"
PAGED = ("TIFF", "PDF")
"""Further frames of other formats are thumbnails or animation."""
MAX_PIXELS = 150_000_000  # An A3 sheet at 800 dpi has 124 million.
MAX_BYTES = 500_000_000
MAX_PAGES = 5_000
# Carrying this much along costs less than opening the file again.
SMALL_FILE = 8000
_SUFFIX_OF = {"JPEG": ".jpg", "MPO": ".jpg", "TIFF": ".tif", "JPEG2000": ".jp2", "HEIF": ".heic", "PPM": ".pnm"}

Inspection = tuple[str, dict[int, tuple[int, int]], str, bytes | None]
"""An image file's SHA-256, its `page_sizes`, what is wrong with it, and its bytes if they are few."""

# Pillow only warns until twice its limit; `_select` refuses from the header.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadableImage(CurateError):
    """The file is missing, damaged, too large or not an image. The message is the cause alone."""


def read_bytes(path: str | Path) -> bytes:
    try:
        # For a small image, making a Path or asking the disk twice costs more than reading it.
        try:
            status = os.stat(path)  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            _check_size(zips.size_of(path))
            return zips.read_file(path)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableImage("no such image")
        _check_size(status.st_size)
        with io.FileIO(path) as file:
            data = file.read(status.st_size)
            return data if len(data) == status.st_size else data + file.readall()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise UnreadableImage("no such image") from error
    except OSError as error:
        raise UnreadableImage(error.strerror or str(error)) from error


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableImage(f"larger than the limit of {MAX_BYTES // 10**6} MB")


def _is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def may_have_pages(data: bytes) -> bool:
    return data.startswith((b"II", b"MM")) or _is_pdf(data)


def decode(data: bytes, page: int = 0, *, gray: bool = False, at_least: int = 0) -> Image.Image:
    """The page as an upright `L` or `RGB` image; always `L` with `gray`.

    For a thumbnail, `at_least` lets a JPEG come smaller, which is much quicker, with a longer side no less than that.
    """
    with _opened(data) as image:
        _select(image, page)
        share = min(1, at_least / max(image.size)) if at_least else 1
        image.draft("L" if gray else None, (math.ceil(image.width * share), math.ceil(image.height * share)))
        return _upright(image, gray)


def only_page(data: bytes) -> bytes:
    """The file as it is, unless it has further pages, which a reader of one image would pass over."""
    with _opened(data) as image:
        if image.format in PAGED and getattr(image, "is_animated", False):
            raise UnreadableImage(f"a {image.format} with several pages, which `read_files` reads one by one")
    return data


def from_memory(source: Image.Image | np.ndarray) -> Image.Image:
    """A Pillow image or an array, as `decode` would give it from a file. The original is left as it is."""
    with _explained():
        image = source if isinstance(source, Image.Image) else _from_array(source)
        if not image.width * image.height:
            raise UnreadableImage("the image has no pixels")
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        try:
            return _upright(image.copy())
        except AssertionError as error:
            # How Pillow says that the `with` block which opened the image ended before its pixels were loaded.
            raise UnreadableImage("the image's file is closed") from error


def single_pages(data: bytes, pages: Iterable[int]) -> Iterator[bytes]:
    """Those pages of a TIFF or a PDF, each as a file of its own that decodes to the same pixels.

    Sending the whole file with each page, and seeking from its start, would cost the square of its length.
    """
    with _opened(data) as image:
        for page in pages:
            _select(image, page)
            if image.format == "PDF":
                yield image.page_as_pdf()
            else:
                yield encode(image if image.mode == "1" else _upright(image, copy=True), compress_level=1)


def pdf_page_file(data: bytes, page: int) -> bytes:
    """A PDF's page as an image file: the embedded JPEG if that shows the same, and else a PNG."""
    with _opened(data) as image:
        _select(image, page)
        jpeg, pixels = image.embedded_jpeg(), _upright(image)
    with suppress(UnreadableImage):
        if jpeg and decode(jpeg, gray=pixels.mode == "L").tobytes() == pixels.tobytes() and suffix_of(jpeg)[1]:
            return jpeg
    return encode(pixels, compress_level=1)


def page_sizes(data: bytes) -> dict[int, tuple[int, int]]:
    """The upright width and height of each page, by the number that `decode` takes, which counts thumbnails too.

    Every page is decoded, since a sound header proves little.
    """
    if (size := png.sound_size(data)) and math.prod(size) <= MAX_PIXELS:
        return {0: size}
    with _opened(data) as image:
        sizes, pages = {}, _pages(image)
        for number, page in enumerate(pages, 1):
            try:
                _select(image, page)
                image.check() if image.format == "PDF" else image.load()
            except OSError as error:
                raise OSError(f"page {number}: {error}" if len(pages) > 1 else error) from error
            sizes[page] = _upright_size(image)
        return sizes


def nth_page(path: str | Path, number: int) -> int:
    """What `decode` calls a file's nth page, from 0."""
    with _explained(), zips.open_file(path) as file, _opened(file) as image:
        if not (found := _pages(image, number + 1)[number:]):
            raise UnreadableImage(f"it has no page {number + 1}")
        return found[0]


def inspect(source: str | bytes) -> Inspection:
    """For an import. It is here so that a worker need not load the store's libraries."""
    try:
        data = source if isinstance(source, bytes) else read_bytes(source)
        return hashlib.sha256(data).hexdigest(), page_sizes(data), "", data if len(data) < SMALL_FILE else None
    except UnreadableImage as error:
        return "", {}, str(error), None


def orientation(data: bytes) -> int:
    """The EXIF orientation that `decode` undoes; 1 for none."""
    with _opened(data) as image:
        return _orientation(image)


def size_and_orientation(path: str | Path, page: int = 0) -> tuple[tuple[int, int], int]:
    """A page's upright size and its EXIF orientation, from the file's header alone."""
    with _explained(), zips.open_file(path) as file, _opened(file) as image:
        _select(image, page)
        return _upright_size(image), _orientation(image)


def suffix_of(data: bytes) -> tuple[str, bool]:
    """The file's usual extension, and whether any program shows it as `decode` does.

    Not so with an EXIF turn, transparency, more than eight bits, several pages, or a format that few programs read.
    """
    with _opened(data) as image:
        suffix = _SUFFIX_OF.get(str(image.format), f".{image.format}".lower())
        plain = image.mode in ("1", "L", "P", "RGB") and not image.has_transparency_data and _orientation(image) == 1
        several = image.format == "TIFF" and getattr(image, "is_animated", False)
        return suffix, plain and suffix in SUFFIXES and not (several or _is_negative(image))


def encode(pixels: np.ndarray | Image.Image, format: str = "PNG", **options: Any) -> bytes:
    buffer = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(buffer, format, **options)
    return buffer.getvalue()


@contextmanager
def _opened(data: bytes | IO[bytes]) -> Iterator[Any]:
    with _explained(), _open(io.BytesIO(data) if isinstance(data, bytes) else data) as image:
        yield image


def _open(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except Image.UnidentifiedImageError:
        # The plug-ins are loaded only for a file that needs one.
        file.seek(0)
        start = file.read(1024)
        file.seek(0)
        if _is_pdf(start):
            from curate.imaging.pdf import PdfImage

            return PdfImage(file)
        if start[4:8] == b"ftyp":
            from pi_heif import HeifImageFile

            return HeifImageFile(file)
        raise


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Image.UnidentifiedImageError as error:
        raise UnreadableImage(f"not a {KINDS} image") from error
    except Image.DecompressionBombError as error:
        raise UnreadableImage(f"over the limit of {MAX_PIXELS:,} pixels") from error
    except PermissionError as error:
        raise UnreadableImage(error.strerror or str(error)) from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError, struct.error) as error:
        raise UnreadableImage(f"damaged image ({error})") from error


def _pages(image: Any, most: int = MAX_PAGES + 1) -> list[int]:
    if image.format not in PAGED:
        return [0]
    pages = _tiff_pages(image, most) if image.format == "TIFF" else list(range(min(most, image.n_frames)))
    if len(pages) > MAX_PAGES:
        raise UnreadableImage(f"it has more than the limit of {MAX_PAGES:,} pages")
    return pages or [0]


def _tiff_pages(image: Any, most: int) -> list[int]:
    """Its frames but its thumbnails and masks."""
    pages: list[int] = []
    with suppress(EOFError):
        for frame in range(4 * MAX_PAGES):
            try:
                image.seek(frame)
            except SyntaxError:
                # Pillow has no mode for a mask, but has read its tags.
                if not _is_extra(image):
                    raise
            pages += [frame] * (not _is_extra(image))
            if len(pages) == most:
                break
    return pages


def _is_extra(image: Any) -> bool:
    return bool(image.tag_v2.get(Tag.NewSubfileType, 0) & 0b101) or image.tag_v2.get(Tag.SubfileType) == 2


def _is_negative(image: Any) -> bool:
    """Pillow heeds a TIFF's white-is-zero only up to eight bits, and assumes it of any grey TIFF that does not say."""
    if image.format != "TIFF":
        return False
    zero, deep = image.tag_v2.get(Tag.PhotometricInterpretation), image.mode.startswith(("I", "F"))
    return zero == 0 if deep else zero is None and image.mode == "L"


def _from_array(array: np.ndarray) -> Image.Image:
    import numpy as np

    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4) or not array.size:
        raise UnreadableImage(f"an array is height × width, or height × width × up to 4 channels, not {array.shape}")
    if array.dtype.kind not in "buif":
        raise UnreadableImage(f"an array holds numbers, not {array.dtype}")
    if array.dtype != np.uint8:
        # Such as pixels that were standardized for a network. Clipping those would read as something else.
        if not (np.isfinite(array).all() and array.min() >= 0):
            raise UnreadableImage("an array's values are 0 for black and up, and this has negative or missing ones")
        array = _scaled(array)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)


def _scaled(pixels: np.ndarray | Image.Image) -> np.ndarray:
    """To eight bits. Pillow's own conversion clips, and scanners often fill only 10, 12 or 14 of 16."""
    import numpy as np

    deep = np.asarray(pixels, dtype=np.float32)
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if deep.max() < 2**bits), deep.max())
    return np.rint(deep.clip(0, white) * (255 / white)).astype(np.uint8)


def _upright(image: Image.Image, gray: bool = False, copy: bool = False) -> Image.Image:
    negative = _is_negative(image)
    image.load()
    image = image.copy() if copy or image.format == "PDF" else image
    ImageOps.exif_transpose(image, in_place=True)
    image = _eight_bits(image, "L" if gray or Image.getmodebase(image.mode) == "L" else "RGB")
    return ImageOps.invert(image) if negative else image


def _orientation(image: Image.Image) -> int:
    # Asking a PNG for tags that it does not announce would decode it.
    tagged = image.format == "TIFF" or image.info.keys() & {"exif", "xmp", "Raw profile type exif"}
    turn = image.getexif().get(Tag.Orientation) if tagged else 1
    return turn if isinstance(turn, int) and 1 <= turn <= 8 else 1


def _upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow turns a TIFF by itself.
    return image.size[::-1] if image.format != "TIFF" and _orientation(image) >= 5 else image.size


def _select(image: Image.Image, page: int) -> None:
    # A HEIC file opens at its main picture, which need not be its first.
    if page or image.format in PAGED:
        image.seek(page)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError


def _eight_bits(image: Image.Image, mode: str) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        return Image.fromarray(_scaled(image))
    if image.mode == "LAB":
        image = image.convert("RGB")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)

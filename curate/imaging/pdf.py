"""A PDF's pages as the frames of a Pillow image: the embedded scan where a page is one, and else the page rendered."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image, ImageChops, ImageFile

DPI = 300
"""For a page that has no scan to take its resolution from."""
MAX_RENDERED_PIXELS = 70_000_000  # An A3 sheet at 600 dpi.
COVERS = 0.01
"""How far, as a share of the page, a scan's edges may lie from the page's."""

# PDFium must not be entered by two threads at once, even for different files.
_lock = threading.RLock()


class _Plan(NamedTuple):
    size: tuple[int, int]
    images: list[Any]
    scan: Any = None
    """The image that is the whole page, if one is."""
    axes: tuple[int, ...] = ()
    """How the scan lies on the turned page: the first four entries of its matrix, as -1, 0 or 1."""


class PdfImage(ImageFile.ImageFile):
    """It is not registered with Pillow, so that what `Image.open` takes in the caller's program stays as it is."""

    format = "PDF"
    format_description = "PDF pages"

    def _open(self) -> None:
        assert self.fp is not None
        with _pdfium():
            self._document = pdfium.PdfDocument(self.fp.read())
            self.n_frames = len(self._document)
        self.is_animated, self._frame, self._mode, self._size = self.n_frames > 1, -1, "RGB", (1, 1)
        try:
            self.seek(0)
        except BaseException:
            self.__exit__()
            raise

    def seek(self, frame: int) -> None:
        if not 0 <= frame < self.n_frames:
            raise EOFError(f"it has no page {frame + 1}")
        if frame != self._frame:
            with self._page(frame) as page:
                self._size = _plan(page).size
            self._frame, self._im = frame, None

    def tell(self) -> int:
        return self._frame

    def load(self) -> Any:
        if self._im is None:
            with self._page(self._frame) as page:
                pixels = _pixels(page, _plan(page))
            self.im, self._mode = pixels.im, pixels.mode
        return Image.Image.load(self)

    def check(self) -> None:
        """Decode the page's images. Rendering would pass over a damaged one, and leave the page white."""
        with self._page(self._frame) as page:
            for image in _plan(page).images:
                image.get_bitmap()

    def page_as_pdf(self) -> bytes:
        with _pdfium(), closing(pdfium.PdfDocument.new()) as single:
            single.import_pages(self._document, [self._frame])
            single.save(buffer := io.BytesIO())
        return buffer.getvalue()

    def embedded_jpeg(self) -> bytes | None:
        """The scan's own file. The PDF may turn, invert or mask it."""
        with self._page(self._frame) as page:
            scan = _plan(page).scan
            if scan is None or scan.get_filters(skip_simple=True) != ["DCTDecode"]:
                return None
            return bytes(scan.get_data(decode_simple=True))

    def __exit__(self, *_: object) -> None:
        with _lock:
            self._document.close()

    @contextmanager
    def _page(self, frame: int) -> Iterator[Any]:
        with _pdfium(), closing(self._document[frame]) as page:
            yield page


@contextmanager
def _pdfium() -> Iterator[None]:
    with _lock:
        try:
            yield
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise PermissionError("the PDF needs a password. Save a copy without one") from error
            raise OSError(str(error).rstrip(".")) from error


def _plan(page: Any) -> _Plan:
    width, height = page.get_size()
    if not min(width, height) > 0:
        raise OSError("a page has no area")
    drawn = [part for part in page.get_objects() if _is_visible(part)]
    images = [part for part in drawn if part.type == raw.FPDF_PAGEOBJ_IMAGE and min(part.get_px_size()) > 0]
    if any(math.prod(image.get_px_size()) > (Image.MAX_IMAGE_PIXELS or math.inf) for image in images):
        raise Image.DecompressionBombError
    # Text that lies under the scan is an OCR layer, as invisible text is.
    on_top = images and drawn[-1] is images[0] and all(part.type == raw.FPDF_PAGEOBJ_TEXT for part in drawn[:-1])
    if on_top and not _is_annotated(page) and (axes := _covering(page, _placement(images[0]))):
        across, down = images[0].get_px_size()
        return _Plan((across, down) if axes[0] else (down, across), images, images[0], axes)
    # Scanners that compress text and background apart give each its own resolution.
    areas = [(math.prod(image.get_px_size()), _area(_placement(image))) for image in images]
    scale = max((math.sqrt(pixels / area) for pixels, area in areas if area > width * height / 4), default=0)
    if not scale or any(part.type == raw.FPDF_PAGEOBJ_TEXT for part in drawn):
        scale = max(scale, DPI / 72)
    scale = min(scale, math.sqrt(MAX_RENDERED_PIXELS / (width * height)))
    return _Plan((max(1, round(width * scale)), max(1, round(height * scale))), images)


def _is_visible(part: Any) -> bool:
    if part.type == raw.FPDF_PAGEOBJ_TEXT:
        return raw.FPDFTextObj_GetTextRenderMode(part) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return part.type != raw.FPDF_PAGEOBJ_FORM


def _is_annotated(page: Any) -> bool:
    """A stamp, a signature or a black bar is part of what the page shows. A link is not."""
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if kind != raw.FPDF_ANNOT_LINK:
            return True
    return False


def _placement(part: Any) -> Any:
    matrix = part.get_matrix()
    while (part := part.container) is not None:
        matrix = matrix.multiply(part.get_matrix())
    return matrix


def _area(matrix: Any) -> float:
    return abs(matrix.a * matrix.d - matrix.b * matrix.c)


def _covering(page: Any, matrix: Any) -> tuple[int, ...]:
    """The image's axes, if its corners are the page's."""
    left, bottom, right, top = page.get_bbox()
    centred = matrix.translate(-(left + right) / 2, -(bottom + top) / 2).scale(1 / (right - left), 1 / (top - bottom))
    turned = centred.rotate(page.get_rotation())
    axes = turned.get()[:4]
    whole = tuple(map(round, axes))
    off = max(*map(abs, turned.on_point(0.5, 0.5)), *(abs(a - b) for a, b in zip(axes, whole, strict=True)))
    return whole if off <= COVERS and tuple(map(abs, whole)) in ((1, 0, 0, 1), (0, 1, 1, 0)) else ()


def _pixels(page: Any, plan: _Plan) -> Image.Image:
    width, height = plan.size
    if plan.scan is None:
        bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT)
        pixels = bitmap.to_pil()
    else:
        # Drawn at one pixel a point, the scan is not resampled, and its masks and colour space are applied.
        a, b, c, d = plan.axes
        plan.scan.set_matrix(pdfium.PdfMatrix(a * width, b * height, c * width, d * height))
        bitmap = plan.scan.get_bitmap(render=True, scale_to_original=False)
        scan, pixels = bitmap.to_pil(), Image.new("RGB", plan.size, "white")
        pixels.paste(scan, mask=scan)
    red, green, blue = pixels.split()
    return pixels if any(ImageChops.difference(red, other).getbbox() for other in (green, blue)) else red

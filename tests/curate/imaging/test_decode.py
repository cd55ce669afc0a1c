import io
import re
import zlib

import numpy as np
import pytest
from PIL import Image, PngImagePlugin, TiffImagePlugin

from curate.core.geometry import bounds, box_polygon
from curate.formats.frames import Frame
from curate.imaging import png
from curate.imaging.decode import FORMATS, UnreadableImage, decode, encode, page_sizes, size_and_orientation, suffix_of
from curate.imaging.picture import Picture
from curate.store import Store

DRAWING = np.full((20, 40), 255, np.uint8)
DRAWING[:5, :10] = 0


def saved(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def gray(data, page=0):
    return np.asarray(decode(data, page, gray=True))


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_drawing(format):
    data = saved(Image.fromarray(DRAWING), format)
    assert np.array_equal(gray(data) < 128, DRAWING < 128)
    assert suffix_of(data)[1] == (format in ("PNG", "JPEG", "TIFF", "BMP", "WEBP"))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("turn", range(1, 9))
def test_pixels_sizes_and_boxes_agree_about_exif_rotation(tmp_path, format, turn):
    exif = Image.Exif()
    exif[274] = turn
    data = saved(Image.fromarray(DRAWING), format, exif=exif)
    (tmp_path / "scan").write_bytes(data)
    size = (20, 40) if turn >= 5 else (40, 20)
    assert [decode(data).size] == list(page_sizes(data).values()) == [size]
    assert size_and_orientation(tmp_path / "scan") == (size, turn)
    assert suffix_of(data)[1] == (turn == 1)
    rows, columns = np.nonzero(gray(data) < 128)
    frame = Frame((40, 20), size, turn)
    moved = frame.to_image(box_polygon(0, 0, 10, 5))
    assert bounds(moved) == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert frame.to_file(moved) == box_polygon(0, 0, 10, 5)


@pytest.mark.parametrize("photometric", [0, 1])
def test_bilevel_tiffs_are_dark_on_light_whatever_zero_means(photometric):
    data = saved(Image.fromarray(DRAWING > 0), "TIFF", compression="group4", tiffinfo={262: photometric})
    assert Image.open(io.BytesIO(data)).tag_v2[262] == photometric
    assert np.array_equal(gray(data), DRAWING)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("white", [65535, 4095])
def test_sixteen_bits_are_rescaled_and_not_clipped(format, white):
    data = saved(Image.fromarray(np.array([[0, white // 3, white]], np.uint16)), format)
    assert gray(data).tolist() == [[0, 85, 255]]
    assert not suffix_of(data)[1]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparent_black_is_paper(mode):
    ink = Image.new("RGBA", (40, 20))
    ink.putalpha(Image.fromarray(255 - DRAWING))
    assert np.array_equal(gray(saved(ink.convert(mode), "PNG")), DRAWING)


def test_each_page_of_a_tiff_is_read():
    pages = [Image.new("L", (10 + number, 5), number) for number in range(3)]
    data = saved(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    assert page_sizes(data) == {0: (10, 5), 1: (11, 5), 2: (12, 5)}
    assert gray(data, 2).max() == 2
    assert suffix_of(data) == (".tif", False)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_damaged_foreign_and_huge_files_are_refused():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8))
    header = bytearray(saved(Image.new("L", (1, 1)), "BMP"))
    header[18:26] = (13_000).to_bytes(4, "little") * 2
    for data, cause in [
        (saved(noise, "JPEG")[:-900], "damaged"),
        (saved(noise, "PNG")[:-900], "damaged"),
        (saved(noise, "PCX"), "not a PNG"),
        (b"", "not a PNG"),
        (bytes(header), "over the limit"),
    ]:
        with pytest.raises(UnreadableImage, match=cause):
            page_sizes(data)


@pytest.mark.parametrize("mode", ["I;16", "F", "LAB"])
def test_deep_and_lab_tiffs_are_dark_on_light(mode):
    if mode == "LAB":
        data = saved(Image.fromarray(DRAWING).convert("RGB").convert("LAB"), "TIFF")
    else:
        data = saved(Image.fromarray((255 - DRAWING).astype(np.uint16) * 257).convert(mode), "TIFF")
        black_is_zero = bytes.fromhex("0601 0300 01000000 0100")
        data = data.replace(black_is_zero, black_is_zero[:-2] + bytes(2))
    assert np.array_equal(gray(data) < 128, DRAWING < 128)
    assert not suffix_of(data)[1]


def test_thumbnails_are_not_pages(store, cli, table, tmp_path):
    for name, frames in {"one.tif": "tP", "two.tif": "PtPt"}.items():
        with TiffImagePlugin.AppendingTiffWriter(tmp_path / name, True) as file:
            for number, frame in enumerate(frames):
                size = (40 + number, 20) if frame == "P" else (4, 2)
                Image.new("L", size, 255).save(file, "TIFF", tiffinfo={254: int(frame == "t")})
                file.newFrame()
    cli("import", table("file,text", "one.tif,PERU", "two.tif,"))
    cli("apply", table("file,image_page,text", "two.tif,2,CHILE"))
    cli("export", "out.csv")
    cli("--db", "new.db", "import", "out.csv")
    for path in (store.path, tmp_path / "new.db"):
        with Store(path) as opened:
            assert [(r.id, r.size, r.fields.get("text")) for r in opened.records()] == [
                ("one", (41, 20), "PERU"),
                ("two_p1", (40, 20), None),
                ("two_p2", (42, 20), "CHILE"),
            ]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA"])
def test_a_png_is_vouched_for_only_if_it_decodes(mode):
    random = np.random.default_rng(0)
    data = encode(Image.fromarray(DRAWING).convert(mode), dpi=(300, 300), compress_level=0)
    assert png.sound_size(data) == DRAWING.shape[::-1]
    assert not any(png.sound_size(data[:end]) for end in range(0, len(data), 7))
    chunks = [
        (found.start(), int.from_bytes(data[found.start() - 4 : found.start()]))
        for found in re.finditer(b"IHDR|pHYs|IDAT", data)
    ]
    for _ in range(300):
        # With its checksum put right, so that the other checks are reached.
        (start, length), changed = chunks[random.integers(3)], bytearray(data)
        changed[start + random.integers(min(length + 4, 30))] = random.choice([0, 1, 2, 4, 6, 8, 200])
        changed[start + 4 + length : start + 8 + length] = zlib.crc32(changed[start : start + 4 + length]).to_bytes(4)
        if size := png.sound_size(bytes(changed)):
            assert decode(bytes(changed)).size == size
        if (pixels := png.small_gray(bytes(changed))) is not None:
            assert np.array_equal(pixels, gray(bytes(changed)))


@pytest.mark.parametrize("mode", ["1", "L"])
def test_a_small_png_decodes_alike_the_quick_way(mode):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(28, 27), dtype=np.uint8)).convert(mode)
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100_000).to_bytes(4))
    chunks.add(b"sRGB", b"\x09")
    for data in (encode(image), encode(image, pnginfo=chunks)):
        assert np.array_equal(Picture.from_bytes(data).gray(), gray(data))
    assert png.small_gray(encode(image)) is not None
    assert png.small_gray(encode(image, transparency=0)) is None

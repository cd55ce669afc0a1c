import csv
import io
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from curate.exporting import export
from curate.imaging.decode import UnreadableImage, decode, encode, page_sizes, pdf_page_file, single_pages
from curate.truth.importing import import_truth

HEIC = (Path(__file__).parent / "files/turned.heic").read_bytes()
"""64 x 32 and white, with a black box at (0, 0, 16, 8), tagged to be turned a quarter clockwise."""
NOISE = np.random.default_rng(0).integers(0, 256, (37, 53), dtype=np.uint8)
SCAN = "q 100.7 0 0 70.3 0 0 cm /I Do Q "


def pdf(content=SCAN, page="", image="/ColorSpace/DeviceGray/BitsPerComponent 8", pixels=NOISE, data=None, trailer=""):
    """One page of 100.7 x 70.3 points, which may draw the image /I and write in the font /F."""
    data, codec = (data, "DCTDecode") if data else (zlib.compress(pixels.tobytes()), "FlateDecode")
    about = f"/Subtype/Image/Width 53/Height 37{image}/Filter/{codec}"
    parts = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 100.7 70.3]{page}/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>"
        "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>".encode(),
        f"<</Length {len(content)}>>stream\n{content}\nendstream".encode(),
        f"<<{about}/Length {len(data)}>>stream\n".encode() + data + b"\nendstream",
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(parts, 1))
    return b"%PDF-1.4\n" + body + f"trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def pages(count):
    images = [Image.fromarray(np.roll(NOISE, number)[: 20 + number]) for number in range(count)]
    return encode(images[0], "PDF", save_all=True, append_images=images[1:], resolution=300)


@pytest.mark.parametrize(
    ("made", "shown"),
    [
        ({}, NOISE),
        ({"page": "/Rotate 90"}, np.rot90(NOISE, -1)),
        ({"page": "/Rotate 180"}, np.rot90(NOISE, 2)),
        ({"page": "/Rotate 270"}, np.rot90(NOISE)),
        ({"content": "q 0 70.3 -100.7 0 100.7 0 cm /I Do Q"}, np.rot90(NOISE)),
        ({"content": "q 100.7 0 0 -70.3 0 70.3 cm /I Do Q"}, NOISE[::-1]),
        ({"content": SCAN + "BT 3 Tr /F 20 Tf 5 5 Td (PERU) Tj ET"}, NOISE),
        ({"content": "BT /F 20 Tf 5 5 Td (PERU) Tj ET " + SCAN}, NOISE),
        ({"image": "/ColorSpace/DeviceGray/BitsPerComponent 8/Decode[1 0]"}, 255 - NOISE),
        ({"image": "/ImageMask true", "pixels": np.packbits(NOISE > 99, axis=1)}, (NOISE > 99) * 255),
    ],
)
def test_a_page_that_is_one_scan_gives_that_scan_pixel_for_pixel(made, shown):
    data = pdf(**made)
    assert page_sizes(data) == {0: shown.shape[::-1]}
    assert np.array_equal(decode(data), shown)
    assert np.array_equal(decode(*single_pages(data, [0])), shown)


@pytest.mark.parametrize(
    "made",
    [
        {"content": SCAN + "0 g 0 0 50 70 re f"},
        {"page": "/Annots[<</Subtype/Square/Rect[0 0 50 70]/IC[0 0 0]/C[0 0 0]>>]"},
    ],
)
def test_what_is_blacked_out_stays_so_at_the_scan_s_resolution(made):
    pixels = np.asarray(decode(pdf(**made)))
    assert pixels.shape == NOISE.shape and pixels[3:-3, 3:23].max() == 0 and pixels[:, 30:].mean() > 100


def test_a_page_of_text_is_rendered_at_300_dpi():
    pixels = np.asarray(decode(pdf("BT /F 20 Tf 5 5 Td (PERU) Tj ET")))
    assert pixels.shape == (293, 420) and pixels[:150].min() == 255 and pixels[150:].min() == 0


def test_an_embedded_jpeg_is_exported_as_it_is_only_where_it_shows_the_same():
    turned = Image.Exif()
    turned[274] = 3
    jpeg = encode(NOISE, "JPEG")
    assert pdf_page_file(pdf(data=jpeg), 0) == jpeg
    for data in (pdf(data=jpeg, page="/Rotate 180"), pdf(data=encode(NOISE, "JPEG", exif=turned))):
        file = pdf_page_file(data, 0)
        assert file.startswith(b"\x89PNG") and np.array_equal(decode(file), decode(data))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.4 and no more", "damaged"),
        (pdf(data=b"no JPEG"), "damaged"),
        (pdf().replace(b"Width 53/Height 37", b"Width 60000/Height 60000"), "over the limit"),
        (pdf(trailer=f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"), "password"),
        (HEIC[:-30], "damaged"),
        (encode(NOISE, "AVIF")[:-300], "damaged"),
        (encode(NOISE, "JPEG2000")[:-300], "damaged"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(UnreadableImage, match=cause):
        page_sizes(data)


def test_threads_may_decode_pdfs_at_once():
    data = pages(6)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda page: decode(data, page % 6).height, range(60))) == [*range(20, 26)] * 10


def test_heic_and_avif_are_turned_upright():
    turned, stored = Image.Exif(), Image.new("L", (64, 32), 255)
    turned[274] = 6
    stored.paste(0, (0, 0, 16, 8))
    for data in (HEIC, encode(stored, "AVIF", exif=turned)):
        assert page_sizes(data) == {0: (32, 64)}
        assert decode(data, gray=True).point(lambda value: value < 128).getbbox() == (24, 0, 32, 16)


@pytest.mark.parametrize("link", [False, True])
def test_every_type_is_imported_and_leaves_as_a_file_that_trainers_read(store, tmp_path, link):
    (scans := tmp_path / "scans").mkdir()
    for suffix in ("jp2", "j2k", "gif", "pgm", "avif"):
        Image.fromarray(NOISE).save(scans / f"{suffix}.{suffix}")
    Image.fromarray(NOISE.astype(np.uint16) * 257).save(scans / "deep.jp2")
    (scans / "phone.HEIC").write_bytes(HEIC)
    (scans / "short.pdf").write_bytes(pages(2))
    (scans / "long.pdf").write_bytes(pages(10))
    assert import_truth(store, scans, link=link).new == 19
    assert store.record("long_p10").groups == {"document": "long.pdf"}
    export(store, tmp_path / "out", format="imagefolder")
    with (tmp_path / "out/curate-items.csv").open(encoding="utf-8-sig") as file:
        written = {row["id"]: Image.open(tmp_path / "out" / row["file"]) for row in csv.DictReader(file)}
    assert {id: image.size for id, image in written.items()} == {record.id: record.size for record in store.records()}
    assert {image.format for id, image in written.items() if "_p" in id} == {"JPEG"}
    assert all(written[id].format == "PNG" for id in ("phone", "avif"))
    assert all(np.array_equal(written[id].convert("L"), NOISE) for id in ("jp2", "j2k", "gif", "pgm", "deep"))


def test_a_table_names_a_pdf_s_pages_and_the_page_shows_them(store, tmp_path, table):
    from curate.review.api.pictures import _rendered

    (tmp_path / "a.pdf").write_bytes(pages(3))
    import_truth(store, table("Texts of a.pdf", "file,image_page,text", "a.pdf,3,PERU"))
    (record,) = store.records()
    assert (record.id, record.size, record.fields) == ("a_p3", (53, 22), {"text": "PERU"})
    data, kind = _rendered(store, record.image, (), 1000, True)
    assert kind == "image/png" and Image.open(io.BytesIO(data)).size == (53, 22)


def test_read_gives_a_row_for_each_page(tmp_path):
    from harness.models import read_files
    from harness.stages.protocols import Reading

    class Heights:
        def read(self, image):
            return Reading(text=str(len(image)))

    (tmp_path / "a.pdf").write_bytes(pages(2))
    (tmp_path / "b.heic").write_bytes(HEIC)
    assert [(r.page, r.reading.text) for r in read_files(Heights(), [tmp_path])] == [(1, "20"), (2, "21"), (None, "64")]

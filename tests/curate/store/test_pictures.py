import numpy as np
import pytest
from PIL import Image

from curate import export, import_truth
from curate.imaging.decode import decode


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize("orientation", [1, 6])
def test_the_pages_of_a_long_tiff_travel_alone_with_the_same_pixels(store, tmp_path, link, orientation):
    random = np.random.default_rng(0)
    modes = ["1", "L", "RGB", "RGBA", "I;16"] * 6
    pages = [
        Image.fromarray(random.integers(0, 256, (20, 30 + n), np.uint8)).convert(mode) for n, mode in enumerate(modes)
    ]
    (tmp_path / "scans").mkdir()
    pages[0].save(tmp_path / "scans/batch.tif", save_all=True, append_images=pages[1:], tiffinfo={274: orientation})
    whole = (tmp_path / "scans/batch.tif").read_bytes()
    import_truth(store, tmp_path / "scans", link=link)

    records = list(store.records())[::-1]
    assert len(records) == len(pages)
    for record, picture in zip(records, store.pictures(record.image for record in records), strict=True):
        assert picture.image == record.image
        assert len(picture.data) < len(whole) / 10
        assert decode(picture.data, picture.page).tobytes() == decode(whole, record.page).tobytes()
        assert decode(picture.data, picture.page).size == record.size

    export(store, tmp_path / "out.csv", with_images=True)
    assert len(list((tmp_path / "out-images").rglob("*.png"))) == len(pages)


def test_large_and_repeated_pictures_come_in_order(store, tmp_path, scan):
    scan("scans/small.png")
    Image.effect_noise((900, 900), 80).save(tmp_path / "scans/large.bmp")
    import_truth(store, tmp_path / "scans")
    keys = dict(store.rows(["file", "image"]))
    files = ["large.bmp", "small.png", "small.png", "large.bmp"] * 20
    found = store.pictures(keys[file] for file in files)
    assert [picture.data for picture in found] == [(tmp_path / "scans" / file).read_bytes() for file in files]

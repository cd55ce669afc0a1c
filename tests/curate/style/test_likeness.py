import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curate
from curate import Record, Region
from curate.core.geometry import box_polygon
from curate.imaging.decode import encode
from curate.imaging.picture import Picture, gray_of
from curate.style import neighbours
from curate.style.features import features_of
from curate.style.likeness import likeness
from harness import audit
from tests.curate.style.samples import add_lines, line, writer_of


def test_an_items_nearest_hands_are_its_writers(store):
    add_lines(store, range(10), range(12))
    alike = likeness(store)
    assert np.mean([writer_of(alike.nearest(item)[0][0]) == writer_of(item) for item in alike.ids]) > 0.95
    assert sorted(alike.group_of("3-00")) == [f"3-{number:02}" for number in range(12)]


def test_a_page_pools_its_lines_and_needs_no_regions_nor_light_paper(store):
    add_lines(store, range(10), range(12))
    page, regions = np.full((900, 1400), 255, np.uint8), []
    for row in range(6):
        pixels = gray_of(line(4, 20 + row)[1])
        page[140 * row : 140 * row + len(pixels), : pixels.shape[1]] = pixels
        regions.append(Region(f"l{row}", "line", box_polygon(0, 140 * row, pixels.shape[1], 140 * row + len(pixels))))
    pictures = {"ruled": (page, regions), "bare": (page[:, :-1], None), "negative": (~page, None)}
    curate.import_records(store, [Record(name, picture=encode(p), regions=r) for name, (p, r) in pictures.items()])
    alike = likeness(store)
    for name in pictures:
        assert writer_of(alike.ids[(alike.shapes[:120] @ alike.shapes[alike.places[name]]).argmax()]) == 4
    assert writer_of(next(other for other, _ in alike.nearest("ruled") if other not in pictures)) == 4


@given(st.integers(1, 70), st.integers(1, 300), st.floats(0, 1), st.integers(0, 9))
def test_any_image_gives_finite_features_or_none(height, width, ink, seed):
    pixels = np.where(np.random.default_rng(seed).random((height, width)) < ink**3, 0, 255).astype(np.uint8)
    features = features_of((Picture.from_bytes(encode(pixels)), ()))
    assert all(np.isfinite(array).all() for array in features.values())


def test_blank_and_broken_images_have_no_features():
    assert features_of((Picture.from_bytes(encode(np.full((40, 200), 230, np.uint8))), ())) == {}
    assert features_of((Picture.from_bytes(b"no image"), ())) == {}


def test_the_index_finds_what_comparing_all_pairs_does(monkeypatch):
    random = np.random.default_rng(0)
    vectors = neighbours.unit_rows(random.normal(size=(100, 1, 24)).repeat(12, 1).reshape(-1, 24).astype(np.float32))
    vectors = neighbours.unit_rows(vectors + 0.1 * random.standard_normal(vectors.shape, np.float32))
    exact = neighbours.nearest(vectors, 5)[0]
    monkeypatch.setattr(neighbours, "CELL", 20)
    assert (neighbours.nearest(vectors, 5)[0] == exact).mean() > 0.98


@pytest.mark.parametrize("faulty", [False, True])
def test_wrong_writer_ids_are_found(store, faulty):
    faults = {(2, 5): "w7"} | {(4, number): "Anna" for number in range(5)} if faulty else {}
    add_lines(store, range(10), range(12), lambda *own: faults.get(own, f"w{own[0]}"))
    found = {finding.kind: finding for finding in audit(store, checks=["hands"]).findings}
    assert len(found) == 2 * faulty
    if faulty:
        wrong, same = found["wrong_writer"], found["same_writer"]
        assert (wrong.id, wrong.given, wrong.suggested, writer_of(wrong.related)) == ("2-05", "w7", "w2", 2)
        assert "curate rename writer Anna w4" in same.reason
        # Taking a suggestion would rename one item, and not the writer.
        assert same.suggested == ""
        assert [curate.accept(store, 0.5, kinds=kinds).taken for kinds in ([], ["wrong_writer"])] == [0, 1]

import csv
import json
from functools import wraps
from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.rescanning import CHANGES, filled_form
from curate import Record, decide_pair, duplicate_pairs, import_records, import_truth
from curate.duplicates import find_duplicates, fingerprints
from curate.imaging.decode import encode
from curate.splits import units
from harness.synth import make_characters, write_lines


def written(text, writer=0, seed=0):
    return Image.fromarray(write_lines(text, writer=writer, seed=seed)[0])


def letter(seed=0, writer=0):
    return written(["Marie Dupont", "12 Rue des Lilas", "75011 Paris", "FRANCE"], writer, seed)


def found(store, images):
    """The pairs in the store once these images, or files' bytes, are in it too."""
    files = {name: image if isinstance(image, bytes) else encode(image) for name, image in images.items()}
    import_records(store, [Record(name, picture=data) for name, data in files.items()])
    find_duplicates(store)
    return {(pair.first, pair.second) for pair in duplicate_pairs(store)}


@pytest.mark.parametrize("change", CHANGES)
def test_a_rescan_is_found_and_the_same_words_written_again_are_not(store, change):
    images = {"a": letter(), "again": letter(seed=1), "other hand": letter(writer=1)}
    images |= {"word": written("Königsberger Straße", 2), "word again": written("Königsberger Straße", 2, 2)}
    images |= {f"z{name}": CHANGES[change](images[name], Random(1)) for name in ("a", "word")}
    assert found(store, images) == {("a", "za"), ("word", "zword")}


def test_both_polarities_of_a_bilevel_tiff_are_one_picture(store, tmp_path):
    for name, photometric in (("white", 0), ("black", 1)):
        letter().convert("1").save(tmp_path / f"{name}.tif", compression="group4", tiffinfo={262: photometric})
    files = {name: (tmp_path / f"{name}.tif").read_bytes() for name in ("white", "black")}
    assert files["white"] != files["black"]
    assert found(store, files) == {("black", "white")}


def test_blank_images_join_nothing_even_as_identical_files(store):
    grainy = np.random.default_rng(0).normal(240, 2, (200, 300)).astype(np.uint8)
    white = np.full((200, 300), 255, np.uint8)
    assert found(store, {"a": white, "b": white, "c": encode(white, "BMP"), "d": grainy, "e": grainy}) == set()
    assert units(store).unit.tolist() == [0, 1, 2, 3, 4]


def test_forms_are_joined_by_their_entries_alone(store):
    towns = ["Bergen op Zoom", "Saint-Etienne", "Villa Carlos Paz", "Kuala Lumpur"]
    forms = {town: filled_form([written(town, n)], n) for n, town in enumerate(towns)}
    empty = {"empty": filled_form([], 8), "empty copy": filled_form([], 8), "empty too": filled_form([], 9)}
    rescan = CHANGES["turned"](forms["Kuala Lumpur"], Random(0))
    assert found(store, forms | empty | {"rescan": rescan}) == {("Kuala Lumpur", "rescan")}


def test_printed_lines_that_differ_in_one_digit_are_different(store):
    images = {}
    for number in range(1060, 1070):
        images[str(number)] = Image.new("L", (280, 60), 255)
        ImageDraw.Draw(images[str(number)]).text((8, 8), f"Invoice no {number}", 0, ImageFont.load_default(30))
    assert found(store, images) == set()


def test_digits_that_look_alike_are_different_but_a_shifted_copy_is_not(store):
    random, images = np.random.default_rng(0), {}
    for number in range(60):
        large = np.full((112, 112), 255, np.uint8)
        seven = np.array([(25, 25), (55, 22), (85, 25), (65, 58), (50, 92)]) + random.normal(0, 5, (5, 2))
        cv2.polylines(large, [seven.astype(np.int32)], False, 0, 9)
        images[f"d{number}"] = cv2.resize(large, (28, 28), interpolation=cv2.INTER_AREA)
    images["moved"] = np.pad(images["d0"], ((3, 0), (0, 2)), constant_values=255)
    assert found(store, images) == {("d0", "moved")}


def test_identical_files_are_one_piece_though_look_alikes_hold_all_their_ink(store):
    images = {record.id: picture.data for record, picture in make_characters(150, "1739", writers=8)}
    copies = {f"{name} again": data for name, data in images.items()}
    assert found(store, images | copies) >= set(zip(images, copies, strict=True))


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (3000, 2), (3, 3), (101, 4000)])
def test_odd_shapes_are_searched(store, shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    assert found(store, {"a": pixels, "b": pixels // 2 + 100, "c": letter()}) <= {("a", "b")}


def test_new_items_cost_only_their_own_fingerprints(store, monkeypatch):
    found(store, {"a": letter(11), "b": letter(12)})
    measured, real = [], fingerprints.fingerprint
    spy = wraps(real)(lambda picture: measured.append(picture.image) or real(picture))
    monkeypatch.setattr(fingerprints, "fingerprint", spy)
    assert found(store, {"c": letter(12).rotate(180)}) == {("b", "c")}
    assert measured == [store.record("c").image]


def test_a_lost_link_is_searched_once_it_is_back(store, tmp_path, table):
    letter(21).save(tmp_path / "a.png")
    letter(21).rotate(180).save(tmp_path / "b.png")
    import_truth(store, table("id,file", "a,a.png", "b,b.png"), link=True)
    (tmp_path / "b.png").rename(tmp_path / "away")
    assert find_duplicates(store) == 0
    (tmp_path / "away").rename(tmp_path / "b.png")
    assert find_duplicates(store) == 1


@pytest.mark.parametrize("turn", [0, 180])
def test_a_verdict_outlasts_later_searches(store, turn):
    assert found(store, {"a": letter(), "b": letter().rotate(turn)}) == {("a", "b")}
    decide_pair(store, "b", "a", False)
    assert found(store, {"c": letter(5)}) == set()
    decide_pair(store, "a", "c", True)
    assert units(store).of("ac").tolist() == [0, 0]


def test_the_audit_lists_each_pair_once_and_says_where_labels_disagree(store, cli, tmp_path):
    copies = {
        "a": ("FR", letter()),
        "b": ("JP", letter().rotate(180)),
        "c": ("PE", letter(3)),
        "d": ("Peru", letter(3)),
    }
    import_records(store, [Record(n, fields={"country": c}, picture=encode(image)) for n, (c, image) in copies.items()])

    def listed():
        cli("audit", "--check", "duplicates", "--out", "found.csv")
        with (tmp_path / "found.csv").open(encoding="utf-8-sig") as file:
            return {(row["id"], row["related"]): row for row in csv.DictReader(file)}

    rows = listed()
    assert {pair: row["field"] for pair, row in rows.items()} == {("a", "b"): "country", ("c", "d"): ""}
    assert "upside down), but its country is 'FR' here and 'JP' there" in rows["a", "b"]["reason"]
    cli("pair", "a", "b", "--different")
    assert list(listed()) == [("c", "d")]
    assert [pair["same"] for pair in json.loads(cli("pair", "a", "--json").stdout)["pairs"]] == [False]
    for bad in (["a", "--same"], ["a", "a", "--same"], ["a", "nobody", "--same"]):
        cli("pair", *bad, status=2)

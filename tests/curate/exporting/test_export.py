import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from curate.core.errors import CheckFailed, CurateError
from curate.core.geometry import bounds, box_polygon
from curate.core.records import Record, Region, lines_of, text_of
from curate.exporting import export
from curate.formats import read_truth, registry
from curate.formats.writing import Entry
from curate.imaging.decode import decode, encode
from curate.splits import make_split, parts_of
from curate.store import Store
from curate.truth.importing import import_records, import_truth
from curate.views import augment

BOXED = [
    "page",
    "alto",
    "icdar2015",
    "icdar2013",
    "paddle-det",
    "coco",
    "label-studio",
    "imagefolder",
    "doctr",
]


def scan(seed):
    pixels = np.full((60, 120), 255, np.uint8)
    pixels[12:28, 12:88] = np.random.default_rng(seed).choice([0, 255], (16, 76))
    return encode(pixels)


def item(id, seed=0, **more):
    return Record(id, f"{seed}.png", picture=scan(seed), groups={"writer": f"w{seed}"}, **more)


def line(id="l1", text="Lima Peru", top=10, **attributes):
    return Region(id, "line", box_polygon(10, top, 90, top + 20), text, attributes=attributes)


def read_back(path):
    source = read_truth(path)
    records = list(source.records)
    assert not source.problems
    return records


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def mail(tmp_path, store):
    folder = tmp_path / "mail"
    (folder / "images").mkdir(parents=True)
    for seed in range(3):
        (folder / f"images/{seed}.png").write_bytes(scan(seed))
    (folder / "truth.csv").write_text(
        "id,file,writer,group:tray,country,text,part\n"
        "m0,images/0.png,007,t1,Namibia,=1+1,x\nm1,images/1.png,8,t1,ETHOPIA,,\nm2,images/2.png,8,t2,,-,\n"
    )
    import_truth(store, folder / "truth.csv")
    return store


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl"])
def test_a_table_goes_back_into_the_same_store_and_into_a_new_one(mail, tmp_path, suffix):
    out = tmp_path / "elsewhere" / f"out.{suffix}"
    assert export(mail, out).left_out == {}
    assert import_truth(mail, out).change is None
    with Store(tmp_path / "new.db", create=True) as new:
        import_truth(new, out)
        assert new.fields("group") == ["writer", "tray"]
        for old, back in zip(mail.records(), new.records(), strict=True):
            assert (back.id, back.file, back.image, back.fields) == (old.id, old.file, old.image, old.fields)
            assert (back.groups, back.extra) == (old.groups, old.extra)
        assert new.record("m1").typed_country == "ETHOPIA"


def test_the_command_writes_codes_and_keeps_what_was_typed_apart(mail, cli):
    assert "Wrote 3 rows" in cli("export", "out.csv").stdout
    assert [(row["country"], row["country_as_typed"], row["text"]) for row in table("out.csv")] == [
        ("NA", "", "'=1+1"),
        ("", "ETHOPIA", ""),
        ("", "", "'-"),
    ]
    cli("set", "m0", "country=AT")
    assert json.loads(cli("export", "old.csv", "--tag", "1", "--where", "writer=007", "--json").stdout)["count"] == 1
    assert table("old.csv")[0]["country"] == "NA"
    cli("export", "mail.txt")
    assert Path("mail.txt").read_text() == "m0 AT\nm1 ETHOPIA\nm2 UNKNOWN DESTINATION\n"
    assert "--format" in cli("export", "folder", status=2).stderr
    assert "does not write" in cli("export", "folder", "--format", "hocr", status=2).stderr


def test_a_table_can_take_its_images_along(mail, tmp_path):
    export(mail, tmp_path / "out.csv", with_images=True)
    assert [Path(r.path).read_bytes() for r in read_back(tmp_path / "out.csv")] == [scan(seed) for seed in range(3)]
    assert table(tmp_path / "out.csv")[0]["file"] == "out-images/m0.png"


texts = st.text(st.sampled_from("aé1,\"\\'=<&# ſ"), min_size=1, max_size=8).filter(
    lambda t: t.strip() not in ("", "###")
)
corners = st.tuples(st.integers(0, 50), st.integers(0, 25), st.integers(51, 120), st.integers(26, 60))


@pytest.mark.parametrize("format", [*BOXED, "parquet"])
@given(pages=st.lists(st.lists(st.tuples(corners, texts), min_size=1, max_size=3), min_size=4, max_size=4))
def test_boxes_and_texts_come_back_exactly(tmp_path_factory, format, pages):
    folder = tmp_path_factory.mktemp("boxes")
    writer = registry()[format].writer(folder, Counter())
    for number, boxes in enumerate(pages):
        regions = [Region(f"l{n}", "line", box_polygon(*box), text) for n, (box, text) in enumerate(boxes)]
        record = Record(f"p{number}", regions=regions, size=(120, 60))
        writer.add(
            Entry(record, "", record.id, writer.save(writer.image_folder(record, ""), f"p{number}.png", scan(0)))
        )
    writer.close()
    back = [[(bounds(region.polygon), text) for region, text in lines_of(r.regions)] for r in read_back(folder)]
    assert back == [[(box, text.strip()) for box, text in page] for page in pages]


@pytest.mark.parametrize("format", [*BOXED, "paddle-rec", "gt-txt", "pylaia", "classes"])
def test_awkward_ids_stay_inside_the_target_and_come_back(store, tmp_path, format):
    ids = ["../../evil", "/etc/x", "a.1", "A_1", "a_1", "con", "test_1", "é" * 300]
    fields = [{"text": f"={n} x", "label": label} for n, label in enumerate(["..", "a/b", "NUL", "%41", *"....."][:8])]
    import_records(store, [item(id, seed, fields=fields[seed]) for seed, id in enumerate(ids)])
    before = set(tmp_path.rglob("*"))
    out = tmp_path / "deep" / "out"
    assert export(store, out, format=format).count == len(ids)
    assert all(path == out.parent or path.is_relative_to(out) for path in set(tmp_path.rglob("*")) - before)
    back = {record.id: record for record in read_back(out)}
    for seed, id in enumerate(ids):
        assert (Path(back[id].path).read_bytes(), back[id].groups) == (scan(seed), {"writer": f"w{seed}"})
        assert "." not in Path(back[id].path).stem
        truth = {"label": back[id].fields["label"]} if format == "classes" else {"text": text_of(back[id])}
        assert truth.items() <= fields[seed].items()


def test_what_a_format_cannot_hold_is_counted(store, tmp_path):
    backwards = Region("l2", "line", ((0, 0), (0, 4), (8, 4), (8, 0)), "x")
    regions = [line(difficult=True), backwards]
    import_records(store, [item("a", regions=regions, fields={"country": "PE"}), item("b", 1), Record("c")])
    lost = export(store, tmp_path / "icdar", format="icdar2015").left_out
    assert lost == {"countries": 1, "marks of difficult regions": 1, "items with no regions and no text": 2}
    assert (tmp_path / "icdar/gt_a.txt").read_text().splitlines()[1] == "0,0,8,0,8,4,0,4,x"
    export(store, tmp_path / "paddle", format="paddle-det")
    assert read_back(tmp_path / "paddle")[0].regions[0].attributes == {"difficult": True}
    with pytest.raises(CurateError, match="crops='line'"):
        export(store, tmp_path / "lines", format="gt-txt")
    assert not (tmp_path / "lines").exists()


def test_crops_of_a_split_with_views(store, tmp_path):
    words = [
        Region(f"w{n}", "word", box_polygon(10 + 40 * n, 10, 50 + 40 * n, 30), t, "l1") for n, t in enumerate("ab")
    ]
    import_records(store, [item(f"p{seed}", seed, regions=[line(text="a b"), *words]) for seed in range(6)])
    make_split(store, "s", parts={"train": 2, "val": 1})
    augment(store, "s", 1)
    parts = parts_of(store, "s")
    result = export(store, tmp_path / "out", format="gt-txt", split="s", crops="line", views=True)
    assert (result.parts, result.views) == ({"train": 8, "val": 2}, 4)
    for part in ("train", "val"):
        listed = (tmp_path / "out" / f"{part}.txt").read_text().split()
        assert {parts[Path(name).name[:2]] for name in listed} == {part}
        assert {(tmp_path / "out" / name).with_suffix(".gt.txt").read_text() for name in listed} == {"a b\n"}
    crop = Image.open(tmp_path / "out" / parts["p0"] / "p0_l1.png")
    assert np.array_equal(crop, np.asarray(decode(scan(0)))[10:30, 10:90])
    with Store(tmp_path / "new.db", create=True) as new:
        imported = import_truth(new, tmp_path / "out")
        assert (imported.new, imported.views, new.record("p0_l1").groups["writer"]) == (6, 4, "w0")

    export(store, tmp_path / "words", format="paddle-rec", split="s", crops="word")
    assert [row[-1] for row in (tmp_path / "words/val.txt").read_text().splitlines()] == ["a", "b"] * 2
    with store.change() as change:
        for id in parts:
            change.set(id, "writer", "one")
    with pytest.raises(CheckFailed):
        export(store, tmp_path / "leaky", format="gt-txt", split="s", crops="line")


def test_folds_become_train_and_val(store, tmp_path):
    import_records(store, [item(f"test_{seed}", seed, fields={"label": "NA"}) for seed in range(6)])
    make_split(store, "s", folds=3)
    assert export(store, tmp_path / "hf", format="imagefolder", split="s", fold=2).parts == {"train": 4, "val": 2}
    assert not list((tmp_path / "hf").rglob("*test*"))
    assert sorted(export(store, tmp_path / "all.csv", split="s").parts.values()) == [2, 2, 2]
    assert import_truth(store, tmp_path / "all.csv").change is None


def test_images_that_trainers_would_misread_are_written_upright_and_opaque(store, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("L", (40, 20)).save(tmp_path / "turned.jpg", exif=exif)
    Image.new("RGBA", (4, 2)).save(tmp_path / "clear.png")
    Image.new("L", (3, 3)).save(tmp_path / "two.tif", save_all=True, append_images=[Image.new("L", (5, 5))])
    import_truth(store, tmp_path, format="images")
    export(store, tmp_path / "out", format="label-studio")
    written = {path.name: Image.open(path).copy() for path in (tmp_path / "out/images").iterdir()}
    sizes = {"turned.png": (20, 40), "clear.png": (4, 2), "two_p1.png": (3, 3), "two_p2.png": (5, 5)}
    assert {name: image.size for name, image in written.items()} == sizes
    assert written["clear.png"].getpixel((0, 0)) == (255, 255, 255)
    export(store, tmp_path / "pages.csv")
    with Store(tmp_path / "new.db", create=True) as new:
        import_truth(new, tmp_path / "pages.csv")
        assert new.rows(["id", "image"]) == store.rows(["id", "image"])


@pytest.mark.parametrize("format", ["page", "alto"])
def test_pages_come_back_with_only_a_sheets_corrections(store, tmp_path, format):
    with Store(tmp_path / "first.db", create=True) as first:
        import_records(first, [item("p", regions=[line(), line("l2", "Quito", 35)])])
        export(first, tmp_path / "theirs", format=format)
    (tmp_path / "theirs/curate-items.csv").unlink()
    source = tmp_path / "theirs/p.xml"
    source.write_bytes(source.read_bytes().replace(b"?>", b"?><!-- theirs -->").replace(b"  ", b"\t"))
    import_truth(store, source.parent)
    export(store, tmp_path / "lines.csv", regions=True)
    (tmp_path / "lines.csv").write_bytes((tmp_path / "lines.csv").read_bytes().replace(b"Quito", b"Cusco"))
    import_truth(store, tmp_path / "lines.csv")
    assert export(store, tmp_path / "out").format == format
    assert (tmp_path / "out/p.xml").read_bytes() == source.read_bytes().replace(b"Quito", b"Cusco")


def test_a_file_is_replaced_only_if_it_is_an_unedited_export(mail, tmp_path):
    out = tmp_path / "out.csv"
    export(mail, out)
    export(mail, out, where="writer=8")
    out.write_bytes(edited := out.read_bytes() + b"mine")
    with pytest.raises(CurateError, match="force=True"):
        export(mail, out)
    assert out.read_bytes() == edited
    assert export(mail, out, force=True).count == 3
    with pytest.raises(CurateError, match="database"):
        export(mail, mail.path, format="table", force=True)


def test_a_folder_keeps_the_users_files_and_loses_stale_exported_ones(mail, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(CurateError, match="force=True"):
        export(mail, tmp_path / "mail", format="gt-txt")
    export(mail, out, format="gt-txt")
    (out / "model.bin").write_text("mine")
    export(mail, out, format="gt-txt", where="writer=007")
    assert {path.name for path in out.glob("m*")} == {"m0.png", "m0.gt.txt", "model.bin"}
    (out / "m0.gt.txt").write_text("corrected by hand")
    with pytest.raises(CurateError, match=r"m0\.gt\.txt"):
        export(mail, out, format="gt-txt")
    import_truth(mail, out)
    assert mail.record("m0").fields["text"] == "corrected by hand"
    (out / "images").symlink_to(tmp_path / "mail/images")
    with pytest.raises(CurateError, match="link"):
        export(mail, out, format="coco", force=True)
    assert len(list((tmp_path / "mail/images").iterdir())) == 3

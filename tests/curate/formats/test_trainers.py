"""The folders and files of docTR, PyLaia, PPOCRLabel, Calamari, OCRopus and the Hugging Face hub."""

import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from curate.core.errors import CurateError
from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.exporting import export
from curate.formats import parquet, read_truth
from curate.imaging.decode import encode
from curate.splits import make_split
from curate.store import Store
from curate.truth.importing import import_records, import_truth

QUAD = [[5, 2], [50, 2], [50, 18], [5, 18]]


def read(path, **options):
    source = read_truth(path, **options)
    records = list(source.records)
    assert not source.problems
    return records


def texts(path, **options):
    return {record.id: record.fields.get("text") for record in read(path, **options)}


def png(shade):
    return encode(Image.new("L", (60, 20), shade))


def test_doctr_s_three_kinds_of_labels(folder):
    labels = {
        "a.png": "007",
        "b.png": {"img_dimensions": [60, 20], "polygons": {"stamp": [QUAD], "words": []}},
        "c.png": {"typed_words": [{"value": "PERU", "geometry": [5 / 60, 0.1, 50 / 60, 0.9]}]},
    }
    a, b, c = read(folder({"labels.json": labels} | {f"images/{name}": (60, 20) for name in labels}))
    assert (a.file, a.fields) == ("images/a.png", {"text": "007"})
    assert [(r.kind, r.polygon, r.attributes) for r in b.regions] == [
        ("object", box_polygon(5, 2, 50, 18), {"type": "stamp"})
    ]
    assert [(r.text, r.polygon) for r in c.regions] == [("PERU", box_polygon(5, 2, 50, 18))]


def test_doctr_s_parts_are_read_together_and_a_repeated_name_is_refused(folder):
    files = {f"{part}/labels.json": {"1.png": part} for part in ("train", "val")}
    root = folder(files | {f"{part}/images/1.png": (9, 9) for part in ("train", "val")})
    assert texts(root) == {"train/images/1": "train", "val/images/1": "val"}
    source = read_truth(folder({"val/labels.json": '{"1.png": "a", "1.png": "b"}'}))
    assert len(list(source.records)) == 1 and "given twice" in source.problems[0].cause


@pytest.mark.parametrize("suffix", ["", ".png"])
@pytest.mark.parametrize("text", ["de la", "dela"])
def test_pylaia_s_folder_gives_each_line_once(folder, suffix, text):
    files = {"syms.txt": "<ctc> 0\nd 1\n"}
    for part in ("train", "val"):
        id, tokens = f"{part}/1{suffix}", " ".join(text).replace("   ", " <space> ")
        files |= {f"{part}.txt": f"# lines\n{id} {tokens}\n", f"{part}_ids.txt": id, f"{part}_text.txt": f"{id} {text}"}
        files[f"images/{part}/1.png"] = (9, 9)
    records = read(folder(files))
    assert [(r.id, r.file, r.fields["text"]) for r in records] == [
        (f"{part}/1", f"images/{part}/1.png", text) for part in ("train", "val")
    ]


def test_pylaia_s_readings_may_have_a_confidence(folder):
    (record,) = read(folder({"out.txt": "l1 0.93 a <space> b\n"}) / "out.txt", find_images=False, predicted={"l1"})
    assert (record.fields, record.extra) == ({"text": "a b"}, {"confidence": "0.93"})


def test_ppocrlabel_s_folder_as_it_is_saved_and_then_renamed(folder):
    boxes = [
        {"transcription": text, "points": QUAD, "difficult": False, "key_cls": "None"} for text in ("PERU", "TEMPORARY")
    ]
    root = folder(
        {
            "Label.txt": f"old/a.png\t{json.dumps(boxes)}\n",
            "Cache.cach": f"old/unchecked.png\t{json.dumps(boxes)}\n",
            "fileState.txt": "D:\\work\\old\\a.png\t1\nD:\\work\\old\\blank.png\t1\n",
            "rec_gt.txt": "crop_img/a_crop_0.png\tPERU\n",
        }
        | dict.fromkeys(["a.png", "blank.png", "unchecked.png", "crop_img/a_crop_0.png"], (60, 20))
    )
    source = read_truth(root)
    assert [(r.file, [box.text for box in r.regions]) for r in source.records] == [
        ("a.png", ["PERU", None]),
        ("blank.png", []),
    ]
    assert list(source.notes.values()) == [1, 1, 1]
    assert texts(root, format="paddle-rec") == {"a_crop_0": "PERU"}


def test_ocropus_and_calamari_lines(folder):
    files = {"0001.bin.png": (9, 9), "0001.pseg.png": (9, 9), "calamari/7.dew.png": (9, 9), "calamari/7.gt.txt": "c"}
    for page in ("0001", "0002"):
        files |= {f"{page}/010001.{kind}.png": (9, 9) for kind in ("bin", "nrm")}
        files |= {f"{page}/010001.{kind}": text for kind, text in (("gt.txt", page), ("txt", "x"), ("pred.txt", "y"))}
    assert [(r.id, r.file, r.fields["text"]) for r in read(folder(files))] == [
        ("0001/010001", "0001/010001.nrm.png", "0001"),
        ("0002/010001", "0002/010001.nrm.png", "0002"),
        ("7", "calamari/7.dew.png", "c"),
    ]


def test_a_cvat_project_s_subsets_may_repeat_a_name(folder):
    images = "".join(f'<image name="1.png" subset="{s}"><tag label="{s}"/></image>' for s in ("Train", "Test"))
    files = {"annotations.xml": f"<annotations>{images}</annotations>"}
    records = read(folder(files | {"images/Train/1.png": (9, 9), "images/Test/1.png": (9, 9)}))
    assert [(r.file, r.fields["label"]) for r in records] == [(f"images/{s}/1.png", s) for s in ("Train", "Test")]


def test_a_pdf_of_the_same_name_is_not_taken_for_the_image(folder):
    root = folder({"t.csv": "id,origin,text\na,a.pdf,x\n", "a.png": (9, 9), "a.pdf": "", "a.jp2": (9, 9)})
    assert [(r.file, r.extra) for r in read(root)] == [("a.png", {"origin": "a.pdf"})]


def hub(path, names, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    images = [{"bytes": png(number), "path": name} for number, name in enumerate(names)]
    features = {"image": {"_type": "Image"}, "label": {"names": ["cat", "dog"], "_type": "ClassLabel"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"image": images, **columns}, metadata=about), path, row_group_size=1)
    return path


@pytest.mark.parametrize(
    ("train", "test", "ids"),
    [
        (["a.png", "b.png"], ["c.png"], ["c", "a", "b"]),
        (["0.png", "1.png"], ["0.png"], ["test/0", "train/0", "train/1"]),
        ([None, None], [None], ["test-00000-of-00001_1", "train-00000-of-00001_1", "train-00000-of-00001_2"]),
    ],
)
def test_a_set_from_the_hub(tmp_path, store, train, test, ids):
    hub(tmp_path / "set/data/train-00000-of-00001.parquet", train, text=["007", None], label=[1, 0], writer_id=[7, 8])
    hub(tmp_path / "set/data/test-00000-of-00001.parquet", test, text=["NA"], label=[-1], writer_id=[9])
    (tmp_path / "set/README.md").write_text("---")
    assert import_truth(store, tmp_path / "set").format == "parquet"
    assert [(r.id, r.fields, r.groups["writer"], r.extra["split"], r.size) for r in store.records()] == [
        (ids[0], {"text": "NA"}, "9", "test", (60, 20)),
        (ids[1], {"text": "007", "label": "dog"}, "7", "train", (60, 20)),
        (ids[2], {"label": "cat"}, "8", "train", (60, 20)),
    ]
    assert import_truth(store, tmp_path / "set").change is None


def test_parquet_s_columns_can_be_chosen(tmp_path):
    pq.write_table(
        pa.table({"front": [png(1)], "back": [png(2)], "id": [1], "no": ["k"], "said": ["x"]}), tmp_path / "a.parquet"
    )
    with pytest.raises(CurateError, match="'front' and 'back' could each be the image"):
        read(tmp_path / "a.parquet")
    (record,) = read(tmp_path / "a.parquet", columns={"file": "back", "text": "said", "id": "no"})
    assert (record.id, record.picture, record.fields, record.extra) == ("k", png(2), {"text": "x"}, {"id": "1"})
    pq.write_table(pa.table({"id": [7.0, 8.0], "text": ["x", None]}), tmp_path / "b.parquet")
    assert texts(tmp_path / "b.parquet") == {"7": "x", "8": None}


def test_parquet_that_cannot_be_read_says_why(tmp_path, monkeypatch):
    path = hub(tmp_path / "a.parquet", ["a.png", "b.png"])
    for content, cause in (
        (path.read_bytes()[:-9], "not a Parquet file"),
        (b"version https://git-lfs", "git lfs pull"),
    ):
        (tmp_path / "bad.parquet").write_bytes(content)
        with pytest.raises(CurateError, match=cause):
            read(tmp_path / "bad.parquet")
    monkeypatch.setattr(parquet, "MAX_ROWS", 1)
    with pytest.raises(CurateError, match="over the limit"):
        read(path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(CurateError, match="`parquet` extra"):
        read(path)


def test_parquet_with_a_damaged_column_or_an_impossible_date_says_why(tmp_path):
    path = hub(tmp_path / "a.parquet", ["a.png"])
    names = pq.ParquetFile(path).metadata.row_group(0).column(1)
    data, at = path.read_bytes(), names.dictionary_page_offset
    path.write_bytes(data[:at] + b"\xff" * 12 + data[at + 12 :])
    for bad in (path, hub(tmp_path / "b.parquet", ["a.png"], date=pa.array([2**62], pa.timestamp("ms")))):
        with pytest.raises(CurateError, match=bad.name):
            read(bad)


def test_parquet_keeps_repeated_ids_and_takes_no_list_for_a_text(tmp_path):
    records = read(hub(tmp_path / "a.parquet", [None, None], id=["p7", "p7"], text=[["a"], ["b", "c"]]))
    assert [(r.id, r.fields, r.extra) for r in records] == [
        ("a_1", {}, {"id": "p7", "text": '["a"]'}),
        ("a_2", {}, {"id": "p7", "text": '["b", "c"]'}),
    ]


def test_parquet_s_images_may_be_in_a_dictionary_but_not_in_lists(tmp_path):
    pq.write_table(pa.table({"image": pa.array([png(1)]).dictionary_encode()}), tmp_path / "a.parquet")
    assert [record.picture for record in read(tmp_path / "a.parquet")] == [png(1)]
    pq.write_table(pa.table({"images": [[{"bytes": png(1)}]], "text": ["x"]}), tmp_path / "b.parquet")
    with pytest.raises(CurateError, match="one image for each row"):
        read(tmp_path / "b.parquet")


@pytest.fixture
def lines(store):
    said = ["007", "<space> é", '"a"  b', "#1", "x", "a.png", "=1", "NA"]
    import_records(
        store,
        [
            Record(f"test {n}.a", f"{n}.png", picture=png(n), fields={"text": text}, groups={"writer": f"w{n}"})
            for n, text in enumerate(said)
        ],
    )
    make_split(store, "main", parts={"train": 50, "held-out": 50})
    return store


@pytest.mark.parametrize("split", [None, "main"])
@pytest.mark.parametrize(("out", "format"), [("o", "pylaia"), ("o", "doctr"), ("o", "parquet"), ("o.parquet", None)])
def test_lines_go_back_into_the_same_store_and_into_a_new_one(lines, tmp_path, out, format, split):
    assert export(lines, tmp_path / out, format=format, split=split).left_out == {}
    assert import_truth(lines, tmp_path / out).change is None
    with Store(tmp_path / "new.db", create=True) as new:
        assert not import_truth(new, tmp_path / out).notes.get("files not used")
        old, back = ({r.id: (r.image, r.fields, r.groups, r.extra) for r in own.records()} for own in (lines, new))
    assert old == back


def test_parquet_is_cut_into_shards_that_the_hub_recognizes(lines, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "SHARD_BYTES", 1)
    parts = export(lines, tmp_path / "out", format="parquet", split="main").parts
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("out/**/[!.]*.*")) == [
        f"out/data/{part.replace('-', '_')}-0000{n}-of-0000{size}.parquet"
        for part, size in sorted(parts.items())
        for n in range(size)
    ]


def test_parts_with_like_names_get_parquet_files_of_their_own(lines, tmp_path):
    make_split(lines, "like", parts={"a-b": 1, "a_b": 1})
    export(lines, tmp_path / "out", format="parquet", split="like")
    first, second = (pq.read_metadata(path).num_rows for path in tmp_path.glob("out/data/*"))
    assert first + second == 8


def test_doctr_is_not_given_pages_and_lines_in_one_file(lines, tmp_path):
    region = Region("l", "line", box_polygon(1, 1, 9, 9), "x")
    import_records(lines, [Record("page", "p.png", picture=png(99), regions=[region])])
    assert export(lines, tmp_path / "out", format="doctr").left_out == {"pages, among images of one line": 1}

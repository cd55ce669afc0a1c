import json
from pathlib import Path

import pytest
from PIL import Image

from curate.core.errors import CurateError
from curate.core.geometry import bounds, box_iou
from curate.core.records import text_of
from curate.formats import read_truth

QUAD = "1,1,9,1,9,5,1,5,PERU\n"
TSV = "level\tpage_num\tblock_num\tpar_num\tline_num\tword_num\tleft\ttop\twidth\theight\tconf\ttext\n"


def read(path, expected, **options):
    source = read_truth(path, **options)
    records = list(source.records)
    assert (source.format, source.problems) == (expected, [])
    return records


def problems(path, **options):
    source = read_truth(path, **options)
    list(source.records)
    return [str(problem) for problem in source.problems]


def test_whitespace_files(folder):
    lines = "POR02174 REPUBLICOFSOUTHAFRICA 7 9 4 10 S A 11\nPRT26371 UNKNOWN DESTINATION 5 1 6 3 T A 7\n"
    root = folder({"mail.txt": "Training set\n" + lines + "P3  New Zealand\nP4\n", "images/POR02174.tif": (9, 9)})
    records = read(root / "mail.txt", "whitespace")
    assert [(r.id, r.fields.get("country"), len(r.vector), bool(r.path)) for r in records] == [
        ("POR02174", "REPUBLICOFSOUTHAFRICA", 7, True),
        ("PRT26371", "UNKNOWN DESTINATION", 7, False),
        ("P3", "New Zealand", 0, False),
        ("P4", None, 0, False),
    ]
    assert records[0].vector == ("7", "9", "4", "10", "S", "A", "11")
    (problem,) = problems(folder({"mail.txt": lines + "P5 PERU 1 2\n"}) / "mail.txt")
    assert "row 3: 2 feature values" in problem


def test_icdar_2015_with_a_byte_order_mark(folder):
    content = '\ufeff1,1,9,1,9,5,1,5,PERU\r\n0,0,8,0,8,4,0,4,1,234\r\n-1,0,8,0,8,4,0,4,###\r\n0,0,8,0,8,4,0,4,"a\\"b"'
    a, b = read(folder({"gt_a.txt": content, "gt_b.txt": "", "a.jpg": (20, 20), "README.txt": "Hello"}), "icdar2015")
    assert [region.text for region in a.regions] == ["PERU", "1,234", None, 'a"b']
    assert (a.regions[0].polygon[0], a.regions[2].attributes) == ((1, 1), {"ignore": True})
    assert (a.id, a.file, b.regions, b.path) == ("a", "a.jpg", [], None)


def test_icdar_2013_boxes_are_inclusive(folder):
    (record,) = read(folder({"gt_1.txt": '0, 0, 9, 9, "a"\n5 0 14 9 "10 b"\n'}), "icdar2013")
    assert box_iou(*(bounds(region.polygon) for region in record.regions)) == pytest.approx(1 / 3)
    assert record.regions[1].text == "10 b"


def test_a_damaged_annotation_file_is_reported_and_not_passed_over(folder):
    found = problems(folder({"gt_a.txt": QUAD * 2 + "1,2,x\n", "gt_b.txt": "nonsense\n", "gt_c.txt": QUAD}))
    assert [Path(problem.partition(":")[0]).name for problem in found] == ["gt_a.txt, row 3", "gt_b.txt, row 1"]


def test_files_of_one_name_find_their_own_images(folder):
    files = {f"{part}_gt/gt_1.txt": QUAD for part in ("train", "test")}
    records = read(folder(files | {"train_images/1.png": (9, 9), "test_images/1.png": (9, 9)}), "icdar2015")
    assert {r.id: r.file for r in records} == {"test_gt/1": "test_images/1.png", "train_gt/1": "train_images/1.png"}


def test_an_image_of_the_same_name_in_another_folder_is_not_taken(folder):
    root = folder(
        {"t.csv": "file,text\nw1/1.png,a\nimages\\W2\\2.PNG,b\n", "images/w2/1.png": (9, 9), "images/w2/2.png": (9, 9)}
    )
    assert [Path(record.path).exists() for record in read(root / "t.csv", "table")] == [False, True]


def test_paddle_lists(folder):
    box = {"transcription": "2P", "points": [[0, 0], [8, 0], [8, 4], [0, 4]]}
    boxes = json.dumps([box, box | {"difficult": True}])
    root = folder({"Label.txt": f"set/a.jpg\t{boxes}\n", "a.jpg": (9, 9)})
    (record,) = read(root, "paddle-det")
    assert [region.attributes for region in record.regions] == [{}, {"difficult": True}]
    assert Path(record.path) == root / "a.jpg"
    root = folder({"rec.txt": 'a.jpg\t"x" y\nb b.jpg two words\nc.png, "a\\"b"\n'})
    assert [(r.id, r.fields["text"]) for r in read(root / "rec.txt", "paddle-rec")] == [
        ("a", '"x" y'),
        ("b b", "two words"),
        ("c", 'a"b'),
    ]


def test_paddles_own_readings_end_in_a_confidence(folder):
    root = folder({"predicts.txt": "a.jpg\t12 Mill\t0.9876\nb.jpg\t\t0.0\nc.jpg\t0.5\n"})
    assert [(r.fields, r.extra) for r in read(root / "predicts.txt", "paddle-rec")] == [
        ({"text": "12 Mill"}, {"confidence": "0.9876"}),
        ({}, {"confidence": "0.0"}),
        ({"text": "0.5"}, {}),
    ]


def test_a_long_list_of_boxes_comes_whole(folder, monkeypatch):
    monkeypatch.setattr("curate.formats.catalogue.HELD_WHOLE", 0)
    boxes = json.dumps([{"transcription": "2P", "points": [[0, 0], [8, 0], [8, 4], [0, 4]]}])
    first, second = read(folder({"Label.txt": f"x/a.jpg\t{boxes}\ny/a.jpg\t{boxes}\n"}), "paddle-det")
    assert (first.id, second.id, first.regions) == ("x/a", "y/a", second.regions)


def test_gt_txt_pairs(folder):
    files = {"w1/a.1.gt.txt": "CHILE\r\n", "w1/a.1.bin.png": (9, 9), "w1/b.gt.txt": "", "w1/b.tif": (9, 9)}
    assert [(r.id, r.file, r.fields) for r in read(folder(files), "gt-txt")] == [
        ("a.1", "w1/a.1.bin.png", {"text": "CHILE"}),
        ("b", "w1/b.tif", {"text": ""}),
    ]


def test_plain_text_files_are_transcriptions_when_asked(folder):
    (record,) = read(folder({"a.txt": "Lima \n\f", "a.png": (9, 9), "README.txt": "Hi"}), "gt-txt", format="gt-txt")
    assert (record.id, record.fields) == ("a", {"text": "Lima"})


def test_coco_annotations_are_matched_by_name(folder):
    document = {
        "images": [{"id": 0, "file_name": "b.png"}, {"id": 1, "file_name": "a.png"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "utf8_string": "A"},
            {"image_id": 0, "category_id": 2, "bbox": [1, 2, 3, 4], "segmentation": {"counts": "x"}},
        ],
        "categories": [{"id": 1, "name": "text"}, {"id": 2, "name": "stamp"}],
    }
    root = folder({"annotations/all.json": document, "images/a.png": (9, 9), "images/b.png": (9, 9)})
    b, a = read(root / "annotations/all.json", "coco")
    assert (Path(a.path).name, a.regions[0].text, bounds(a.regions[0].polygon)) == ("a.png", "A", (0, 0, 1, 1))
    assert (b.regions[0].kind, b.regions[0].attributes) == ("object", {"type": "stamp"})
    document["annotations"] += [{"image_id": 9}, {"image_id": 0, "bbox": [1, "x", 2, 3]}]
    assert len(problems(folder({"annotations/all.json": document}))) == 2


def test_label_studio_turns_in_pixels_about_the_corner(folder):
    place = {"x": 25, "y": 10, "width": 20, "height": 10, "rotation": 90}
    shared = {"id": "k", "original_width": 200, "original_height": 100}
    results = [shared | {"value": place | more} for more in ({}, {"labels": ["Hand"]}, {"text": ["Lima"]})]
    annotations = [{"result": results}, {"was_cancelled": True, "result": []}]
    task = {"data": {"ocr": "/data/upload/3/0a1b2c3d-a.png", "writer": 7}, "annotations": annotations}
    (record,) = read(folder({"project.json": [task], "images/a.png": (200, 100)}), "label-studio")
    (region,) = record.regions
    assert (bounds(region.polygon), region.text, region.attributes) == ((40, 10, 50, 50), "Lima", {"type": "Hand"})
    assert (record.id, record.groups, Path(record.path).exists()) == ("a", {"writer": "7"}, True)


def test_label_studio_min_is_refused_where_texts_cannot_be_paired(folder):
    boxes = [{"x": x, "y": 0, "width": 5, "height": 5, "original_width": 20, "original_height": 20} for x in (0, 50)]
    task = {"ocr": "a.png", "bbox": boxes, "transcription": ["x", "y"]}
    assert text_of(read(folder({"min.json": [task]}), "label-studio")[0]) == "x\ny"
    assert "does not pair" in problems(folder({"min.json": [task | {"transcription": "y"}]}))[0]


def test_imagefolder_and_class_folders(folder, tmp_path):
    root = folder({f"{part}/{label}/1.png": (9, 9) for part, label in [("train", "0"), ("train", "7"), ("val", "7")]})
    assert [(r.id, r.fields["label"]) for r in read(root, "classes")] == [
        ("train/0/1", "0"),
        ("train/7/1", "7"),
        ("val/7/1", "7"),
    ]
    assert [record.fields for record in read(root, "images", grouped=True)] == [{}] * 3
    folder({"val/metadata.jsonl": {"file_name": "7/1.png", "text": "NA", "objects": {"bbox": [[1, 1, 2, 2]]}}})
    (record,) = read(root, "imagefolder")
    assert (record.fields, bounds(record.regions[0].polygon)) == ({"text": "NA"}, (1, 1, 3, 3))


def test_tesseract_tsv_is_never_quoted_or_converted(folder):
    words = ['"ROMA', "ITALY", "N/A", "null", "00100"]
    rows = [
        "1\t1\t0\t0\t0\t0\t0\t0\t99\t20\t-1\t",
        "2\t1\t1\t0\t0\t0\t0\t0\t99\t9\t-1",
        "4\t1\t1\t1\t1\t0\t0\t0\t99\t9\t-1\t",
    ]
    rows += [f"5\t1\t1\t1\t1\t{n}\t{n * 10}\t0\t9\t9\t96.5\t{word}" for n, word in enumerate(words, 1)]
    rows += ["4\t1\t1\t2\t1\t0\t0\t10\t99\t1\t-1\t", "5\t1\t1\t2\t1\t1\t0\t10\t99\t1\t95\t "]
    (record,) = read(folder({"a.tsv": TSV + "\n".join(rows)}), "tesseract", find_images=False)
    assert (record.id, record.size, text_of(record)) == ("a", (99, 20), " ".join(words))
    assert (len(record.regions), record.regions[-1].confidence) == (7, 0.965)


def test_hocr(folder):
    page = """<div class='ocr_page' title='image "scans/a.tif"; bbox 0 0 99 20'><p class='ocr_par'>
    <span class='ocr_header' id='l' title='bbox 0 0 50 10; baseline 0.1 -2'>
    <span class='ocrx_word' title='bbox 0 0 9 9; x_wconf 90'><strong>Rö</strong>m</span>
    <span class='ocrx_word' title='bbox 20 0 29 9'>&amp;</span></span></p></div>"""
    first, second = read(folder({"a.html": f"<html><body>{page * 2}</body></html>"}), "hocr")
    assert (first.id, second.id, second.page, text_of(first)) == ("a_p1", "a_p2", 1, "Röm &")
    assert (first.regions[0].baseline, first.regions[1].confidence) == (((0, 8), (50, 13)), 0.9)
    assert "cut short" in problems(folder({"a.html": f"<html><body>{page}"}))[0]
    assert "nested" in problems(folder({"a.html": f"<html>{page}{'<div>' * 3000}</html>"}))[0]


def test_iam_takes_writers_from_its_forms(folder):
    files = {
        "ascii/words.txt": "# note\n" * 900
        + "a01-000u-00-00 ok 154 -1 -1 -1 -1 AT A b\na01-000x-00-00 err 1 2 3 4 5 , |\n",
        "ascii/lines.txt": "a01-000u-00 ok 154 19 408 746 1661 89 A|MOVE|to\n",
        "ascii/forms.txt": "a01-000u 000 2 prt 7 5 52 36\na01-000x 001 2 all 6 6 52 52\n",
        "words/a01/a01-000u/a01-000u-00-00.png": (9, 9),
    }
    root = folder(files)
    words = read(root / "ascii/words.txt", "iam")
    assert [(r.groups["writer"], r.fields["text"], bool(r.path)) for r in words] == [
        ("000", "A b", True),
        ("001", "|", False),
    ]
    assert read(root / "ascii/lines.txt", "iam")[0].fields == {"text": "A MOVE to"}


@pytest.mark.parametrize(
    ("files", "choices"),
    [
        ({"truth.csv": "id,text\na,b\n", "gt_a.txt": QUAD}, ["truth.csv", "format='icdar2015'"]),
        ({"a.csv": "id,text\na,b\n", "b.csv": "id,text\na,c\n"}, ["a.csv", "b.csv"]),
        ({"writer1/a.png": (9, 9), "writer2/b.png": (9, 9)}, ["format='classes'", "patterns="]),
        ({"a.png": (9, 9), "x/a.png": (9, 9), "y/b.png": (9, 9)}, ["format='classes'", "format='images'"]),
        ({"a.png": (9, 9), "truth.csv": "Stück,Ziel\na,FR\n"}, ["truth.csv may be the truth"]),
        ({"a.png": (9, 9), "a.txt": "0 0.5 0.5 0.1 0.1"}, ["format='gt-txt'", "format='images'"]),
        ({"notes.md": "hello"}, ["holds no truth files or images"]),
    ],
)
def test_a_folder_that_could_be_misread_is_refused(folder, files, choices):
    with pytest.raises(CurateError) as refusal:
        read_truth(folder(files))
    assert all(choice in str(refusal.value) for choice in choices)


def test_the_lists_of_a_data_sets_parts_are_read_together(folder):
    root = folder({"train_list.txt": "a.png\tx\n", "val_list.txt": "b.png\ty\n", "._a.png": "litter"})
    assert [record.id for record in read(root, "paddle-rec")] == ["a", "b"]


@pytest.mark.parametrize(("box", "frame"), [("0,0,10,0,10,5,0,5", "stored"), ("15,0,20,0,20,10,15,10", "upright")])
def test_boxes_end_up_on_the_upright_image(folder, box, frame):
    width, height = (40, 20) if frame == "stored" else (20, 40)
    image = {"id": 1, "file_name": "a.jpg", "width": width, "height": height}
    root = folder({"c.json": {"images": [image], "annotations": [{"image_id": 1, "segmentation": [box.split(",")]}]}})
    exif = Image.Exif()
    exif[274] = 6
    Image.new("L", (40, 20)).save(root / "a.jpg", exif=exif)
    (record,) = read(root, "coco")
    assert (record.size, bounds(record.regions[0].polygon), record.extra) == (
        (20, 40),
        (15, 0, 20, 10),
        {"frame": frame},
    )

"""Each format as its other writers, and spreadsheets, really save it."""

import csv
import io
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

from curate.core.errors import CurateError
from curate.core.geometry import bounds, box_polygon
from curate.core.records import Record, Region, text_of
from curate.formats import icdar, page, read_truth, shapes
from curate.formats.writing import Entry

Q = "10,10,90,10,90,30,10,30"
BOX = [[0, 0], [8, 0], [8, 4], [0, 4]]


def read(path, **options):
    source = read_truth(path, **options)
    records = list(source.records)
    assert source.problems == []
    return records


def refusal(path, **options):
    source = read_truth(path, **options)
    list(source.records)
    return " ".join(map(str, source.problems))


def texts(record):
    return [region.text for region in record.regions]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([f"{Q},Latin,PERU", f"{Q},Arabic,###", f"{Q},Latin,12,500"], ["PERU", None, "12,500"]),
        ([f"{Q},Latin,Greek", f"{Q},PERU", f"{Q},12,50"], ["Latin,Greek", "PERU", "12,50"]),
        ([f'{Q},0,"Lima"', f'{Q},1,"###"'], ["Lima", None]),
        ([f"{Q},0.98,Lima", f"{Q},0.5,a,b"], ["Lima", "a,b"]),
        ([f"{Q},Lima,0.98", f"{Q},0.25,1.0"], ["Lima", "0.25"]),
        ([f"{Q},####Lima", f"{Q},####7"], ["Lima", "7"]),
        ([f"{Q},1,234,567"], ["1,234,567"]),
        ([f"{Q},12,500,EUR"], ["12,500,EUR"]),
        ([f"{Q},Lima,,", f"{Q},a,b,c", ",,,,,,,,,,"], ["Lima", "a,b,c"]),
        ([f"{Q},###,", f"{Q},12,500"], [None, "12,500"]),
        ([f"{Q},###,", f"{Q},12,500,"], [None, "12,500"]),
        (['"' + Q.replace(",", '","') + '","a,b"', f"1.0e+01{Q[2:]},c"], ["a,b", "c"]),
        ([f"{Q},a,"] * 5, ["a"] * 5),
        ([f"{Q},Dear Anna,", f"{Q},Lima"], ["Dear Anna,", "Lima"]),
        ([f"{Q},Dear Anna,"], ["Dear Anna,"]),
        ([f'{Q},"say ""hi"", Ann"', f'"{Q},say ""hi"""'], ['say "hi", Ann', 'say "hi"']),
        (["x1;y1;x2;y2;x3;y3;x4;y4;text", Q.replace(",", ";") + ";a,b"], ["a,b"]),
        ([Q.replace(",", "\t") + "\t a b ", Q.replace(",", " ") + " 12 b"], ["a b", "12 b"]),
    ],
)
def test_icdar_rows(folder, rows, expected):
    (record,) = read(folder({"gt_a.txt": "\n".join(rows)}))
    assert texts(record) == expected
    assert {region.polygon for region in record.regions} == {box_polygon(10, 10, 90, 30)}


@pytest.mark.parametrize(("rest", "text"), [(",PERU", "PERU"), (",12,500", "12,500"), (",7", "7"), ("", None)])
def test_icdar_outlines_with_more_corners(folder, rest, text):
    (record,) = read(folder({"gt_a.txt": f"100,10,150,5,190,10,190,30,150,25,100,30{rest}\n{Q}{rest}"}))
    assert [(len(region.polygon), region.text) for region in record.regions] == [(6, text), (4, text)]


def test_separators_that_may_be_text_are_not_guessed(folder):
    assert "a spreadsheet may have added" in refusal(folder({"gt_a.txt": f"{Q},Lima,\n{Q},12,500"}))
    assert texts(read(folder({"gt_b.txt": f"{Q},a,b,c\n{Q},d"}))[0]) == ["Lima,", "12,500"]


@given(
    st.lists(st.lists(st.sampled_from([",", '"', "12", "30", "0.5", "Latin", "\\", ";", "a"]), min_size=1), min_size=1)
)
def test_any_exported_icdar_text_comes_back(tmp_path_factory, pieces):
    out, wanted = tmp_path_factory.mktemp("icdar"), list(map("".join, pieces))
    regions = [Region(f"r{n}", "word", box_polygon(10, 10, 90, 30), text) for n, text in enumerate(wanted)]
    icdar.Writer(out, Counter()).add(Entry(Record("a", regions=regions), "", "a", ""))
    assert texts(read(out)[0]) == wanted


@pytest.mark.parametrize(
    "text", ["01 42 68 53", "10 42 68 93", "10, 20, 30, 40, Rue", "75001 France", "Item, 5", "<unk> a"]
)
def test_one_text_does_not_change_a_folders_format(folder, text):
    root = folder({"a.txt": text, "b.txt": "Bonn", "c.png.txt": "Lima", "d.txt": ""})
    records = read(root, find_images=False, predicted=set("abcd"))
    assert [(r.id, r.fields["text"]) for r in records] == [("a", text), ("b", "Bonn"), ("c", "Lima"), ("d", "")]
    with pytest.raises(CurateError, match="gt-txt"):
        read_truth(folder({f"{name}.png": (9, 9) for name in "abcd"}))


def test_box_files_named_after_their_images_are_still_boxes(folder):
    root = folder({"a.txt": f"{Q},A", "b.txt": f"{Q},B", "c.txt": ""})
    assert list(map(texts, read(root, find_images=False, predicted=set("abc")))) == [["A"], ["B"], []]


@pytest.mark.parametrize(
    ("truth", "text"),
    [
        (json.dumps([BOX]), None),
        (json.dumps([[BOX, ["Lima", 0.9]]]), "Lima"),
        (repr([[BOX, ("Lima", 0.9)]]), "Lima"),
        (repr([{"transcription": " Lima ", "points": BOX, "difficult": False}]), "Lima"),
        ('"' + json.dumps([{"transcription": "Lima", "points": BOX}]).replace('"', '""') + '"\t\t', "Lima"),
    ],
)
def test_paddles_lists_of_boxes(folder, truth, text):
    a, b = read(folder({"results.txt": f"a.png\t{truth}\nb.png\t[]\n"}) / "results.txt")
    assert ([(r.polygon, r.text) for r in a.regions], b.regions) == ([(box_polygon(0, 0, 8, 4), text)], [])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["a.png\t Lima \t\t", "\t\t", 'b.png\t"say ""hi"""'], ["Lima", 'say "hi"']),
        (['a.png\t"Lima, Peru"', "b.png\tQuito"], ["Lima, Peru", "Quito"]),
        (['a.png\t"Lima, Peru"', "b.png\tQuito, Ecuador"], ['"Lima, Peru"', "Quito, Ecuador"]),
        (['a.png\t"say ""hi"" now"', "b.png\tLima, Peru\tchecked"], ['say "hi" now', "Lima, Peru"]),
        (['a.png\t"Lima"'], ['"Lima"']),
        (["a.png\t('Lima', 0.98)"], ["Lima"]),
        (['["a.png", "b.png"]\tLima'], ["Lima", "Lima"]),
    ],
)
def test_paddles_lists_of_texts(folder, rows, expected):
    assert list(map(text_of, read(folder({"rec.txt": "\n".join(rows)})))) == expected


@pytest.mark.parametrize("line", ["l1 Sehr  geehrt ", "l1 S e h r <space> <space> g e e h r t"])
def test_a_list_of_ids_and_texts(folder, line):
    root = folder({"train.txt": line, "images/l1.png": (9, 9)})
    for path in (root, root / "train.txt"):
        assert [(r.id, r.file, r.fields) for r in read(path)] == [("l1", "images/l1.png", {"text": "Sehr  geehrt"})]


def test_files_that_are_not_used_are_named(folder, cli):
    root = folder({"t.csv": "id,text\na,x", "a.png": (9, 9), "b.png": (9, 9)} | {f"{n}.pdf": "" for n in range(4)})
    said = cli("import", root).stdout
    assert "files not used: 4 .pdf (0.pdf, 1.pdf, 2.pdf, …)" in said
    assert "would take: 1" in said


@pytest.mark.parametrize("path", ["set", "set/export.7z"])
def test_an_archive_is_named_as_one(folder, cli, path):
    folder({"export.7z": "7z"})
    assert "Unpack" in cli("import", path, status=2).stderr


def test_cvat_and_its_coco_turn_boxes_about_their_centres(folder):
    box = '<box label="text" xtl="50" ytl="90" xbr="150" ybr="110" rotation="90">'
    box += '<attribute name="comment">faint</attribute><attribute name="Text">PERU</attribute></box>'
    images = f'<image id="0" name="b.png">{box}</image><image id="1" name="a.png"><tag label="stamp"/></image>'
    turned = {"image_id": 1, "bbox": [50, 90, 100, 20], "attributes": {"Text": "PERU", "rotation": 90}}
    coco = {"images": [{"id": 1, "file_name": "b.png"}], "annotations": [turned]}
    root = folder({"a.xml": f"<annotations><version>1.1</version>{images}</annotations>", "c.json": coco})
    (b, a), (same,) = read(root / "a.xml"), read(root / "c.json")
    assert (b.id, bounds(b.regions[0].polygon), texts(b)) == ("b", (90, 50, 110, 150), ["PERU"])
    assert (same.regions[0].polygon, texts(same), a.fields) == (b.regions[0].polygon, ["PERU"], {"label": "stamp"})


@pytest.mark.parametrize("start", range(4))
def test_a_reversed_quad_starts_at_its_top_left_and_a_clockwise_one_keeps_its_start(start):
    box = box_polygon(0, 0, 8, 4)
    turned = box[start:] + box[:start]
    assert (shapes.clockwise(turned[::-1]), shapes.clockwise(turned)) == (box, turned)


def control(name, value, **more):
    return {"from_name": name, "to_name": "image", "value": value, "original_width": 200, "original_height": 100} | more


def task(*results, **data):
    return {"data": data or {"image": "a.png"}, "annotations": [{"result": list(results)}]}


PLACE = {"x": 5, "y": 10, "width": 20, "height": 10}


def test_label_studios_other_controls_are_kept_beside_the_truth(folder):
    first = task(
        control("answer", {"text": ["Anna "]}),
        control("notes", {"text": ["faint"]}),
        control("writer", {"choices": ["w1"]}),
        control("class", {"choices": ["card"]}),
        control("quality", {"choices": ["torn", "wet"]}),
        control("reading", PLACE | {"text": ["Anna"]}, id="k"),
        control("comment", PLACE | {"text": ["or Ana"]}, id="k"),
    )
    a, b = read(folder({"t.json": [first, task(control("notes", {"text": ["blank"]}), image="b.png")]}))
    assert (a.fields, a.groups) == ({"text": "Anna", "label": "card"}, {"writer": "w1"})
    assert (a.extra, b.fields) == ({"notes": "faint", "quality": "torn; wet"}, {})
    assert (texts(a), a.regions[0].attributes) == (["Anna"], {"comment": "or Ana"})


def test_label_studio_asks_which_of_two_controls_is_the_text(folder):
    root = folder({"t.json": [task(control("name", {"text": ["Anna"]}), control("town", {"text": ["Lima"]}))]})
    assert "'name' and 'town' could each be the transcription" in refusal(root)
    (record,) = read(root, columns={"text": "town"})
    assert (record.fields, record.extra) == ({"text": "Lima"}, {"name": "Anna"})


def test_label_studio_tasks_of_several_images(folder):
    words = [PLACE | {"text": [text]} for text in ("PERU", "CHILE")]
    listed = task(
        *(control("text", word, id=n + 1, item_index=n) for n, word in enumerate(words)), pages=["a.png", "b.png"]
    )
    sides = [
        control("text", word, id=side, to_name=f"img_{side}")
        for side, word in zip(["back", "front"], words, strict=True)
    ]
    records = read(folder({"t.json": [listed, task(*sides, front="c.png", back="d.png")]}))
    assert [(r.id, text_of(r), r.groups["document"]) for r in records] == [
        ("a", "PERU", "a.png"),
        ("b", "CHILE", "a.png"),
        ("c", "CHILE", "c.png"),
        ("d", "PERU", "c.png"),
    ]
    assert "does not say which" in refusal(folder({"t.json": [task(control("text", words[0]), x="a.png", y="b.png")]}))


def test_label_studios_csv(folder):
    boxes = [PLACE | {"x": x, "original_width": 200, "original_height": 100} for x in (5, 50)]
    rows = [
        ["annotation_id", "annotator", "bbox", "id", "ocr", "transcription", "updated_at", "writer"],
        [2, 1, json.dumps(boxes), 7, "/data/upload/1/0a1b2c3d-a.png", '["Lima","Perú"]', "2024-02", "w1"],
        [1, 1, json.dumps(boxes), 7, "/data/upload/1/0a1b2c3d-a.png", '["old","old"]', "2024-01", "w1"],
        [3, 1, json.dumps(boxes[:1]), 8, "b.png", "[sic]", "2024-01", ""],
        [4, 1, "", 9, "c.png", "007", "2024-01", ""],
    ]
    csv.writer(text := io.StringIO()).writerows(rows)
    a, b, c = read(folder({"project.csv": text.getvalue()}))
    assert (a.id, texts(a), a.groups, texts(b), c.fields) == (
        "a",
        ["Lima", "Perú"],
        {"writer": "w1"},
        ["[sic]"],
        {"text": "007"},
    )


@pytest.mark.parametrize("drawn_on", ["stored", "upright"])
@pytest.mark.parametrize("turn", range(2, 9))
def test_the_ink_shows_which_frame_regions_are_in(folder, turn, drawn_on):
    stored = Image.new("L", (200, 200), 255)
    ImageDraw.Draw(stored).text((70, 12), "HELLO", 0, ImageFont.load_default(28))
    stored.getexif()[274] = turn
    upright = ImageOps.exif_transpose(stored)
    ink = {name: ImageOps.invert(image).getbbox() for name, image in (("stored", stored), ("upright", upright))}
    box = box_polygon(*np.add(ink[drawn_on], [-2, -2, 2, 2]).tolist())
    xml = page.to_xml(Record(file="a.jpg", size=(200, 200), regions=[Region("l", "line", box, "HELLO")]))
    root = folder({"a.xml": xml.decode()})
    stored.save(root / "a.jpg", exif=stored.getexif())
    (record,) = read(root)
    assert np.allclose(bounds(record.regions[1].polygon), ink["upright"], atol=2)
    assert (record.extra, page.to_xml(record, turn)) == ({"frame": drawn_on}, xml)


def test_paddles_lists_after_a_spreadsheet_took_them_for_csv(folder):
    boxes = json.dumps([{"transcription": "a, b", "points": BOX}])
    csv.writer(saved := io.StringIO()).writerow([*f"a.png\t{boxes}".split(","), ""])
    root = folder({"Label.txt": saved.getvalue(), "rec.txt": "a.png\ta, b\n" + "b.png\tc,\n" * 4})
    assert texts(read(root / "Label.txt")[0]) == ["a, b"]
    assert list(map(text_of, read(root / "rec.txt"))) == ["a, b", *"cccc"]

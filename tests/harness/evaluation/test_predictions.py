"""Predictions take the same path as the truth, and the truth is never scored against itself."""

from pathlib import Path

import pytest
from PIL import Image, ImageDraw

BOX = "0,0,50,0,50,20,0,20,"


def put(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("truth", "output", "start"),
    [
        ("{}.gt.txt", "{}.pred.txt", ""),
        ("{}.gt.txt", "{}.txt", ""),
        ("{}.gt.txt", "{}.bin.png.txt", ""),
        ("{}.gt.txt", "{}.bin.kraken.txt", ""),
        ("{}.gt.txt", "{}_ocr.txt", ""),
        ("{}.txt", "{}.pred.txt", ""),
        ("gt_{}.txt", "res_{}.txt", BOX),
        ("gt_{}.txt", "{}.txt", BOX),
    ],
)
def test_output_beside_the_truth_is_what_is_scored(cli, result, truth, output, start):
    put({"truth.csv": "id,text\n0001,PERU\n0002,01 42 68 53\n0003,CUBA\n"})
    cli("import", "truth.csv")
    for name, texts in ((truth, ["PERU", "01 42 68 53", "CUBA"]), (output, ["PFRU", "01 42 68 53"])):
        put({"set/" + name.format(f"000{n}"): start + text for n, text in enumerate(texts, 1)})
    found = result("eval", "run", "--predictions", "set")
    assert (found["cer"], found["without_prediction"]) == (5 / 19, 1)


def test_the_truth_is_not_scored_in_place_of_output_that_cannot_be_read(cli):
    put({"truth.csv": "id,text\na,PERU\n", "set/a.gt.txt": "PERU", "set/a.llocs": "P 1"})
    cli("import", "truth.csv")
    assert ".llocs" in cli("eval", "run", "--predictions", "set", status=2).stderr


def test_a_table_of_truth_and_predictions_must_say_which_is_which(cli, result):
    put({"truth.csv": "id,label\na,é\nb,x\n", "both.csv": "id,label,Prediction\na,é, e\u0301\nb,x,y\n"})
    cli("import", "truth.csv")
    assert "--column label=Prediction" in cli("eval", "run", "--predictions", "both.csv", status=2).stderr
    assert result("eval", "run", "--predictions", "both.csv", "--column", "label=Prediction")["label_accuracy"] == 0.5


@pytest.mark.parametrize(
    ("turn", "upright"),
    [(3, (390, 155, 480, 185)), (6, (155, 20, 185, 110)), (8, (15, 390, 45, 480)), (2, (390, 15, 480, 45))],
)
def test_boxes_fit_a_turned_photo_whether_or_not_the_engine_obeyed_its_tag(cli, result, turn, upright):
    stored, image, exif = (20, 15, 110, 45), Image.new("L", (500, 200), 255), Image.Exif()
    exif[274] = turn
    ImageDraw.Draw(image).text((24, 15), "HELLO", 0, font_size=26)
    for folder, (left, top, right, bottom) in {"truth": upright, "obeyed": upright, "ignored": stored}.items():
        put({f"{folder}/a.txt": f"{left},{top},{right},{top},{right},{bottom},{left},{bottom},HELLO\n"})
    image.save("truth/a.jpg", exif=exif)
    cli("import", "truth")
    assert result("eval", "base", "--predictions", "obeyed")["detection"]["f1"] == 1
    cli("pack", "base", "--out", "gate.json")
    for source in ((), ("--pack", "gate.json")):
        assert result("eval", "new", "--predictions", "ignored", *source)["detection"]["f1"] == 1


def test_boxes_of_another_image_are_refused(cli):
    put({"truth/gt_a.txt": BOX + "PERU"})
    Image.new("L", (100, 40), 255).save("truth/a.png")
    cli("import", "truth")
    rows = ["level page_num block_num par_num line_num word_num left top width height conf text"]
    rows += ["1 1 0 0 0 0 0 0 900 900 -1 ", "5 1 1 1 1 1 500 500 90 30 96 PERU"]
    put({"read/a.tsv": "\n".join(rows).replace(" ", "\t")})
    assert "900 x 900" in cli("eval", "run", "--predictions", "read", status=2).stderr


def test_what_is_made_from_a_private_pack_is_private(cli):
    put({"t.csv": "id,text\na,Zelda Quimby\n"})
    cli("import", "t.csv")
    cli("eval", "base", "--predictions", "t.csv")
    cli("pack", "base", "--out", "gate.json")
    Path("gate.json").chmod(0o600)
    cli("eval", "new", "--pack", "gate.json", "--predictions", "t.csv")
    cli("compare", "base", "new", "--pack", "gate.json", "--junit", "j.xml", "--markdown", "m.md")
    assert [Path(name).stat().st_mode & 0o077 for name in ("gate.runs/new.json", "j.xml", "m.md")] == [0, 0, 0]


def test_a_folder_that_holds_only_the_truth_is_pointed_out(cli, scan):
    scan("set/a.png")
    put({"set/a.gt.txt": "PERU"})
    cli("import", "set")
    assert "name of a truth file, as a.gt.txt is" in cli("eval", "run", "--predictions", "set").output
    put({"set/a.txt": "PERU"})
    assert "name of a truth file" not in cli("eval", "run", "--predictions", "set").output


def test_ids_that_a_spreadsheet_made_numbers_of_still_match(cli, result):
    put({"truth.csv": "id,text\n007,PERU\n0012,CUBA\n", "read.csv": "id,text\n7,PERU\n12,CUBA\n13,MALI\n"})
    cli("import", "truth.csv")
    assert result("eval", "run", "--predictions", "read.csv")["cer"] == 0


def test_a_file_name_means_the_item_with_that_file_and_not_the_one_with_that_id(cli, result, scan):
    scan("1.png"), scan("2.png")
    put({"truth.csv": "id,file,text\n2,1.png,PERU\n3,2.png,CUBA\n", "read.csv": "id,text\n1.png,PERU\n2.png,CUBA\n"})
    cli("import", "truth.csv")
    assert result("eval", "run", "--predictions", "read.csv")["cer"] == 0

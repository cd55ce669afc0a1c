import re
import zipfile

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

import curate
from curate.cleaning import finish, write_doubts
from curate.cleaning.sheet import Sheet
from curate.cleaning.workbook import Workbook
from curate.formats.table import read_table, write_table
from curate.store.findings import Finding
from harness.synth import make_mail
from harness.synth.folder import write_mail


@pytest.fixture
def mail(tmp_path):
    """Rows for eight pieces, of which the third has the wrong country and the fifth has none."""
    pieces = [p for p in make_mail(20, countries=["FR", "JP"], faults=False) if p.address.written and not p.mark][:8]
    write_mail(tmp_path / "mail", pieces, page=False)
    names = {"FR": "France", "JP": "Japan"}
    true = [[f"00{n}", names[p.country], f"mail/images/{p.id}.png", "=1+1"] for n, p in enumerate(pieces)]
    given = [list(row) for row in true]
    given[2][1], given[4][1] = "Brazil", ""
    return ["No.", "Destination", "Scan file", "Score"], given, true


@pytest.mark.parametrize(("name", "marked"), [("t.csv", "d.csv"), ("t.xlsx", "d.xlsx"), ("t.csv", "d.xlsx")])
def test_the_table_comes_back_in_order_with_only_what_was_accepted(cli, mail, tmp_path, name, marked):
    header, given, true = mail
    write_table(tmp_path / name, header, given, titles=[["Week 42"]], separator=";", guard=str)
    cli("clean", name, "--out", marked)
    table = read_table(tmp_path / marked)
    rows = [cells for _, cells in table]
    assert (table.titles[0][0], table.header[:4], [row[:4] for row in rows]) == ("Week 42", header, given)
    assert {n: row[4] for n, row in enumerate(rows) if row[4]} == {2: "wrong country", 4: "missing country"}
    if marked.endswith("xlsx"):
        book = openpyxl.load_workbook(tmp_path / marked)
        assert len(book.active._images) == 2
        book.active["I5"] = "X"
        book.save(tmp_path / marked)
    else:
        rows[2][8] = "yes"
        write_table(tmp_path / marked, table.header, rows, titles=table.titles, separator=table.separator)
    cli("clean", marked, "--finish")
    mended = read_table(tmp_path / marked.replace(".", ".mended."))
    assert (mended.header, [cells for _, cells in mended]) == (header, [*true[:4], given[4], *true[5:]])
    assert not list(tmp_path.glob("*.db"))


def test_the_slides_files_are_cleaned_with_no_images(cli, table, tmp_path):
    table("POR1 AUSTRALIA 6 2 2 2 E I 5", "POR2 ETHOPIA 5 10 9 9 E A 7", "POR3 ITALY 4 4 6 4 I Y 5", name="t.txt")
    cli("clean", "t.txt", "--out", "d.csv")
    assert [cells[4] for _, cells in read_table(tmp_path / "d.csv")] == ["", "ET", ""]


def test_unclear_marks_are_all_named(table):
    edited = table("id,country,doubt,suggestion,accept", "a,FR,wrong country,DE,maybe", "b,,missing country,,x")
    with pytest.raises(curate.BadRows) as raised:
        curate.finish(edited)
    assert [problem.where[-5:] for problem in raised.value.problems] == ["row 2", "row 3"]


def test_the_users_file_is_never_written_over(cli, table):
    truth = table("id,country", "a,FR")
    assert "never writes over" in cli("clean", "truth.csv", "--out", "./truth.csv", status=2).stderr
    assert "that `clean` wrote" in cli("clean", "truth.csv", "--finish", status=2).stderr
    assert truth.read_text() == "id,country\na,FR\n"


def test_doubts_reach_rows_whose_images_were_found_in_a_folder(store, scan, table, tmp_path):
    scan("images/a.png")
    truth = table("file,country", "a.png,ETHOPIA")
    curate.import_truth(store, truth)
    doubt = Finding("a", "misspelt", 0.8, "a near miss", "country", "ETHOPIA", "ET")
    assert write_doubts(Sheet.read(truth), store, [doubt], tmp_path / "d.csv") == 1
    assert [cells[3] for _, cells in read_table(tmp_path / "d.csv")] == ["ET"]


@pytest.mark.parametrize(
    ("name", "lines", "options"),
    [
        ("t.txt", ["# Week 42", "POR1 ETHOPIA 5 9 E", "POR2 ITALY 4 6 I"], []),
        ("t.csv", ["POR1,ETHOPIA", "POR2,ITALY"], ["--column", "id=1", "--column", "country=2"]),
    ],
)
def test_the_suggested_command_finishes_a_file_with_no_header(cli, table, tmp_path, name, lines, options):
    finishing = cli("clean", table(*lines, name=name), "--out", "d.csv", *options).stderr.rpartition("Next: curate")[2]
    marked = tmp_path / "d.csv"
    marked.write_text(marked.read_text().replace("\nPOR2", "x\nPOR2"))
    cli(*finishing.split(), "--out", f"mended-{name}")
    mended = (tmp_path / f"mended-{name}").read_text().splitlines()
    assert mended[-2:] == [lines[-2].replace("ETHOPIA", "ETHIOPIA"), lines[-1]]
    assert "#" not in mended[0]


def kept_by_hand(path):
    """A wide title, a styled table, formulas, merged and hidden cells, a second sheet."""
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Week 42", None, None, None, "checked"], ["id", "country", "twice"], ["a", "ETHOPIA", "=2*2"]):
        sheet.append(row)
    sheet.append(["b", None, '=A4&"!"'])
    sheet.append(["c", "Italy", 1])
    sheet.merge_cells("B3:B4")
    sheet.row_dimensions[5].hidden = True
    sheet.add_table(Table(displayName="pieces", ref="A2:C5"))
    book.create_sheet("notes")["A1"] = "=Sheet!C3"
    book.save(path)
    with zipfile.ZipFile(path) as parts:
        contents = {name: parts.read(name) for name in parts.namelist()}
    with zipfile.ZipFile(path, "w") as parts:
        for name, data in contents.items():
            data = re.sub(rb'(r="C4")(><f>[^<]*</f>)<v ?(/>|></v>)', rb'\1 t="str"\2<v>b!</v>', data)
            parts.writestr(name, re.sub(rb"<v ?(/>|></v>)", b"<v>4</v>", data))


def test_nothing_of_a_workbook_is_lost(cli, tmp_path):
    kept_by_hand(tmp_path / "t.xlsx")
    cli("clean", "t.xlsx", "--out", "d.xlsx")
    marked = Workbook(tmp_path / "d.xlsx")
    assert (marked.sheet.tables["pieces"].ref, marked.sheet.auto_filter.ref) == ("A2:I5", None)
    marked.put(3, 7, "x")
    marked.save(tmp_path / "d.xlsx")
    cli("clean", "d.xlsx", "--finish", "--out", "m.xlsx")
    formulas, values = (openpyxl.load_workbook(tmp_path / "m.xlsx", data_only=only) for only in (False, True))
    assert list(formulas.active.values)[2:4] == [
        ("a", "Ethiopia", "=2*2", None, None),
        ("b", "ETHOPIA", '=A4&"!"', None, None),
    ]
    assert [values.active["C3"].value, values.active["C4"].value, values["notes"]["A1"].value] == [4, "b!", 4]
    assert list(values.active.values)[:2] == [
        ("Week 42", None, None, None, "checked"),
        ("id", "country", "twice", None, None),
    ]
    assert (values.active.row_dimensions[5].hidden, values.active.tables["pieces"].ref) == (True, "A2:C5")


def test_a_label_that_was_a_number_stays_one(tmp_path):
    write_table(
        tmp_path / "d.xlsx", ["id", "label", "doubt", "suggestion", "accept"], [["a", 1, "wrong label", "7", "x"]]
    )
    assert openpyxl.load_workbook(curate.finish(tmp_path / "d.xlsx").out).active["B2"].value == 7


def test_a_table_from_excel_opens_in_excel_again(cli, tmp_path):
    (tmp_path / "t.csv").write_text("id;country\na;Österreich\n", "cp1252")
    cli("clean", "t.csv", "--encoding", "cp1252", "--out", "d.csv")
    assert (tmp_path / "d.csv").read_text("utf-8").startswith("\ufeffid;country;doubt")


@pytest.mark.parametrize(
    ("name", "marked", "lines"),
    [
        ("t.csv", "d.csv", ["id,country,note", "a,FR,'-5", "", "b,FR,=1+1", ",,", "c,FR, 007", 'd,FR,"-3, @A1"']),
        ("t.tsv", "d.tsv", ["id\tcountry\tnote", 'a\tFR\t"ROMA', 'b\tFR\tsay "hi"']),
        ("t.jsonl", "d.jsonl", ['{"id": 1, "country": "FR", "n": null, "x": [1.5]}', '{"id": 2, "country": "FR"}']),
    ],
)
def test_with_nothing_accepted_the_table_comes_back_byte_for_byte(cli, table, tmp_path, name, marked, lines):
    truth = table(*lines, name=name)
    cli("clean", name, "--out", marked)
    assert finish(tmp_path / marked).out.read_bytes() == truth.read_bytes()


def test_what_a_spreadsheet_converted_while_marking_is_put_back(store, table, tmp_path):
    curate.import_truth(store, truth := table("id,text,note", "007,12.60,1/2", "008,5,1.50"))
    write_doubts(
        Sheet.read(truth), store, [Finding("007", "wrong", 0.8, "", "text", "12.60", "12.50")], tmp_path / "d.csv"
    )
    marked = read_table(tmp_path / "d.csv")
    first, second = (cells for _, cells in marked)
    first[:5], first[7], second[:3] = ["7", "12.6", "2-Jan", "wrong text", "12.5"], "x", ["8", "5", "edited"]
    write_table(tmp_path / "d.csv", marked.header, [first, second])
    assert finish(tmp_path / "d.csv").out.read_text().split() == ["id,text,note", "007,12.50,1/2", "008,5,edited"]


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_the_mended_table_has_a_byte_order_mark_only_if_the_users_had(tmp_path, mark):
    (tmp_path / "d.csv").write_bytes(mark + b"id,label,doubt,suggestion,score,reason,accept\na,1,label,2,0.9,why,x\n")
    assert finish(tmp_path / "d.csv").out.read_bytes() == mark + b"id,label\na,2\n"


def test_a_formula_to_the_right_of_the_added_columns_keeps_its_result(tmp_path):
    header = ["id", "label", "doubt", "suggestion", "score", "reason", "accept", "note", "length"]
    book = openpyxl.Workbook()
    book.active.append(header)
    book.active.append(["a", "cat", "label", "dog", 0.9, "why", "x", "hello", "=LEN(H2)"])
    book.save(tmp_path / "bare.xlsx")
    with zipfile.ZipFile(tmp_path / "bare.xlsx") as bare, zipfile.ZipFile(tmp_path / "d.xlsx", "w") as calculated:
        for name in bare.namelist():
            calculated.writestr(name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>5</v>", bare.read(name)))
    mended = openpyxl.load_workbook(finish(tmp_path / "d.xlsx").out).active
    assert list(mended.values) == [("id", "label", "note", "length"), ("a", "dog", "hello", 5)]

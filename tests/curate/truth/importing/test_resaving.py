"""What a spreadsheet does to an exported table is not a correction, and what a person does is."""

import datetime

import openpyxl
import pytest

from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.formats.conversions import conversion_keys, is_converted, may_be_converted, undamaged
from curate.formats.table import write_table
from curate.truth.importing import import_records

CONVERTED = [
    ("007", "7"),
    ("12.50", "12.5"),
    ("12,50", "12,5"),
    ("1.000", "1000"),
    ("(5)", "-5"),
    ("50%", "50.00%"),
    ("12E3", "1.20E+04"),
    ("4006381333931", "4.00638E+12"),
    ("12345678901234567", "12345678901234500"),
    ("3.14159265358979", "3.141592654"),
    ("1/2", "2-Jan"),
    ("1/2", f"1/2/{datetime.date.today().year}"),
    ("1.5", "01. Mai"),
    ("March 1921", "Mar-21"),
    ("1921-03-12", "3/12/1921"),
    ("12.3.21", "12.03.2021"),
    ("12 March 1921", "12-Mar-21"),
    ("22:30", "10:30:00 PM"),
    ("25/12/2018 8:13:39 PM", "25/12/2018 20:13"),
    ("true", "WAHR"),
    ("MARCH1", "1-Mar"),
    ("12May1921", "12-May-21"),
    ("12 a", "12:00 AM"),
    ("5 pm", "5:00 PM"),
]
EDITED = [
    ("7", "007"),
    ("12 a", "12 A"),
    ("1May", "1 May"),
    ("March1", "March 1"),
    ("12.5", "12.50"),
    ("12,50", "12.50"),
    ("1250", "12.5"),
    ("12.55", "12.6"),
    ("12.55", "12.5"),
    ("$5", "5"),
    ("12 345", "12345"),
    ("4006381333931", "4006381333930"),
    ("1/2", "1/3"),
    ("1/2", "1/2/1921"),
    ("12.3.21", "12.3.1921"),
    ("12.03.1921", "03.12.1921"),
    ("12.03.1921", "13.03.1921"),
    ("12 mars 1921", "12 Mars 1921"),
    ("10:30", "10:31"),
    ("Müller", "Muller"),
    ("MÃ¼ller", "Müller"),
    ("Lima", "Lim?"),
]


@pytest.mark.parametrize(("original", "cell"), CONVERTED)
def test_conversions(original, cell):
    assert is_converted(original, cell)
    assert may_be_converted(original)
    assert conversion_keys(original) & conversion_keys(cell)


@pytest.mark.parametrize(("original", "cell"), EDITED)
def test_edits(original, cell):
    assert (is_converted(original, cell), undamaged(original, cell)) == (False, cell)


@pytest.mark.parametrize("code_page", ["cp1252", "latin-1", "mac-roman", "cp1251"])
@pytest.mark.parametrize("text", ["Müller", "Łódź à Ávila", "東京 ’"])
def test_garbled_accents_are_put_back_around_an_edit(text, code_page):
    assert undamaged(text, f"to {text}!".encode().decode(code_page, "replace")) == f"to {text}!"


@pytest.mark.parametrize("command", ["import", "apply"])
def test_only_the_persons_edit_is_taken(store, cli, tmp_path, command):
    pairs = [*CONVERTED, ("Müller", "MÃ¼ller"), ("Łódź", "?ód?"), ("voilà", "voilÃ\xa0")]
    ids = [("0042", "42"), ("1-2", "2-Jan"), ("4006381333931", "4.00638E+12"), ("Zoë", "ZoÃ«")]
    rows = [(f"p{n}", f"p{n}", *pair) for n, pair in enumerate(pairs)] + [(*pair, "old", "new") for pair in ids]
    write_table(tmp_path / "t.jsonl", ["id", "text", "writer"], [(id, text, text) for id, _, text, _ in rows])
    cli("import", "t.jsonl")
    header = ["id", "text", "writer", "curate_version"]
    write_table(tmp_path / "saved.csv", header, [(id, cell, cell, store.stamp()) for _, id, _, cell in rows])
    assert f"is meant): {2 * len(pairs)} (p0 text: '007' to '7'" in cli(command, "saved.csv").output
    assert store.rows(["id", "text", "writer"]) == [(id, *[text.replace("old", "new")] * 2) for id, _, text, _ in rows]


@pytest.mark.parametrize("command", ["import", "apply"])
def test_the_lines_of_a_page_are_put_back_too(store, cli, table, command):
    lines = [Region(id, "line", box_polygon(0, 0, 9, 9), text) for id, text in (("01", "12.50"), ("02", "old"))]
    import_records(store, [Record("p", regions=lines)])
    cli(command, table("id,region,text,curate_version", f"p,1,12.5,{store.stamp()}", f"p,2,new,{store.stamp()}"))
    assert [region.text for region in store.record("p").regions] == ["12.50", "new"]


def test_an_id_that_could_be_two_is_refused(store, cli, table):
    cli("import", table("id,text", "4006381333931,a", "4006381333932,b"))
    saved = table("id,text,curate_version", f"4.00638E+12,c,{store.stamp()}")
    assert "a spreadsheet has changed the id" in cli("import", saved, status=2).stderr


def test_a_persons_own_table_and_a_workbook_of_text_may_drop_zeros(store, cli, table, tmp_path):
    cli("import", table("id,text", "a,007", "b,007", "c,Müller"))
    cli("export", "e.xlsx")
    book = openpyxl.load_workbook(tmp_path / "e.xlsx")
    book.active["C2"] = "7"
    book.save(tmp_path / "e.xlsx")
    cli("apply", "e.xlsx")
    cli("apply", table("id,text", "b,7", "c,MÃ¼ller"))
    assert store.rows(["text"]) == [("7",), ("7",), ("Müller",)]


def test_apostrophes_and_accents_survive_the_whole_way(store, cli, table, tmp_path):
    texts = ["'-5", "-5", "'=x", "Müller"]
    cli("import", table("id,text", *(f"p{n},{text}" for n, text in enumerate(texts))))
    cli("export", "e.csv")
    assert (tmp_path / "e.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert "Nothing changed" in cli("import", "e.csv").stdout
    assert [text for (text,) in store.rows(["text"])] == texts


def test_a_suggestion_is_applied_as_the_audit_made_it(store, cli, table):
    cli("import", table("id,text", "01,12.60"))
    cli("audit", "--predictions", table("id,text,confidence", "01,12.50,0.99", name="p.csv"), "--top", 1)
    cli("apply", table("id,field,kind,given,suggested", "1,text,wrong,12.6,12.5"))
    assert store.rows(["text"]) == [("12.50",)]

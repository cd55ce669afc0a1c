import csv
import json
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.core.errors import BadRows, CurateError
from curate.formats import read_truth
from curate.formats.table import read_table, write_table

CLEAN = "id,writer,country,text\nm1,007,NA,Côte d'Or\nm2,8,,N/A\n"
EXPECTED = [("m1", {"writer": "007"}, {"country": "NA", "text": "Côte d'Or"}), ("m2", {"writer": "8"}, {"text": "N/A"})]


def read(tmp_path, content, name="truth.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    source = read_truth(path, **options)
    return list(source.records), source


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": ("\ufeff" + CLEAN).replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "titles": "Mail of week 42, second tray\n\nSource,scanner 3\n" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\nm2", "\n\n  \n,,,\nm2") + ",,,\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "usual names": CLEAN.replace("id,writer,country,text", "ID,Writer ID,Destination,transcription"),
    "two files joined": CLEAN.replace("\nm2", "\nid,writer,country,text\nm2"),
    "totals": CLEAN + "Total,2,,\n",
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, how):
    records, source = read(tmp_path, SAVED[how])
    assert [(r.id, r.groups, r.fields) for r in records] == EXPECTED
    assert not source.problems


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["truth.csv", "truth.txt"])
def test_an_encoding_is_never_guessed_and_its_table_never_passed_over(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(CLEAN.encode(encoding))
    for path in (tmp_path / name, tmp_path):
        with pytest.raises(CurateError, match=f"{name}: not UTF-8.*encoding={encoding!r}"):
            list(read_truth(path).records)
        source = read_truth(path, encoding=encoding)
        assert next(source.records).fields["text"] == "Côte d'Or"
        assert (source.notes["encoding"], source.notes["separator"]) == (encoding, "comma")
    with pytest.raises(CurateError, match="no encoding"):
        read(tmp_path, CLEAN, encoding="klingon")


def test_every_bad_row_is_named_and_the_rest_are_read(tmp_path):
    records, source = read(tmp_path, 'id,country\nm1,Korea, South\n,FR\nm3,"a" b\nm4,FR\nm5,"open\nm6,DE\n')
    assert [record.id for record in records] == ["m4"]
    assert [problem.where.rpartition(" ")[2] for problem in source.problems] == ["2", "3", "4", "6"]
    with pytest.raises(BadRows, match="3 cells under 2 headings"):
        list(read_table(tmp_path / "truth.csv"))


def test_quote_marks_in_a_scripts_tsv_are_text(tmp_path):
    records, _ = read(tmp_path, 'id\ttext\na\t"ROMA\nb\tITALY"\nc\tnull\n', "truth.tsv")
    assert [record.fields["text"] for record in records] == ['"ROMA', 'ITALY"', "null"]


def test_a_transcription_is_not_taken_for_a_header(tmp_path):
    records, _ = read(tmp_path, "a.png,first\nb.png,text\nc.png,image\n")
    assert [(r.file, r.fields["text"]) for r in records] == [("a.png", "first"), ("b.png", "text"), ("c.png", "image")]


def test_columns_are_mapped_by_heading_or_number_and_the_rest_kept(tmp_path):
    content = "Stück,Ziel,Box,Note,text\nm1,FR,b7,torn,x\n"
    (record,), _ = read(tmp_path, content, columns={"id": "stück", "Ziel": "country", "group:batch": "3"})
    assert (record.id, record.groups, record.extra) == ("m1", {"batch": "b7"}, {"Note": "torn"})
    assert record.fields == {"country": "FR", "text": "x"}
    records, _ = read(tmp_path, "m1,FR\nm2,DE\n", columns={"id": "1", "country": "2"})
    assert [record.id for record in records] == ["m1", "m2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "columns=."),
        ("id,transcription,gt\n1,a,b\n", "could each be the text"),
        ("id,country,Country\n1,a,b\n", "could each be the country"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, content, message):
    with pytest.raises(CurateError, match=message):
        read(tmp_path, content)


def test_rows_may_name_regions_and_parents(tmp_path):
    for content in ("id,text\np#l1,a\nq#l1,b\np#l2,c\n", "id,region,text\np,l1,a\nq,l1,b\np,l2,c\n"):
        records, _ = read(tmp_path, content)
        assert [(r.id, [(g.id, g.text) for g in r.regions]) for r in records] == [
            ("p", [("l1", "a"), ("l2", "c")]),
            ("q", [("l1", "b")]),
        ]
    (record,), _ = read(tmp_path, "id,file,region,text,parent\nscan#2,a.png,Saxony,x,scan#1\n")
    assert (record.id, record.regions, record.extra, record.parent) == ("scan#2", None, {"region": "Saxony"}, "scan#1")


def test_workbook_cells_are_text_and_merged_cells_count_in_each_row(tmp_path):
    path = tmp_path / "truth.xlsx"
    rows = [["Week 42"], [], ["id", "writer", "label"], ["0042", "anna", 7], [43, None, 0.5]]
    book = workbook(path, Notes=[["ask Anna"]], Data=rows)
    book["Data"].merge_cells("B4:B5")
    book.save(path)
    table = read_table(path)
    assert list(table) == [(4, ["0042", "anna", "7"]), (5, ["43", "anna", "0.5"])]
    assert (table.sheet, table.titles[0][0]) == ("Data", "Week 42")


def test_a_workbook_of_two_tables_or_of_far_flung_cells_is_refused(tmp_path):
    path = tmp_path / "truth.xlsx"
    book = workbook(path, A=[["id", "text"], ["a", "x"]], B=[["id", "text"], ["b", "y"]])
    with pytest.raises(CurateError, match="`sheet=`"):
        read_table(path)
    assert list(read_table(path, sheet="B")) == [(2, ["b", "y"])]
    book["A"]["XFD1000000"] = "stray"
    book.save(path)
    with pytest.raises(CurateError, match="over the limit"):
        read_table(path)


def test_json_lines_keep_numbers_as_written_and_refuse_deep_nesting(tmp_path):
    lines = ['{"id": 7, "label": 1.50, "text": null}', '{"id": "b", "x": ' + "[" * 100 + "]" * 100 + "}", "[" * 10**5]
    records, source = read(tmp_path, "\n".join([*lines, '{"id": "\\ud800"}', '{"id": "c", "new": [1]}']), "t.jsonl")
    assert [(r.id, r.fields, r.extra) for r in records] == [("7", {"label": "1.50"}, {}), ("c", {}, {"new": "[1]"})]
    assert ["nested" in problem.cause for problem in source.problems] == [True, True, False]


def test_no_written_cell_is_a_formula(tmp_path):
    cells = ["=1+1", "+33 1", "-x", "@SUM(A1)", "\t=1", "'=1"]
    write_table(tmp_path / "a.csv", ["=id"], [[cell] for cell in cells])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert all(row[0].startswith("'") for row in csv.reader(file))
    write_table(tmp_path / "a.xlsx", ["id"], [[cell] for cell in cells])
    assert {row[0].data_type for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active} == {"s"}
    write_table(tmp_path / "a.jsonl", ["id", "n"], [["=1", float("nan")]])
    assert json.loads((tmp_path / "a.jsonl").read_text()) == {"id": "=1", "n": None}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl"])
@given(st.lists(st.text(st.sampled_from("='+-@\t\r\n\",; _x0Aé\x01\u2028"), max_size=6), min_size=1, max_size=8))
def test_exported_cells_come_back_unchanged(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.mktemp("table") / f"out.{suffix}"
    rows = [[f"m{number}", text, "v1@x"] for number, text in enumerate(texts)]
    write_table(path, ["id", "text", "curate_version"], rows)
    assert [cells for _, cells in read_table(path).rows(exact=True)] == rows


def test_reading_a_csv_imports_nothing_heavy(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    script = "import sys, curate.formats as f; list(f.read_truth(sys.argv[1]).records); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script, tmp_path / "t.csv"], capture_output=True, check=True).stdout
    assert not {b"numpy", b"pandas", b"PIL", b"lxml"} & set(loaded.split())


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_note_beside_a_row_far_down_is_kept(tmp_path, name):
    rows = [[f"m{n}", "FR", "", "ask Ann" * (n == 80)] for n in range(99)]
    write_table(tmp_path / name, ["id", "country", "", ""], rows)
    source = read_truth(tmp_path / name)
    assert [record.extra for record in source.records if record.extra] == [{"column 4": "ask Ann"}]
    assert source.problems == []

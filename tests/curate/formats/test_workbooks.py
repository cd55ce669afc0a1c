import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest

from curate.formats.number_formats import shown
from curate.formats.table import read_table

DAY = datetime.date(1921, 3, 12)


@pytest.mark.parametrize(
    ("value", "format", "text"),
    [
        (1067, "00000", "01067"),
        (9.5, "0.00", "9.50"),
        (2.675, "0.00", "2.68"),
        (0.5, "#.0#", ".5"),
        (0.19, "0%", "19%"),
        (-1234567.891, "#,##0.00", "-1,234,567.89"),
        (0, "#,##0", "0"),
        (-0.001, "0.0", "0.0"),
        (-5, "#,##0_);[Red](#,##0)", "(5)"),
        (0, '0;-0;"nil"', "nil"),
        (12.5, "#,##0.00\\ [$€-407]", "12.50 €"),
        (12.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$12.50"),
        (1234567, '0.0,,"M"', "1.2M"),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (2125551234, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234"),
        (7, '"No. "General', "No. 7"),
        (99999, "0.00E+00", "1.00E+05"),
        (1.5, "# ?/?", "1 1/2"),
        (0.25, "?/8", "2/8"),
        (7, ";;;", "7"),
        (4006381333931.0, "General", "4006381333931"),
        (DAY, "dd.mm.yyyy", "12.03.1921"),
        (DAY, "[$-409]dddd, mmmm d, yy;@", "Saturday, March 12, 21"),
        (DAY, "d-mmm", "12-Mar"),
        (DAY, "mm-dd-yy", "1921-03-12"),
        (datetime.datetime(1921, 3, 12, 15, 4), "m/d/yyyy h:mm AM/PM", "3/12/1921 3:04 PM"),
        (datetime.time(0, 2, 3), "mm:ss", "02:03"),
        (datetime.timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
    ],
)
def test_a_value_is_shown_as_its_format_says(value, format, text):
    assert shown(value, format) == text


def test_errors_and_formulas_with_no_result_are_counted(store, cli, tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "text"], [42, 9.5], ["b", "#N/A"], ["c", "=A2"], ["d", "=A3"]):
        book.active.append(row)
    book.active["A2"].number_format, book.active["B2"].number_format = "0000", "0.00"
    book.save(tmp_path / "t.xlsx")
    for said in (cli("import", "t.xlsx").stdout, cli("apply", "t.xlsx").stderr):
        assert "read as empty: 1 (B3)" in said
        assert "compute them): 2 (B4, B5)" in said
    assert store.rows(["id", "text"]) == [("0042", "9.50"), ("b", None), ("c", None), ("d", None)]


def test_xls_is_read_as_it_is_shown():
    """The file has 1067 as 00000, 9.5 as 0.00, and a date as dd.mm.yyyy."""
    table = read_table(Path(__file__).with_name("formatted.xls"))
    assert [cells for _, cells in table] == [["01067", "9.50", "12.03.1921"]]


def test_ods_is_read_as_it_is_shown(tmp_path):
    def cell(text, about='office:value-type="string"'):
        return f"<table:table-cell {about}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("id") + cell("text"),
        cell("01067", 'office:value-type="float" office:value="1067" table:number-columns-repeated="2"'),
        cell("b") + cell("#N/A", 'table:formula="of:=NA()" office:value-type="string" c:value-type="error"'),
    ]
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text", "c")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    table = read_table(tmp_path / "t.ods")
    assert ([cells for _, cells in table], list(table.notes.values())) == ([["01067"] * 2, ["b", ""]], ["1 (B3)"])


@pytest.mark.parametrize(
    ("heading", "command"),
    [
        ("part", "split import theirs t.xlsx"),
        ("text", "eval run --predictions t.xlsx"),
        ("text", "audit --check texts --predictions t.xlsx"),
        ("writer", "import truth.csv --groups t.xlsx"),
    ],
)
def test_every_command_counts_error_cells(cli, tmp_path, heading, command):
    (tmp_path / "truth.csv").write_text("id,text\na,train\nb,test\nc,x\n")
    book = openpyxl.Workbook()
    for row in (["id", heading], ["a", "train"], ["b", "test"], ["c", "#REF!"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    cli("import", "truth.csv")
    said = cli(*command.split()).output
    assert "with an error such as #N/A" in said
    assert "1 (B4)" in said

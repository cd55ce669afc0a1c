import io
import shutil
import zipfile

import openpyxl
import pytest
from PIL import Image

from curate.core import zips
from curate.core.errors import BadRows, CurateError
from curate.exporting import export
from curate.formats import read_truth
from curate.imaging.decode import encode
from curate.store import Store
from curate.store.upkeep import check, relink
from curate.truth.importing import import_truth

XLINK = 'xmlns:xlink="http://www.w3.org/1999/xlink"'
BOX = 'HPOS="1" VPOS="1" WIDTH="30" HEIGHT="9"'


def image(shade=0, size=(40, 20)):
    return encode(Image.new("L", size, shade))


def page(file, text):
    return (
        f'<PcGts><Page imageFilename="{file}" imageWidth="40" imageHeight="20"><TextRegion id="r"><TextLine id="l">'
        f'<Coords points="1,1 31,1 31,9 1,9"/><TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine></TextRegion>'
        "</Page></PcGts>"
    )


def alto(text):
    line = f'<TextLine ID="l" {BOX}><String CONTENT="{text}" {BOX}/></TextLine>'
    return f'<alto><Layout><Page WIDTH="40" HEIGHT="20"><TextBlock ID="b">{line}</TextBlock></Page></Layout></alto>'


def mets(groups, order=None):
    """`groups` has each file group's addresses, one for each page."""
    files = "".join(
        f'<fileGrp USE="{use}">'
        + "".join(f'<file ID="{use}{n}"><FLocat xlink:href="{own}"/></file>' for n, own in enumerate(addresses))
        + "</fileGrp>"
        for use, addresses in groups.items()
    )
    pages = "".join(
        (f'<div TYPE="page" ORDER="{order[n]}" ORDERLABEL="{order[n]}r">' if order else '<div TYPE="page">')
        + "".join(f'<fptr FILEID="{use}{n}"/>' for use in groups)
        + "</div>"
        for n in range(max(map(len, groups.values())))
    )
    return f'<mets {XLINK}><fileSec>{files}</fileSec><structMap TYPE="physical"><div>{pages}</div></structMap></mets>'


@pytest.fixture
def zipped(tmp_path):
    def make(files, name="export.zip", compression=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(tmp_path / name, "w", compression) as archive:
            for member, content in files.items():
                archive.writestr(member, content)
        return tmp_path / name

    return make


def said(path, **options):
    source = read_truth(path, **options)
    records = [(record.id, record.file, (record.regions or [None])[-1]) for record in source.records]
    assert not source.problems
    return [(id, file, region and region.text) for id, file, region in records]


ESCRIPTORIUM = {
    "METS.xml": mets({"image": ["f9.png", "f10 é.png"], "export": ["f9.xml", "f10 é.xml"]}),
    **{"f9.png": image(1), "f10 é.png": image(2), "f9.xml": alto("nine"), "f10 é.xml": alto("ten")},
}


@pytest.mark.parametrize("link", [False, True])
def test_an_export_is_read_in_place_in_its_own_order_and_comes_back_whole(store, zipped, tmp_path, link):
    result = import_truth(store, zipped(ESCRIPTORIUM), link=link)
    assert (result.format, result.notes) == ("alto", {"METS file group": ["export"]})
    assert [(r.id, r.extra) for r in store.records()] == [("f9", {"page_order": "1"}), ("f10 é", {"page_order": "2"})]
    assert import_truth(store, tmp_path / "export.zip", link=link).change is None
    export(store, tmp_path / "out")
    assert (tmp_path / "out/f9.xml").read_text() == alto("nine") and (tmp_path / "out/f9.png").read_bytes() == image(1)
    shutil.unpack_archive(tmp_path / "export.zip", tmp_path / "unpacked")
    assert import_truth(store, tmp_path / "unpacked", link=link).change is None


def test_links_into_a_zip_are_checked_and_found_again(store, zipped, tmp_path):
    import_truth(store, zipped(ESCRIPTORIUM), link=True)
    export(store, tmp_path / "tables/t.csv")
    with Store(tmp_path / "new.db", create=True) as new:
        assert import_truth(new, tmp_path / "tables/t.csv").without_image == 0
    (tmp_path / "export.zip").rename(tmp_path / "tables/moved.zip")
    (tmp_path / "other.zip").write_text("no zip")
    assert len(check(store).faults) == 2
    assert relink(store, tmp_path).found == 2 and not check(store).faults


def test_transkribus_documents_keep_apart_and_page_wins_over_alto(store, zipped):
    files = {}
    for number, document in enumerate(["job/11/Letters", "job/12/Diary"]):
        listed = {"IMG": "0001_scan.png", "PAGEXML": "page/0001_scan.xml", "ALTO": "alto/0001_scan.xml"}
        groups = "".join(
            f'<m:fileGrp ID="{id}"><m:file ID="{id}_1"><m:FLocat xlink:href="{own}"/></m:file></m:fileGrp>'
            for id, own in listed.items()
        )
        areas = "".join(f'<m:area FILEID="{id}_1"/>' for id in listed)
        files |= {
            f"{document}/mets.xml": f'<m:mets xmlns:m="http://www.loc.gov/METS/" {XLINK}><m:fileSec>'
            f'<m:fileGrp ID="MASTER">{groups}</m:fileGrp></m:fileSec><m:structMap TYPE="MANUSCRIPT"><m:div>'
            f'<m:div ORDER="1" TYPE="SINGLE_PAGE"><m:fptr>{areas}</m:fptr></m:div></m:div></m:structMap></m:mets>',
            f"{document}/metadata.xml": "<trpDocMetadata/>",
            f"{document}/0001_scan.png": image(number),
            f"{document}/page/0001_scan.xml": page("scan.tif", document),
            f"{document}/alto/0001_scan.xml": alto("alto"),
            f"{document}/txt/0001_scan.txt": document,
        }
    import_truth(store, zipped(files))
    assert [(r.file, r.groups, r.regions[-1].text) for r in store.records()] == [
        ("11/Letters/0001_scan.png", {"source": "11/Letters"}, "job/11/Letters"),
        ("12/Diary/0001_scan.png", {"source": "12/Diary"}, "job/12/Diary"),
    ]
    assert [text for *_, text in said(zipped(files), format="alto")] == ["alto"] * 2


def workspace(*groups):
    files = {"data/OCR-D-IMG/a.png": image(1), "data/OCR-D-IMG/b.png": image(2), "bagit.txt": "BagIt-Version: 1.0"}
    files |= {f"data/{group}/{n}.xml": page(f"OCR-D-IMG/{n}.png", group) for group in groups for n in "ab"}
    listed = {group: [f"{group}/{n}.xml" for n in "ab"] for group in groups}
    return files | {"data/mets.xml": mets({"OCR-D-IMG": ["OCR-D-IMG/a.png", "OCR-D-IMG/b.png"]} | listed, [10, 9])}


def test_ocr_d_truth_and_predictions_come_from_their_own_groups(zipped, cli, store):
    path = zipped(workspace("OCR-D-OCR", "OCR-D-GT"), "work.ocrd.zip")
    assert said(path) == [("b", "data/OCR-D-IMG/b.png", "OCR-D-GT"), ("a", "data/OCR-D-IMG/a.png", "OCR-D-GT")]
    assert said(path / "data/mets.xml") == [(n, f"OCR-D-IMG/{n}.png", "OCR-D-GT") for n in "ba"]
    cli("import", path)
    assert (store.record("b").extra, store.record("b").groups) == ({"page_order": "1", "page_label": "9r"}, {})
    assert '"cer": 0.375' in cli("eval", "run", "--predictions", path, "--json").stdout.replace('":0', '": 0')


def test_two_groups_of_truth_are_offered_as_commands_that_work(zipped, cli, store):
    offered = cli("import", zipped(workspace("OCR-D-GT-SEG", "OCR-D-GT-LINE")), status=2).stderr.splitlines()[-1]
    assert offered.endswith("# the file group OCR-D-GT-LINE")
    cli(*offered.partition("#")[0].split()[1:])
    assert [(r.id, r.size, r.regions[-1].text) for r in store.records()] == [
        (n, (40, 20), "OCR-D-GT-LINE") for n in "ba"
    ]


@pytest.mark.parametrize("listing", [mets({"export": ["b.xml", "gone.xml"]}), "<mets>", "<mets/>"])
def test_a_stale_or_damaged_mets_file_loses_no_page(zipped, listing):
    files = {f"{n}.xml": page(f"{n}.png", n) for n in "ab"} | {f"{n}.png": image() for n in "ab"}
    assert sorted(said(zipped(files | {"METS.xml": listing}))) == [("a", "a.png", "a"), ("b", "b.png", "b")]


def test_a_library_s_mets_gives_one_image_a_page_and_fetches_nothing(zipped):
    groups = {use: [f"https://library.example/{use}/{n}.png?x=1" for n in (1, 2)] for use in ("THUMBS", "MAX")}
    files = {f"{use}/{n}.png": image(n) for use in groups for n in (1, 2)} | {"mets.xml": mets(groups, [2, 1])}
    assert said(zipped(files)) == [("2", "MAX/2.png", None), ("1", "MAX/1.png", None)]
    with pytest.raises(CurateError, match="Nothing is fetched"):
        read_truth(zipped({"mets.xml": mets(groups)}) / "mets.xml")


def test_a_zipped_folder_reads_as_the_folder_does(zipped):
    classes = {"set/A/1.png": image(), "set\\B\\2.png": image(), "__MACOSX/set/._x": "", "set/paper.pdf": ""}
    assert [(r.id, r.fields["label"]) for r in read_truth(zipped(classes)).records] == [("1", "A"), ("2", "B")]
    book = openpyxl.Workbook()
    book.active.append(["id", "text"])
    book.active.append(["1", "x"])
    book.save(saved := io.BytesIO())
    assert said(zipped({"t.xlsx": saved.getvalue(), "images/1.png": image()})) == [("1", "images/1.png", None)]


def test_names_from_macos_keep_their_accents(zipped):
    path = zipped({"XX.png": image()})
    path.write_bytes(path.read_bytes().replace(b"XX", "é".encode()))
    assert said(path) == [("é", "é.png", None)]


def test_the_images_may_be_a_zip_of_their_own(zipped, table, store):
    import_truth(store, table("file,text", "a.png,x"), images=zipped({"scans/a.png": image()}))
    assert store.record("a").size == (40, 20)


@pytest.mark.parametrize(
    "name", ["../a.png", "/a.png", "x/../../a.png", "C:\\a.png", "a/" * 600 + "a.png"], ids=range(5)
)
def test_a_path_that_leads_out_or_is_too_long_is_refused(zipped, name):
    with pytest.raises(CurateError, match=r"leads out|limit of 1,000"):
        read_truth(zipped({"b.png": image(), name: image()}))


@pytest.mark.parametrize(("limit", "value"), [("MAX_MEMBERS", 1), ("MAX_UNPACKED_BYTES", 9), ("RATIO_APPLIES_FROM", 9)])
def test_a_zip_past_a_limit_is_refused(zipped, monkeypatch, limit, value):
    monkeypatch.setattr(zips, limit, value)
    with pytest.raises(CurateError, match="limit of"):
        read_truth(zipped({"a.png": bytes(10**6), "b.png": ""}))


def test_damage_is_named_and_nothing_is_imported(zipped, store, cli):
    path = zipped({"a.png": image(), "a.gt.txt": "PERU"}, compression=zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"IDAT", b"IDAX"))
    with pytest.raises(BadRows, match=r"a\.png: the zip is damaged"):
        import_truth(store, path)
    path.write_bytes(path.read_bytes().replace(b"a.png", b"a.pn\xff", 1))
    assert "its name cannot be read" in cli("import", path, status=2).stderr
    path.write_bytes(path.read_bytes()[:-40])
    assert "not a zip file" in cli("import", path, status=2).stderr
    assert "Name a zip itself" in cli("import", path.parent, status=2).stderr
    assert "Unpack it" in cli("import", zipped({"a.png": ""}, compression=zipfile.ZIP_BZIP2), status=2).stderr
    assert not store.version()

"""PAGE and ALTO: reading them, and patching them so that only the corrections change."""

import difflib
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from curate.core.geometry import bounds, box_polygon
from curate.core.records import Record, Region, lines_of, text_of
from curate.formats import alto, markup, page, read_truth

PAGE = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- made by hand -->
<pc:PcGts xmlns:pc="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">
 <pc:Page imageFilename='a.png'
          imageWidth="200" imageHeight="100">
  <pc:ReadingOrder><pc:OrderedGroup id="g">
   <pc:RegionRefIndexed index="10" regionRef="b2"/>
   <pc:RegionRefIndexed index="9" regionRef="b1"/>
  </pc:OrderedGroup></pc:ReadingOrder>
  <pc:TextRegion id="b2"><pc:Coords points="0,50 99,50 99,90 0,90"/>
   <pc:TextLine id="l3"><pc:Coords points="0,50 99,50 99,90 0,90"/>
    <pc:TextEquiv index="2"><pc:Unicode>other</pc:Unicode></pc:TextEquiv>
    <pc:TextEquiv index="1" conf="0.5"><pc:Unicode><![CDATA[<é>]]>&#233;</pc:Unicode></pc:TextEquiv>
   </pc:TextLine>
  </pc:TextRegion>
  <pc:SeparatorRegion id="rule"><pc:Coords points="0,45 99,45"/></pc:SeparatorRegion>
  <pc:TextRegion id="b1" type="heading"><pc:Coords points="0,0 99,0 99,40 0,40"/>
   <pc:TextLine id="l1" custom="readingOrder {index:0;}"><pc:Coords points="0,0 99,0 99,20 0,20"/>
    <pc:Baseline points="0,18 99,18"/>
    <pc:Word id="w1"><pc:Coords points="0,0 40,0 40,20 0,20"/>
     <pc:TextEquiv><pc:Unicode>Lima</pc:Unicode></pc:TextEquiv><pc:TextStyle bold="true"/></pc:Word>
    <pc:Word id="w2"><pc:Coords points="50,0 99,0 99,20 50,20"/>
     <pc:TextEquiv><pc:Unicode>Pero</pc:Unicode></pc:TextEquiv></pc:Word>
    <pc:TextEquiv><pc:Unicode>Lima Pero</pc:Unicode></pc:TextEquiv>
   </pc:TextLine>
   <pc:TextLine id="l2" custom="readingOrder {index:1;}"><pc:Coords points="0,20 99,20 99,40 0,40"/>
    <pc:TextEquiv><pc:Unicode>two</pc:Unicode></pc:TextEquiv>
   </pc:TextLine>
   <pc:TextEquiv><pc:Unicode>Lima Pero
two</pc:Unicode></pc:TextEquiv>
  </pc:TextRegion>
 </pc:Page>
</pc:PcGts>
""".replace("\n", "\r\n").encode("latin-1")

ALTO = b"""<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">
 <Description><MeasurementUnit>mm10</MeasurementUnit></Description>
 <Tags><OtherTag ID="T1" LABEL="heading"/></Tags>
 <Layout><Page ID="p" WIDTH="400" HEIGHT="200"><PrintSpace>
  <TextBlock ID="b2" HPOS="0" VPOS="100" WIDTH="198" HEIGHT="80">
   <TextLine ID="l3" HPOS="0" VPOS="100" WIDTH="198" HEIGHT="80">
    <String CONTENT="&lt;&#233;>&#233;"
            WC="0.5"></String>
   </TextLine>
  </TextBlock>
  <TextBlock ID="b1" IDNEXT="b2" TAGREFS="T1" HPOS="0" VPOS="0" WIDTH="198" HEIGHT="80">
   <TextLine ID="l1" BASELINE="36" HPOS="0" VPOS="0" WIDTH="198" HEIGHT="40">
    <String ID="w1" CONTENT="Lima" STYLE="bold" HPOS="0" VPOS="0" WIDTH="80" HEIGHT="40"/>
    <SP/>
    <String ID="w2" CONTENT="Pero" HPOS="100" VPOS="0" WIDTH="98" HEIGHT="40"/>
   </TextLine>
   <TextLine ID="l2" HPOS="0" VPOS="40" WIDTH="198" HEIGHT="40"><String CONTENT="tw"/><HYP CONTENT="o"/></TextLine>
  </TextBlock>
 </PrintSpace></Page></Layout>
</alto>"""

both = pytest.mark.parametrize(("module", "source"), [(page, PAGE), (alto, ALTO)], ids=["page", "alto"])


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layout")
    Image.new("L", (200, 100)).save(folder / "a.png")

    def read(data, problem=None):
        (folder / "a.xml").write_bytes(data)
        source = read_truth(folder / "a.xml", format="alto" if b"<alto" in data else "page")
        records = list(source.records)
        assert [problem in found.cause for found in source.problems] == [True] * bool(problem)
        return records[0] if len(records) == 1 else records

    return read


def edited(record, **changes):
    return replace(record, regions=[replace(region, **changes.get(region.id, {})) for region in record.regions])


def new_lines(old, new):
    lines = difflib.ndiff(old.decode("latin-1").splitlines(True), new.decode("latin-1").splitlines(True))
    return [line[1:].strip() for line in lines if line[0] == "+"]


@both
def test_reading(load, module, source):
    record = load(source)
    regions = {region.id: region for region in record.regions}
    assert list(regions) == ["b1", "l1", "w1", "w2", "l2", "b2", "l3"]
    assert (record.id, record.size, text_of(record)) == ("a", (200, 100), "Lima Pero\ntwo\n<é>é")
    assert (bounds(regions["w2"].polygon), regions["l1"].baseline) == ((50, 0, 99, 20), ((0, 18), (99, 18)))
    assert (regions["b1"].attributes, regions["l3"].confidence) == ({"type": "heading"}, 0.5)


@both
def test_an_uncorrected_file_comes_back_byte_for_byte(load, module, source):
    assert module.to_xml(load(source)) == source


@pytest.mark.parametrize("change", [{"w2": {"text": "Perú"}}, {"l1": {"text": "Lima Perú"}}])
def test_a_correction_reaches_every_level_and_nothing_else(load, change):
    assert page.to_xml(edited(load(PAGE), **change)) == PAGE.replace(b"Pero", "Perú".encode("latin-1"))
    assert alto.to_xml(edited(load(ALTO), **change)) == ALTO.replace(b"Pero", "Perú".encode())


@both
@pytest.mark.parametrize("text", ["LimaPero", "Lima", "Pero", "à Lima, el Pero €", '"&<'])
def test_any_line_text_is_stated_exactly(load, module, source, text):
    record = edited(load(source), l1={"text": text}, l2={"text": text}, l3={"text": text})
    assert text_of(load(module.to_xml(record))) == "\n".join([text] * 3)


def test_a_moved_region_is_written_in_the_files_own_unit(load):
    move = {"w2": {"polygon": box_polygon(60, 0, 99, 20)}}
    assert new_lines(ALTO, alto.to_xml(edited(load(ALTO), **move))) == [
        '<String ID="w2" CONTENT="Pero" HPOS="120" VPOS="0" WIDTH="78" HEIGHT="40"/>'
    ]
    assert page.to_xml(edited(load(PAGE), **move)) == PAGE.replace(b"50,0 99,0 99,20 50,20", b"60,0 99,0 99,20 60,20")


@both
def test_deleting_a_block_takes_its_references_along(load, module, source):
    record = load(source)
    patched = module.to_xml(replace(record, regions=record.regions[:-2]))
    assert b"b2" not in patched
    assert b"bold" in patched


@both
@given(data=st.data())
def test_any_edits_of_the_structure_come_back(load, module, source, data):
    record = load(source)
    old = {region.id: region for region in record.regions}
    old["b3"] = Region("b3", "block", box_polygon(100, 0, 199, 99))
    old["l4"] = Region("l4", "line", ((100, 0), (199, 5), (150, 20)), "new", baseline=((100, 9), (199, 12)))
    blocks = data.draw(st.lists(st.sampled_from(["b1", "b2", "b3"]), unique=True, min_size=1))
    lines = data.draw(st.lists(st.sampled_from(["l1", "l2", "l3", "l4"]), unique=True))
    words = data.draw(st.lists(st.sampled_from(["w1", "w2"]), unique=True, min_size=1))
    homes = {line: data.draw(st.sampled_from(blocks)) for line in lines}
    regions = []
    for block in blocks:
        regions.append(old[block])
        for line in (line for line in lines if homes[line] == block):
            regions += [replace(old[line], parent=block), *(old[word] for word in words if line == "l1")]
    back = load(module.to_xml(replace(record, regions=regions))).regions
    assert [(r.id, r.parent, *r.outline) for r in back] == [(r.id, r.parent, *r.outline) for r in regions]
    texts = {id: region.text for id, region in old.items()} | {
        "l1": old["l1"].text or " ".join(old[word].text for word in words)
    }
    assert [text for _, text in lines_of(back)] == [texts[r.id] for r in regions if r.kind == "line"]


@pytest.mark.parametrize("module", [page, alto])
def test_loose_regions_get_the_levels_that_the_schema_wants(load, module):
    box = box_polygon(1, 2, 30, 20)
    regions = [
        Region("1", "word", box, "a"),
        Region("2", "line", box, "b c", attributes={"difficult": True, "type": "side note"}),
        Region("3", "word", box, attributes={"ignore": True}),
    ]
    back = load(module.to_xml(Record(file="a.png", size=(200, 100), regions=regions)))
    assert [region.kind for region in back.regions] == ["block", "line", "word", "line", "line", "word"]
    assert text_of(back) == "a\nb c"
    assert [r.attributes for r in back.regions if r.id in ("r2", "r3")] == [r.attributes for r in regions[1:]]


def test_an_unordered_group_is_imported_and_marked(load):
    record = load(PAGE.replace(b"OrderedGroup", b"UnorderedGroup"))
    assert [r.attributes.get("unordered") for r in record.regions if r.kind == "block"] == [True, True]


def test_each_page_of_an_alto_document_is_an_item(load):
    first, second = load(ALTO.replace(b"</Page>", b'</Page><Page ID="q" WIDTH="4" HEIGHT="2"/>'))
    assert (first.id, second.id, second.page, second.regions) == ("a_p1", "a_p2", 1, [])
    assert b'ID="q"' not in first.annotation


def test_hostile_or_misfitting_xml_is_refused(load, tmp_path):
    (tmp_path / "secret").write_text("x")
    entity = f'<!DOCTYPE alto [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'.encode()
    load(entity + ALTO.replace(b"mm10", b"&e;"), "entities")
    load(ALTO.replace(b"<SP/>", b"<a>" * 300 + b"</a>" * 300), f"limit of {markup.MAX_NESTING}")
    load(ALTO[:-20], "not well-formed")
    load(ALTO.replace(b'HPOS="100"', b'HPOS="NaN"'), "not a number")
    load(ALTO.replace(b'HEIGHT="200"', b'HEIGHT="900"'), "drawn on an image of 400 x 900")


def alto_of(body, order=""):
    layout = f"<Layout><Page><PrintSpace>{body}</PrintSpace></Page></Layout>"
    return f'<alto xmlns="{alto.NAMESPACE}">{order}{layout}</alto>'.encode()


def alto_block(id, *lines):
    return (
        f'<TextBlock ID="{id}">'
        + "".join(f'<TextLine ID="{n}"><String CONTENT="{n}"/></TextLine>' for n in lines)
        + "</TextBlock>"
    )


def order_of(*ids):
    return (
        "<ReadingOrder><OrderedGroup>"
        + "".join(f'<ElementRef REF="{id}"/>' for id in ids)
        + "</OrderedGroup></ReadingOrder>"
    )


BY_LINES = alto_of(alto_block("b2", "c") + alto_block("b1", "b", "a"), order_of("a", "b", "c"))
COMPOSED = alto_of(
    f'{alto_block("b2", "c")}<ComposedBlock ID="k">{alto_block("b1", "a", "b")}</ComposedBlock>', order_of("k", "b2")
)


def page_of(body):
    return f'<PcGts xmlns="{page.NAMESPACE}"><Page imageFilename="a.png">{body}</Page></PcGts>'.encode()


def said(text):
    return f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"


def page_lines(mark):
    lines = (
        f'<TextLine id="{n}" {mark.replace("N", str(i))}>{said(n)}</TextLine>'
        for i, n in [(10, "c"), (9, "b"), (0, "a")]
    )
    return page_of(f'<TextRegion id="b1">{"".join(lines)}</TextRegion>')


@pytest.mark.parametrize(
    ("module", "source"),
    [
        (alto, BY_LINES),
        (alto, COMPOSED),
        (page, page_lines('index="N"')),
        (page, page_lines('custom="readingOrder {index:N;}"')),
    ],
)
def test_the_stated_order_is_read_kept_and_corrected(load, module, source):
    record = load(source)
    assert (text_of(record), module.to_xml(record)) == ("a\nb\nc", source)
    block, a, b, *rest = record.regions
    assert text_of(load(module.to_xml(replace(record, regions=[block, b, a, *rest])))) == "b\na\nc"
    assert b'"b"' not in module.to_xml(replace(record, regions=[block, a, *rest]))


def test_an_order_that_goes_to_and_fro_between_blocks_is_not_scored(load):
    record = load(alto_of(alto_block("b1", "a", "c") + alto_block("b2", "b"), order_of("a", "b", "c")))
    assert [r.attributes for r in record.regions if r.kind == "block"] == [{"unordered": True}] * 2


@pytest.mark.parametrize(
    ("change", "whole"),
    [
        ({"l1": {"text": "die (Zei-"}}, ["Zeitung"] * 2),
        ({"w3": {"text": "tungen),"}}, ["Zoitungen"] * 2),
        ({"l1": {"text": "der (Zoi-"}}, ["Zoitung"] * 2),
        ({"w2": {"text": "Zoo"}}, []),
    ],
)
def test_a_correction_reaches_both_halves_of_a_hyphenated_word(load, change, whole):
    first = '<String ID="w1" CONTENT="die"/><SP/>'
    first += '<String ID="w2" CONTENT="(Zoi" SUBS_TYPE="HypPart1" SUBS_CONTENT="Zoitung"/>'
    second = '<String ID="w3" CONTENT="tung)," SUBS_TYPE="HypPart2" SUBS_CONTENT="Zoitung"/>'
    body = f'<TextBlock><TextLine ID="l1">{first}<HYP CONTENT="-"/></TextLine><TextLine>{second}</TextLine></TextBlock>'
    assert markup.parse(alto.to_xml(edited(load(alto_of(body)), **change))).xpath("//@SUBS_CONTENT") == whole


@pytest.mark.parametrize("text", ["Lima, Peru.", "Lima; Perú.", "Lima , Peru!", "Lima Peru"])
def test_alto_strings_are_spaced_only_where_the_file_says(load, text):
    words = [f'<String ID="w{n}" CONTENT="{word}"/>' for n, word in enumerate(["Lima", ",", "Peru", "."])]
    source = alto_of('<TextBlock><TextLine ID="l">{}{}<SP/>{}{}</TextLine></TextBlock>'.format(*words))
    record = load(source)
    assert (text_of(record), alto.to_xml(record)) == ("Lima, Peru.", source)
    assert text_of(load(alto.to_xml(edited(record, l={"text": text})))) == text
    assert text_of(load(source.replace(b"<SP/>", b""))) == "Lima , Peru ."


@pytest.mark.parametrize(
    ("text", "tagged"),
    [
        ("An den Dr. Lima", ["Dr.", "Lima"]),
        ("An Dr. Land Lima", ["Dr.", "Lima"]),
        ("An Drs. de Limas", ["Drs.", "Limas"]),
        ("An Lima", ["Lima"]),
    ],
)
def test_transkribus_tags_follow_their_words(load, text, tagged):
    custom = "readingOrder {index:0;} abbrev {offset:3; length:3; expansion:Doktor;} place {offset:7; length:4;}"
    source = page_of(f'<TextRegion><TextLine id="l" custom="{custom}">{said("An Dr. Lima")}</TextLine></TextRegion>')
    spans = re.findall(rb"offset:(\d+); length:(\d+)", page.to_xml(edited(load(source), l={"text": text})))
    assert [text[int(start) :][: int(length)] for start, length in spans] == tagged


def test_a_correction_reaches_every_block_around_it_and_indentation_is_no_text(load):
    line = f'<TextLine><Word id="w">{said(" Pero ")}</Word></TextLine>'
    source = page_of(f"<TextRegion><TextRegion>{line}{said('Pero')}</TextRegion>{said('Pero')}</TextRegion>")
    record = load(source)
    assert (text_of(record), page.to_xml(record)) == ("Pero", source)
    assert page.to_xml(edited(record, w={"text": "Peru"})).count(b">Peru<") == 3

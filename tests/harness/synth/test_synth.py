import csv
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.core.geometry import bounds
from curate.core.records import lines_of
from curate.countries import resolve
from curate.countries.postal import postal_format
from curate.store import Store
from harness.synth import make_mail, write_lines
from harness.synth.writers import ALPHABET, FONT_FOLDER, FONTS, OLD_FONTS


@pytest.fixture(scope="module")
def pieces():
    return list(make_mail(150, seed=3))


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def covered(pixels, regions, slack=0):
    inside = np.zeros(pixels.shape, bool)
    for region in regions:
        left, top, right, bottom = map(int, bounds(region.polygon))
        inside[max(0, top - slack) : bottom + slack, max(0, left - slack) : right + slack] = True
    return inside


@given(st.text(sorted(ALPHABET), min_size=1, max_size=8), st.integers(0, 40))
def test_glyph_boxes_hold_all_the_ink_and_each_holds_some(word, writer):
    pixels, regions = write_lines([word, "a b"], writer)
    glyphs = [region for region in regions if region.kind == "glyph"]
    assert "".join(glyph.text for glyph in glyphs) == word + "ab"
    assert (pixels[~covered(pixels, glyphs)] == 255).all()
    assert all((pixels[covered(pixels, [glyph])] < 128).any() for glyph in glyphs)


def test_every_country_gets_a_piece_whose_words_agree_with_it(pieces):
    assert len({piece.country for piece in pieces}) == 119
    for piece in pieces:
        address = piece.address
        assert [text for _, text in lines_of(piece.regions)] == list(address.lines)
        assert address.written in address.lines[address.name_line]
        assert not address.postal_code or postal_format(piece.country).fits(address.postal_code)
        assert (resolve(piece.typed).code == piece.country) == (not piece.fault)


def test_all_faults_appear(pieces):
    assert {piece.fault for piece in pieces} == {"", "wrong", "missing", "typo"}
    assert {piece.address.place for piece in pieces} == {"last line", "shared line", "earlier line", "absent"}
    assert {piece.mark for piece in pieces} == {"", "underline", "postmark", "specks"}
    assert {piece.writer.cursive for piece in pieces} == {True, False}


def test_a_rescan_is_the_same_paper_in_other_pixels(pieces):
    by_id = {piece.id: piece for piece in pieces}
    rescans = [piece for piece in pieces if piece.duplicate_of]
    assert len(rescans) == 6
    for rescan in rescans:
        first = by_id[rescan.duplicate_of]
        assert (rescan.text, rescan.writer) == (first.text, first.writer)
        assert not np.array_equal(rescan.pixels, first.pixels)
        assert rescan.mark or (rescan.pixels[~covered(rescan.pixels, rescan.regions, 2)] == 0).sum() < 5


def test_an_envelope_lies_any_way_up_with_its_regions_on_the_destination():
    envelopes = list(make_mail(14, envelopes=True, faults=False))
    assert {piece.turns for piece in envelopes} == {0, 1, 2, 3}
    for piece in envelopes:
        (x1, y1), (x2, y2) = piece.regions[0].polygon[:2]
        assert (np.sign(x2 - x1), np.sign(y2 - y1)) == [(1, 0), (0, 1), (-1, 0), (0, -1)][piece.turns]
        inside = covered(piece.pixels, [region for region in piece.regions if region.kind == "glyph"])
        assert (piece.pixels[inside] == 0).mean() > 0.12
        assert (piece.pixels[~inside] == 0).sum() > 2000


def test_the_seed_decides_everything():
    first, again, other = ([piece.sample()[1].image for piece in make_mail(3, seed=seed)] for seed in (1, 1, 2))
    assert first == again
    assert not set(first) & set(other)


def test_every_font_has_its_notice():
    notice = (FONT_FOLDER / "NOTICE.md").read_text(encoding="utf-8")
    assert sorted(path.stem for path in FONT_FOLDER.glob("*.woff")) == sorted(FONTS + OLD_FONTS)
    assert all(f"`{font}.woff`" in notice for font in FONTS + OLD_FONTS)


def test_the_command_writes_a_set_that_imports(cli, tmp_path):
    made = json.loads(cli("synth", "set", "--count", 50, "--countries", "Namibia,fr,JP", "--json").stdout)
    key, truth = rows(tmp_path / "set/key.csv"), rows(tmp_path / "set/truth.csv")
    assert {row["country"] for row in key} == {"NA", "FR", "JP"}
    assert made["faults"]["wrong country"] == Counter(row["fault"] for row in key)["wrong"] > 0
    assert [not row["writer"] for row in truth] == [bool(row["duplicate_of"]) for row in key]
    cli("import", "set/truth.csv")
    cli("import", "set/page", "--images", "set/images")
    assert json.loads(cli("status", "--json").stdout)["items"] == 50
    assert key[0]["address"].split(" / ")[1] in cli("show", key[0]["id"]).stdout


def test_the_command_writes_characters(cli, tmp_path):
    cli("synth", "set", "--count", 6, "--characters", "A7é")
    assert [row["label"] for row in rows(tmp_path / "set/truth.csv")] == list("A7éA7é")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "already holds something"),
        (["set", "--countries", "Atlantis"], "'Atlantis' names no country"),
        (["set", "--countries", "900"], "countries, not 900"),
        (["set", "--characters", "Ж"], "cannot write"),
        (["set", "--count", 10**9], "1 to 1,000,000 images"),
    ],
)
def test_bad_requests_are_refused_and_leave_nothing(arguments, message, cli, tmp_path):
    (tmp_path / "truth.csv").write_text("mine")
    assert message in cli("synth", *arguments, status=2).stderr
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["truth.csv"]


def test_lists_are_taken_as_people_type_them(cli):
    assert "2 countries" in cli("synth", "two", "--count", "2", "--countries", "FR, de,").stdout
    assert "cannot write 'ж'" in cli("synth", "none", "--characters", "abж", status=2).output


def test_whole_pieces_have_clutter_and_a_destination_block(cli, tmp_path):
    pieces = list(make_mail(8, seed=1, whole=["postcard"], faults=False))
    assert {"stamp", "postmark", "message"} <= {part[0].attributes["type"] for own in pieces for part in own.clutter}
    for piece in pieces:
        assert piece.pixels.ndim == 3
        assert [region.text for region in piece.regions if region.kind == "line"] == list(piece.address.lines)
    cli("synth", "set", "--count", 4, "--form", "window", "--form", "old envelope")
    assert {row["form"] for row in rows(tmp_path / "set/key.csv")} <= {"window", "old envelope"}
    cli("import", "set/truth.csv")
    cli("import", "set/page", "--images", "set/images")
    with Store(tmp_path / "curate.db") as store:
        assert any(record.regions[0].attributes["type"] == "destination" for record in store.records())
    assert "no form 'parcel'" in cli("synth", "other", "--form", "parcel", status=2).output

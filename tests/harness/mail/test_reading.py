"""Images through the real recognizer, with nothing trained."""

import tracemalloc
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from curate.core.errors import CurateError
from curate.core.geometry import bounds, box_iou
from curate.core.records import Record
from curate.imaging.decode import encode
from curate.imaging.ink import analyse
from curate.imaging.picture import Picture
from harness.mail import MailModel
from harness.mail.bayes.features import FEATURE_SETS
from harness.mail.parsing.shapes import shapes_in
from harness.mail.routing.extraction import extract_evidence
from harness.mail.routing.failures import classify
from harness.stages.layout.address_lines import AddressLines
from harness.stages.protocols import Reading, Recognition
from harness.synth import make_mail, write_lines
from harness.synth.marks import add_mark, line_box, on_envelope
from harness.synth.printing import font_of
from harness.synth.writers import make_writer

VIENNA = "Anna Berger|Ringstrasse 4|1010 Wien|AUSTRIA"


def printed(lines):
    image = Image.new("L", (520, 230), 255)
    font = font_of("DejaVuSans", 36, shaped=True)
    ImageDraw.Draw(image).multiline_text((25, 20), lines.replace("|", "\n"), 0, font, spacing=28)
    return np.array(image)


def test_the_lines_that_routing_does_not_need_change_only_the_text(route):
    reading = route(VIENNA, full_text=False)
    assert (reading.country, reading.rejected) == ("AT", False)
    assert len(reading.text.splitlines()) == 2
    whole = route(VIENNA)
    assert len(whole.text.splitlines()) == 4
    assert whole.confidence == reading.confidence


def test_the_features_of_a_printed_address(pipeline):
    evidence = extract_evidence(printed("Anna Berg|Nelson 7010|NEW ZEALAND"), pipeline)
    assert set(evidence.features) == set(FEATURE_SETS["all"])
    twelve = [evidence.features[name] for name in FEATURE_SETS["twelve"]]
    assert twelve == ["3", "8", "10", "10", "N", "D", "0", "0", "1", "4", "2", "OC"]
    further = ("name_length", "code_format", "order", "first_trigram", "last_bigram", "words_3", "holes")
    assert [evidence.features[name] for name in further] == ["10", "DDDD", "TPC", "NEW", "ND", "2", "3"]
    assert evidence.reading().stages["parse"][1]["components"] == {"letter": 6, "digit": 4}


@pytest.mark.parametrize(
    ("piece", "different"),
    [
        ("Maria Papadopoulou|Odos Ermou Athens|Greece", "0"),
        ("Μαρία Παπαδοπούλου|Οδός Ερμού Αθήνα|Ελλάδα", "1"),
        ("Людмила Щербакова|улица Пушкина|Челябинск", "1"),
        ("ΝΙΚΟΣ ΓΕΩΡΓΙΟΥ|ΤΣΙΜΙΣΚΗ 4|54624 ΘΕΣΣΑΛΟΝΙΚΗ", "1"),
        ("ВУЛ. ХРЕЩАТИК 5|КИЇВ 01001|УКРАЇНА", "1"),
        # Rendered in Amiri (SIL Open Font License) and WenQuanYi Micro Hei (Apache-2.0).
        ("arabic.png", "1"),
        ("chinese.png", "1"),
    ],
)
def test_a_different_alphabet_is_noticed(pipeline, piece, different):
    pixels = Picture.from_file(Path(__file__).with_name(piece)).gray() if piece.endswith(".png") else printed(piece)
    evidence = extract_evidence(pixels, pipeline)
    assert (evidence.features["other_alphabet"], evidence.found["turns"]) == (different, 0)


def test_an_address_in_another_script_keeps_its_text(route):
    text = route(Picture.from_file(Path(__file__).with_name("chinese.png")).gray()).text
    assert sum("一" <= character <= "鿿" for character in text) > 10


def test_joined_letters_are_cursive_and_gaps_make_words():
    pixels = printed("nunmun numun")
    apart = shapes_in(analyse(pixels), ())
    assert not apart.cursive
    assert apart.word_count == 2
    assert shapes_in(analyse(cv2.erode(pixels, np.ones((1, 9), np.uint8))), ()).cursive


@pytest.mark.parametrize("mark", ["underline", "postmark", "specks"])
def test_a_name_is_read_through_noise(route, mark):
    piece = write_lines(["Anna Berger", "Kleinhusen", "SWITZERLAND"], writer=4)
    add_mark(piece[0], mark, line_box(piece, 2), np.random.default_rng(0))
    reading = route(piece[0])
    assert reading.country == "CH"
    assert box_iou(bounds(reading.stages["mail"]["name"]["polygon"]), line_box(piece, 2)) > 0.5


@pytest.mark.parametrize("scan", ["shaded", "large", "small", "slanted", "negative", "upside down", "sideways"])
def test_scans_of_all_sorts_are_read(route, written, scan):
    pixels = np.pad(written(VIENNA), 20, constant_values=255)
    height, width = pixels.shape
    light = np.linspace(0.45, 0.85, width) * (pixels * 0.6 + 100) + np.random.default_rng(0).normal(0, 4, pixels.shape)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 9, 1)
    scans = {
        "shaded": light.astype(np.uint8),
        "large": cv2.resize(pixels, None, fx=6, fy=6),
        "small": cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        "slanted": cv2.warpAffine(pixels, turn, (width, height), borderValue=255),
        "negative": 255 - pixels,
        "upside down": np.rot90(pixels, 2),
        "sideways": np.rot90(pixels),
    }
    reading = route(scans[scan])
    assert (reading.country, reading.rejected, reading.stages["mail"]["lines"]) == ("AT", False, 4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (200, 300)])
@pytest.mark.parametrize("fill", ["white", "black", "noise"])
def test_a_piece_with_no_writing_is_rejected_but_still_gets_a_guess(route, shape, fill):
    noise = np.random.default_rng(0).integers(0, 256, shape)
    reading = route(np.full(shape, {"white": 255, "black": 0, "noise": noise}[fill], np.uint8))
    assert reading.rejected and reading.country and reading.confidence < 0.5


def test_lines_are_separated_where_they_were_written():
    for piece in make_mail(25, seed=3, faults=False):
        if not piece.mark:
            true = [bounds(region.polygon) for region in piece.regions if region.kind == "line"]
            found = [bounds(region.polygon) for region in AddressLines().detect(piece.pixels)]
            assert len(found) == len(true)
            assert min(map(box_iou, found, true)) > 0.5


def test_a_long_strip_takes_memory_in_proportion_to_its_pixels(written):
    line = written("Ringstrasse 4")
    strip = np.tile(line, (1, 40_000 // line.shape[1]))
    tracemalloc.start()
    found = AddressLines().detect(strip)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == 1
    assert peak < 60 * strip.size


class InTurn:
    """A recognizer that gives these texts, and then the last of them for ever."""

    def __init__(self, *texts):
        self.texts = chain(texts, repeat(texts[-1]))

    def recognize(self, crop):
        return Recognition(next(self.texts), 0.99)


def test_a_piece_in_doubt_is_read_again_and_takes_the_text_that_routed_it(pipeline, written):
    reading = MailModel().read(written("AUSTRIA"), replace(pipeline, recognizer=InTurn("Xqzt", "Austria")))
    assert (reading.country, reading.text, reading.rejected) == ("AT", "Austria", False)


@pytest.mark.parametrize("turns", range(4))
def test_on_an_envelope_the_destination_is_read_and_never_the_sender(route, written, turns):
    sender = cv2.resize(written("Jo Smith|1 High Street|Toronto|CANADA"), None, fx=0.7, fy=0.7)
    destination = write_lines(["Anna Berger", "Ringstrasse 4", "80331 Munich"], writer=4)
    pixels, regions = on_envelope(destination, sender, turns, np.random.default_rng(turns))
    reading = route(pixels)
    mail = reading.stages["mail"]
    assert (reading.country, reading.rejected, mail["turns"]) == ("DE", False, turns)
    last = [region for region in regions if region.kind == "line"][-1]
    assert box_iou(bounds(reading.stages["detect"][-1]), bounds(last.polygon)) > 0.4


@pytest.mark.parametrize("whole", [False, True], ids=["bare", "envelope on a dark belt"])
def test_a_widely_spaced_address_is_one_block(route, written, whole):
    piece = write_lines(VIENNA.split("|"), replace(make_writer(4), leading=3.2))
    envelope = on_envelope(piece, written("Jo Smith|Toronto|CANADA")[::2, ::2], 0, np.random.default_rng(0))[0]
    reading = route(np.pad(envelope, 150) if whole else piece[0])
    assert (reading.country, reading.rejected, reading.stages["mail"]["lines"]) == ("AT", False, 4)


def test_an_envelope_with_only_a_sender_is_rejected(route, written):
    paper, block = np.full((900, 1300), 255, np.uint8), written(VIENNA)
    paper[20 : 20 + block.shape[0], 20 : 20 + block.shape[1]] = block
    reading = route(paper)
    assert reading.rejected and reading.stages["mail"]["rejection"] == "no block looks like a destination"


def test_with_a_home_country_a_piece_is_first_sorted(route):
    unnamed = "Jo Smith|4 Mill Lane|Xqzton 12345"
    assert route(unnamed).rejected
    domestic = route(unnamed, home="usa")
    assert (domestic.country, domestic.stages["mail"]["sort"]) == ("US", "domestic")
    foreign = route(VIENNA, home="US")
    assert (foreign.country, foreign.stages["mail"]["sort"]) == ("AT", "foreign")
    assert route(printed("Людмила Щербакова|улица Пушкина|Челябинск"), home="US").rejected
    with pytest.raises(CurateError, match="does not identify a single country"):
        route(VIENNA, home="Congo")


class Always:
    """A recognizer without frames, for which every line says the same."""

    def __init__(self, text):
        self.text = text

    def recognize(self, crop):
        return Recognition(self.text, 0.99)


class AllButTheLastLine:
    def detect(self, image):
        return AddressLines().detect(image)[:-1]


def test_replaced_stages_are_honoured_and_their_failures_are_named(pipeline):
    pixels, regions = write_lines(["Anna Berger", "Kleinhusen", "AUSTRIA"], writer=4)
    truth = Record(fields={"country": "AT"}, regions=regions)

    def read(**stages):
        return replace(MailModel().read(pixels, replace(pipeline, **stages)), rejected=False)

    misread = read(recognizer=Always("Australia"))
    assert (misread.country, classify(truth, misread)) == ("AU", "name_misread")
    assert classify(truth, read(detector=AllButTheLastLine())) == "line_not_found"
    right = read()
    assert classify(truth, replace(right, country="DE")) == "classifier_wrong"
    assert classify(truth, replace(right, rejected=True)) == "rejected"
    assert classify(replace(truth, fields={"country": "FR"}), right) == "no_name"
    unlocated = replace(right, country="DE", stages={"mail": right.stages["mail"] | {"name": None, "reader": None}})
    assert classify(truth, unlocated) == "name_not_located"
    assert classify(Record(fields={"country": "AT"}), Reading(country="DE")) == "unexplained"


def test_a_piece_reads_alike_from_the_cache_and_a_damaged_one_is_rejected(pipeline, written):
    pixels = written(VIENNA)
    pictures = [Picture("vienna", encode(pixels)), Picture("damaged", b"nothing")]
    first, damaged = MailModel().read_pictures(pictures, pipeline)
    (cached,) = MailModel().read_pictures([Picture("vienna", b"never decoded")], pipeline)
    assert first == cached == MailModel().read(pixels, pipeline)
    assert damaged.rejected

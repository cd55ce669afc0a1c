"""Whole pieces through the real detector and recognizer. The cards here are drawn apart from `harness.synth.forms`."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.core.errors import CurateError
from curate.core.geometry import bounds, box_iou, box_polygon
from curate.core.records import Record, Region
from curate.imaging.decode import encode
from curate.truth.importing import import_records
from harness.mail import MailModel, train_mail
from harness.mail.layout.placement import Placement
from harness.mail.layout.plain import plain_turns
from harness.mail.layout.truth import destination_of
from harness.mail.parsing.piece import GivenBlock
from harness.mail.routing.failures import classify
from harness.models import find_model, pretrained_model
from harness.models.files import from_bytes, to_bytes
from harness.synth import make_mail, sample_of, write_lines
from harness.synth.printing import print_lines

VIENNA = "Anna Berger|Ringstrasse 4|1010 Wien|AUSTRIA"
SENDER = "Jo Smith|1 High Street|Toronto|CANADA"
SENDER_BOX = box_polygon(20, 20, 400, 280)


def put(paper, x, y, text, size=None, writer=4):
    """In type of a size, or else by hand."""
    lines = text.split("|")
    pixels = (print_lines(lines, "DejaVuSans", size) if size else write_lines(lines, writer))[0]
    under = paper[y : y + len(pixels), x : x + pixels.shape[1]]
    np.minimum(under, pixels[: len(under), : under.shape[1]], out=under)
    return x, y, x + pixels.shape[1], y + len(pixels)


def franked():
    paper = np.full((820, 1240), 235, np.uint8)
    paper[30:210, 1060:1210] = cv2.resize(np.random.default_rng(0).integers(20, 170, (9, 7), np.uint8), (150, 180))
    put(paper, 1075, 175, "ITALIA", 24)
    put(paper, 740, 60, "ROMA ITALY|12 JUN 2021", 26)
    return paper


def postcard(address=VIENNA):
    paper = franked()
    paper[100:760, 600:602] = 90
    put(paper, 30, 30, "Venice, Italy|The Grand Canal", 22)
    put(paper, 30, 250, "Hello from Spain!|Next we go to|Portugal|Love, Tom")
    put(paper, 700, 770, "Printed in Italy", 18)
    return paper, put(paper, 680, 360, address) if address else None


def envelope(destination=VIENNA, sender=SENDER, writer=4):
    paper = franked()
    put(paper, 25, 25, sender, writer=writer)
    put(paper, 520, 400, destination, writer=writer)
    return paper


@pytest.mark.parametrize("turns", range(4))
def test_a_postcard_goes_where_it_is_addressed_any_way_up(route, turns):
    reading = route(np.rot90(postcard()[0], -turns))
    assert (reading.country, reading.rejected, reading.stages["mail"]["turns"]) == ("AT", False, turns)
    assert reading.text.splitlines()[-1] == "AUSTRIA" and reading.stages["mail"]["lines"] == 4


def test_the_blocks_are_reported_with_the_chosen_one_first(route):
    pixels, box = postcard()
    chosen, *others = route(pixels).stages["mail"]["blocks"]
    assert box_iou(bounds(chosen["polygon"]), box) > 0.6 and chosen["probability"] > 0.95
    assert chosen["style"] == "script" and "names a place" in chosen["cues"]
    assert others and all(other["probability"] < 0.05 for other in others)


def test_a_blanked_street_leaves_one_address(route):
    pixels, _ = postcard("Helen Bradley")
    put(pixels, 700, 620, "ENGLAND")
    reading = route(pixels)
    assert (reading.country, reading.rejected, reading.stages["mail"]["lines"]) == ("GB", False, 2)


@pytest.mark.parametrize("address", ["", "Georgia Williams", "Jordan"])
def test_a_card_with_no_destination_is_rejected_with_the_reason(route, address):
    reading = route(postcard(address)[0])
    assert reading.rejected and reading.stages["mail"]["rejection"] == "no block looks like a destination"


def test_a_legible_sender_does_not_route_a_piece_whose_address_names_no_place(route):
    reading = route(envelope("Anna Berger|Xqzt Wvvk 4|Zzyxw Qqq"))
    assert reading.rejected and reading.country not in ("CA", "IT")


@pytest.mark.parametrize(
    ("ending", "country"),
    [
        ("St. Louis, Mo.", "US"),
        ("Peru|Indiana", "US"),
        ("Lebanon, Penna.", "US"),
        ("Atlanta, Georgia", "US"),
        ("Santa Fe|New Mexico", "US"),
        ("Alresford|Hants.", "GB"),
        ("Guelph, Ont.", "CA"),
        ("Leeds|U.K.", "GB"),
        ("Bern|Schweiz / Switzerland", "CH"),
        ("Pune|India", "IN"),
    ],
)
def test_addresses_as_people_write_them(route, ending, country):
    reading = route(envelope(f"Mrs. Ada Baker|12 Mill St.|{ending}", "Paul Meyer|Bergweg 3|Hamburg|Germany"))
    assert (reading.country, reading.rejected) == (country, False)


def test_a_photograph_of_a_window_envelope(route):
    paper = np.full((600, 1200), 230, np.uint8)
    cv2.rectangle(paper, (90, 260), (620, 480), 150, 2)
    put(paper, 40, 30, "If undelivered return to:|Acme GmbH, Berlin, Germany", 18)
    put(paper, 950, 40, "POSTAGE PAID|FRANCE", 22)
    put(paper, 130, 300, "Mr J Walker|14 Station Road|READING|RG1 1LG", 24)
    corners = np.float32(box_polygon(0, 0, 1200, 600))
    view = cv2.getPerspectiveTransform(corners, np.float32([(330, 310), (1500, 420), (1480, 1040), (240, 900)]))
    photo = cv2.warpPerspective(paper, view, (1800, 1350), borderValue=70) * np.linspace(0.65, 1, 1800)
    reading = route(photo.astype(np.uint8))
    assert (reading.country, reading.rejected, reading.stages["mail"]["lines"]) == ("GB", False, 4)


def test_small_print_on_a_large_envelope(route):
    paper = np.full((2700, 3800), 225, np.uint8)
    put(paper, 150, 150, "Acme Ltd|Berlin, Germany", 50)
    put(paper, 400, 1200, "Mr J Walker|14 Station Road|LEEDS|LS1 4DY", 30)
    assert route(paper).country == "GB"


def test_plain_read_knows_mail_and_says_why_it_rejects(cli, tmp_path):
    sheet, note = np.full((2, 1600, 1130), 250, np.uint8)
    put(sheet, 150, 200, VIENNA)
    put(note, 100, 200, "Dear Tom,|thank you for the book.|I will bring it back|when I have read it.")
    for name, pixels in {"card": postcard()[0], "empty": postcard("")[0], "note": note, "sheet": sheet}.items():
        (tmp_path / f"{name}.png").write_bytes(encode(pixels))
    card, empty, note, sheet = json.loads(cli("read", ".", "--json", "--draw", "drawn").stdout)["readings"]
    assert [(row["kind"], row["country"], row["rejected"]) for row in (card, sheet)] == [("address", "AT", False)] * 2
    assert (empty["rejected"], empty["reason"]) == (True, "no block looks like a destination")
    assert (note["kind"], note["country"]) == ("page", None)
    assert (tmp_path / "drawn/card.read.png").exists()


def test_only_a_plain_block_takes_the_quick_path(written):
    assert plain_turns(written(VIENNA))[0] == 0
    assert not plain_turns(envelope()) and not plain_turns(postcard()[0][::2, ::2])


def test_synthetic_pieces_are_routed(route):
    pieces = list(make_mail(12, seed=5, whole=True, faults=False))
    readings = [route(piece.sample()[1].gray()) for piece in pieces]
    right = [reading.country == piece.country for piece, reading in zip(pieces, readings, strict=True)]
    assert sum(right) >= sum(bool(piece.country) for piece in pieces) - 1
    assert all(own or reading.rejected for own, reading in zip(right, readings, strict=True))


def stocked(store, regions):
    """A store whose one piece is truly bound for the block in the sender's corner."""
    record = Record("m1", "m1.png", fields={"country": "CA"}, picture=encode(envelope()), regions=regions)
    import_records(store, [record], why="test", who="test")


def test_explain_shows_the_blocks(cli, store):
    stocked(store, None)
    shown = cli("explain", "m1").stdout
    assert "m1 goes to AT" in shown and "names a place" in shown and "2: " in shown


def test_a_drawn_block_is_used_and_eval_prices_the_wrong_one(cli, store):
    stocked(store, [Region("block_1", "block", SENDER_BOX)])
    shown = cli("explain", "m1").stdout
    assert "m1 goes to CA" in shown and "the block that was drawn" in shown
    scores = json.loads(cli("eval", "first", "--model", "pretrained", "--json").stdout)
    assert (scores["country_accuracy"], scores["country_failures"]["wrong_block"]) == (0, 1)
    gain = scores["oracles"]["country_accuracy"]["gains"][0]
    assert (gain["stage"], gain["alone"]) == ("layout", 1)
    assert "Work on finding the destination block" in cli("report", "first").stdout
    cli("report", "first", "--out", "report.html")


def test_a_misread_address_is_no_wrong_block(route):
    pixels, box = postcard()
    truth = Record(fields={"country": "DE"}, regions=[Region("b", "block", box_polygon(*box))])
    assert classify(truth, route(pixels)) != "wrong_block"


def test_which_block_of_the_truth_is_the_destination():
    one, two = Region("a", "block", SENDER_BOX), Region("b", "block", box_polygon(0, 0, 9, 9))
    lines = [Region(f"l{number}", "line", SENDER_BOX, parent="a") for number in range(9)]
    assert destination_of([one]) == destination_of([one, *lines[:4]]) == SENDER_BOX
    assert destination_of([one, *lines, two]) == two.polygon
    assert destination_of([one, replace(two, attributes={"type": "Destination"})]) == two.polygon
    assert not any(map(destination_of, [None, [one, two], [one, *lines], [replace(one, attributes={"type": "stamp"})]]))


def test_the_layout_can_be_replaced():
    model = pretrained_model("address").with_stages(layout=GivenBlock(SENDER_BOX))
    assert model.read(envelope()).country == "CA"
    assert find_model(None, kind="address", stages={"layout": "pretrained"}).read(envelope()).country == "AT"
    nowhere = model.with_stages(layout=GivenBlock(box_polygon(5000, 5000, 5100, 5100))).read(envelope())
    assert nowhere.rejected and nowhere.stages["mail"]["rejection"] == "no writing was found in the drawn block"
    with pytest.raises(CurateError, match="three or more"):
        model.with_stages(layout=GivenBlock((1, 2, 3, 4))).read(envelope())


@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_scan_with_a_drawn_block_is_rejected(grey):
    model = pretrained_model("address").with_stages(layout=GivenBlock(box_polygon(10, 10, 200, 90)))
    reading = model.read(np.full((120, 300), grey, np.uint8))
    assert reading.rejected and reading.stages["mail"]["rejection"] == "no writing was found"


@pytest.mark.parametrize("drawn", [False, True], ids=["from countries", "from drawn blocks"])
def test_training_learns_where_a_stores_destinations_lie(pipeline, drawn):
    endings = {"FR": "Lyon|FRANCE", "DE": "Bonn|GERMANY", "JP": "Osaka|JAPAN", "BR": "Recife|BRAZIL"}
    samples = []
    for number, country in enumerate([*endings] * 2):
        pixels = envelope(sender=f"Tom Baker|{number + 2} Mill Road|{endings[country]}", writer=number)
        regions = [Region("b", "block", SENDER_BOX)] if drawn else None
        samples.append(sample_of(Record(f"m{number}", fields={"country": country}, regions=regions), pixels))
    trained = replace(pretrained_model("address"), mail=train_mail(lambda: samples, pipeline))
    assert MailModel().read(envelope(), pipeline).country == "AT"
    assert from_bytes(to_bytes(trained), "model").read(envelope()).country == "CA"


@given(st.integers(0, 3), st.integers(0, 29), st.integers(0, 19))
def test_a_point_is_the_same_in_the_view_and_back_on_the_image(turns, x, y):
    image, placement = np.zeros((20, 30), np.uint8), Placement(turns)
    image[y, x] = 1
    (point,) = placement.to_view(np.array([[x + 0.5, y + 0.5]]), image.shape)
    assert placement.view(image)[int(point[1]), int(point[0])] == 1
    assert placement.restore((point,), image.shape) == ((x + 0.5, y + 0.5),)

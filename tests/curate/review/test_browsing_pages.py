"""The grid, the item view and the overview."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from curate.core.geometry import bounds, box_polygon
from curate.core.records import Region
from curate.imaging.decode import encode
from curate.store.findings import Finding
from curate.store.history import log
from curate.truth.corrections import correct
from tests.curate.review.pages import keys, saved

HOSTILE = '<img src=x onerror=alert(1)><b id="injected">\'&amp;'


def printed(text):
    image = Image.new("L", (200, 56), 255)
    ImageDraw.Draw(image).text((20, 8), text, fill=0, font_size=32)
    return encode(image)


def test_grid_sets_a_field_of_several_as_one_change_set(mail, visit):
    page = visit("#grid?where=writer%3Dw1&field=writer")
    expect(page.locator(".tile")).to_have_count(6)
    keys(page, "Shift+ArrowRight", "Shift+ArrowRight")
    page.locator(".tile[data-item=m11]").click()
    page.keyboard.type("carla\n")
    saved(page)
    assert mail.rows(["id"], "writer=carla") == [("m1",), ("m3",), ("m5",), ("m11",)]
    assert [(change.who, change.cells) for change in log(mail)[:-1]] == [("ann", 4)]
    keys(page, "Backspace")
    expect(page.locator(".tile .own")).to_have_text(["w1"] * 6)
    page.reload()
    expect(page.locator(".tile.here")).to_have_attribute("data-item", "m11")


def test_grid_refuses_a_stale_edit_whole(mail, visit):
    page = visit("#grid")
    expect(page.locator(".tile .offer")).to_have_count(12)
    correct(mail, "m4", {"country": "Chile"}, who="bob")
    keys(page, "Control+a", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("bob has since changed m4's country")
    expect(page.locator(".tile[data-item=m4]")).to_contain_text("Chile")
    assert mail.tally("country") == {"FR": 11, "CL": 1}


def test_grid_pages_past_no_item_when_written_ones_leave_the_filter(add, store, visit):
    add(**{f"d{n:02}": {"label": "1" if n else "7"} for n in range(70)})
    page = visit("#grid?where=label%3D1")
    expect(page.locator(".pager")).to_contain_text("1–60 of 69")
    keys(page, "7", "7", "PageDown")
    expect(page.locator(".tile")).to_have_count(9)
    expect(page.locator(".tile").first).to_have_attribute("data-item", "d61")
    assert store.tally("label") == {"1": 67, "7": 3}


def test_grid_prefills_unlabelled_items_by_the_reader(add, store, visit):
    add(new={"picture": printed("Norway")})
    page = visit("#grid")
    expect(page.locator(".offer")).to_contain_text("Norway")
    assert store.record("new").fields == {}
    keys(page, "Enter")
    saved(page)
    assert store.record("new").fields["text"] == "Norway"


@pytest.fixture
def letter(store, add):
    regions = [
        Region("l1", "line", box_polygon(20, 20, 220, 60), "Dear Sir", baseline=((20, 55), (220, 55))),
        Region("w1", "word", box_polygon(20, 20, 110, 60), "Dear", "l1", attributes={"slant": 1.0}),
        Region("w2", "word", box_polygon(130, 20, 220, 60), "Sir", "l1"),
        Region("l2", "line", box_polygon(20, 100, 220, 140), "Yours"),
    ]
    add(page={"regions": regions, "picture": encode(np.full((300, 400), 255, np.uint8))})
    return lambda: {region.id: region for region in store.record("page").regions}


def drag(page, start, end):
    """Between two points of the 400-pixel-wide image."""
    paper = page.locator(".paper").bounding_box()
    (x0, y0), (x1, y1) = (
        (paper["x"] + x * paper["width"] / 400, paper["y"] + y * paper["width"] / 400) for x, y in (start, end)
    )
    page.mouse.move(x0, y0)
    page.mouse.down()
    page.mouse.move(x1, y1, steps=2)
    page.mouse.up()


def test_regions_are_drawn_moved_resized_and_reordered_with_the_pointer(letter, visit):
    page = visit("#item?id=page")
    page.locator("polygon[data-region=l1]").click()
    drag(page, (100, 40), (110, 45))
    drag(page, (230, 65), (250, 70))
    saved(page)
    assert bounds(letter()["l1"].polygon) == (30, 25, 250, 70)
    assert bounds(letter()["w1"].polygon) == (30, 25, 120, 65)
    assert letter()["w1"].attributes == {"slant": 1.0}

    keys(page, "d")
    drag(page, (20, 200), (180, 240))
    page.keyboard.type("Ann\n")
    page.locator("li[data-region=l2] .place").drag_to(
        page.locator("li[data-region=l1]"), target_position={"x": 50, "y": 2}
    )
    expect(page.locator(".region-list li").first).to_have_attribute("data-region", "l2")
    saved(page)
    assert [region.text for region in letter().values()] == ["Yours", "Dear Sir", "Dear", "Sir", "Ann"]
    assert bounds(list(letter().values())[-1].polygon) == (20, 200, 180, 240)


def test_regions_are_edited_by_keyboard_alone(letter, visit):
    page = visit("#item?id=page")
    expect(page.locator(".region")).to_have_count(2)
    keys(page, "Enter", "Backspace", "Backspace", "Backspace")
    page.keyboard.type("Madam\n")
    keys(page, "Escape", "Shift+ArrowDown", "Shift+ArrowDown", "Alt+Shift+ArrowRight", "Alt+ArrowUp")
    saved(page)
    assert [region.text for region in letter().values()] == ["Yours", "Dear Madam", "Dear", "Madam"]
    assert bounds(letter()["l2"].polygon) == (20, 102, 221, 142)
    keys(page, "ArrowDown", "Delete")
    saved(page)
    assert list(letter()) == ["l2"]
    keys(page, "Backspace")
    expect(page.locator(".region")).to_have_count(2)
    keys(page, "n")
    saved(page)
    assert len(letter()) == 5


def test_a_stale_region_edit_gets_a_conflict(store, letter, visit):
    page = visit("#item?id=page&region=l1")
    expect(page.locator(".region.selected")).to_be_visible()
    correct(store, "page#l2", {"text": "Yours truly"}, who="bob")
    keys(page, "Delete")
    expect(page.get_by_role("alert")).to_contain_text("bob has since changed")
    expect(page.locator("li[data-region=l2] textarea")).to_have_value("Yours truly")
    assert len(letter()) == 4


def test_grid_transcribes_crops(store, letter, visit):
    page = visit("#grid?crops=word&where=text~sir")
    expect(page.locator(".tile .own")).to_have_text(["Sir"])
    page.keyboard.type("Madam\n")
    saved(page)
    assert letter()["l1"].text == "Dear Madam"
    correct(store, "page#l2", {"text": None})
    expect(visit("#grid?crops=line&where=text%3D").locator(".tile .name")).to_have_text(["page#l2"])


def test_from_a_runs_failure_to_a_correction_and_its_undo(store, add, cli, table, visit):
    add(**{f"d{n}": {"label": "one" if n % 2 else "two", "writer": f"w{n // 2}"} for n in range(8)})
    cli("split", "make", "main", "--parts", "train=50,val=50")
    cli("augment", "main", "--views", "1")
    right, wrong, *rest = (item for (item,) in store.rows(["id"], "part=val"))
    rows = [f"{item},{label}" for item, label in store.rows(["id", "label"], ids=[right, *rest])]
    cli("eval", "base", "--predictions", table("id,label", f"{wrong},six", *rows))

    page = visit("#overview")
    expect(page.locator(".rates")).to_contain_text("75.0%")
    expect(page.locator(".legend")).to_contain_text("val4 · 50%")
    page.get_by_role("link", name="Wrong label").click()
    expect(page.locator(".tile .offer")).to_have_text(["six"])
    keys(page, "Enter")
    saved(page)
    assert store.record(wrong).fields == {"label": "six"}
    keys(page, "Control+Enter")
    expect(page.locator(".prediction")).to_have_text("basesix")
    expect(page.locator(".details")).to_contain_text("val in main")

    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".rates")).to_contain_text("100.0%")
    page.get_by_role("button", name="Undo change 2").click()
    expect(page.locator(".rates")).to_contain_text("75.0%")


def test_item_shows_views_and_duplicates_and_edits_fields(store, add, cli, visit):
    picture = printed("Oslo")
    add(
        a={"country": "FR", "picture": picture},
        b={"country": "FR", "picture": picture},
        c={"country": "FR", "writer": "w2"},
    )
    cli("split", "make", "main", "--parts", "train=67,val=33")
    cli("augment", "main", "--views", "2")
    page = visit("#item?id=a")
    expect(page.locator("a.snapshot")).to_have_text("b")
    expect(page.locator("span.snapshot img")).to_have_count(2)
    expect(page.locator("span.snapshot img").last).not_to_have_js_property("naturalWidth", 0)
    keys(page, "e")
    page.keyboard.type("Norge\n")
    keys(page, "x")
    expect(page.locator(".title")).to_contain_text("Excluded")
    expect(page.locator(".fields")).to_contain_text("Norway")
    keys(page, "PageDown")
    expect(page.locator(".title")).to_have_text("b")
    assert store.record("a").fields == {"country": "NO"}


def test_hostile_text_stays_text_in_every_view(store, add, doubt, visit):
    item = f"../{HOSTILE}?a=1#b"
    regions = [Region(HOSTILE, "line", box_polygon(1, 1, 30, 20), HOSTILE)]
    add(**{item: {"text": HOSTILE, "label": HOSTILE, "writer": HOSTILE, "file": HOSTILE, "regions": regions}}, other={})
    doubt(
        Finding(item, "wrong", 0.9, HOSTILE, "text", HOSTILE, f"{HOSTILE}!", chain=HOSTILE),
        Finding(item, "duplicate", 0.9, HOSTILE, related="other"),
    )
    page = visit(who=HOSTILE)
    for place in ("queue", "grid", "item", "pairs?deck=pairs", "pairs?deck=chains", "overview"):
        page.evaluate("place => { location.hash = place }", place)
        view = page.locator(f".view.{place.partition('?')[0]}")
        expect(view).to_contain_text(HOSTILE)
        if place != "overview":
            expect(view.locator("img").first).to_have_js_property("naturalWidth", 40)
        assert page.locator("#injected, img[src=x]").count() == 0
    page.locator(".bar", has_text=HOSTILE).first.click()
    expect(page.locator(".tile")).to_have_count(1)


def test_an_empty_store_says_what_to_do_next_in_either_theme(visit):
    page = visit(color_scheme="dark")
    expect(page.locator(".empty")).to_contain_text("curate audit")
    for view in ("Grid", "Item", "Overview"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator(f".{view.lower()} .empty")).to_contain_text("curate import")
    expect(page.locator(".top")).to_have_css("background-color", "rgb(26, 28, 33)")
    page.locator("#theme").click()
    page.reload()
    expect(page.locator(".top")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_noting_the_place_never_cancels_a_move_to_another(mail, visit):
    page = visit("#grid")
    expect(page.locator(".tile")).to_have_count(12)
    page.wait_for_load_state("networkidle")
    page.evaluate("""() => {
        location.hash = "grid?where=writer%3Dw1";
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
    }""")
    expect(page.locator(".tile")).to_have_count(6)

"""The grid, and what all views share."""

from playwright.sync_api import expect

from curate.core.geometry import box_polygon
from curate.core.records import Region
from curate.store.findings import Finding
from curate.store.history import log
from curate.truth.corrections import correct
from tests.curate.review.pages import keys, opened, printed, saved, unanswered, undo, values

HOSTILE = '<img src=x onerror=alert(1)><b id="injected">\'&amp;'


def test_grid_sets_a_field_of_several_as_one_change_set(mail, visit):
    page = visit("#grid?where=writer%3Dw1&field=writer")
    expect(page.locator(".tile")).to_have_count(6)
    keys(page, "Shift+ArrowRight", "Shift+ArrowRight")
    page.locator(".tile[data-item=m11]").click(modifiers=["Control"])
    page.keyboard.type("carla\n")
    saved(page)
    assert mail.rows(["id"], "writer=carla") == [("m1",), ("m3",), ("m5",), ("m11",)]
    assert [(change.who, change.cells) for change in log(mail)[:-1]] == [("ann", 4)]
    undo(page, "Undid the writer of 4 items")
    expect(page.locator(".tile .own")).to_have_text(["w1"] * 6)
    page.reload()
    expect(page.locator(".tile.here")).to_have_attribute("data-item", "m1")


def test_grid_refuses_only_the_stale_value_and_keeps_its_place(mail, visit):
    page = opened(visit("#grid"), "grid", 12)
    correct(mail, "m4", {"country": "Chile"}, who="bob")
    with unanswered(page, "save"):
        keys(page, "Control+a", "Enter", "ArrowLeft", "Space")
    expect(page.locator(".problem .sides")).to_have_text("Theirs (bob)Chile CLYoursPeru PE")
    expect(page.locator(".tile[data-item=m4]")).to_contain_text("Chile")
    expect(page.locator(".tile.here[aria-selected=true]")).to_have_attribute("data-item", "m10")
    assert mail.tally("country") == {"PE": 11, "CL": 1}


def test_grid_pages_past_no_item_and_keeps_the_selection(add, store, visit):
    add(**{f"d{n:02}": {"label": "1" if n else "7"} for n in range(70)})
    page = visit("#grid?where=label%3D1")
    expect(page.locator(".pager")).to_contain_text("1–60 of 69")
    keys(page, "7", "Enter", "7", "Enter", "Space", "PageDown")
    opened(page, "grid", 9)
    expect(page.locator(".tile").first).to_have_attribute("data-item", "d61")
    keys(page, "Space")
    page.locator(".tile").last.dblclick()
    expect(page.locator(".title")).to_have_text("d69")
    page.go_back()
    expect(page.locator(".summary")).to_have_text("2 selected1 on other pages")
    keys(page, "2", "Enter")
    saved(page)
    assert (values(store, "label", 5), store.tally("label")) == (["7", "7", "7", "2", "1"], {"1": 65, "7": 3, "2": 2})


def test_grid_prefills_unlabelled_items_by_the_reader(add, store, visit):
    add(new={"picture": printed("Norway")})
    page = visit("#grid")
    expect(page.locator(".offer")).to_contain_text("Norway")
    assert store.record("new").fields == {}
    keys(page, "Enter")
    saved(page)
    assert store.record("new").fields["text"] == "Norway"


def test_grid_transcribes_crops(store, letter, visit):
    page = visit("#grid?crops=word&where=text~sir")
    expect(page.locator(".tile .own")).to_have_text(["Sir"])
    page.keyboard.type("Madam\n")
    saved(page)
    assert letter()["l1"].text == "Dear Madam"
    correct(store, "page#l2", {"text": None})
    expect(visit("#grid?crops=line&where=text%3D").locator(".tile .name")).to_have_text(["page · line 2"])


def test_hostile_text_stays_text_in_every_view(store, add, doubt, visit):
    item = f"../{HOSTILE}?a=1#b"
    regions = [Region(HOSTILE, "line", box_polygon(1, 1, 30, 20), HOSTILE)]
    add(**{item: {"text": HOSTILE, "label": HOSTILE, "writer": HOSTILE, "file": HOSTILE, "regions": regions}}, other={})
    doubt(
        Finding(item, "wrong", 0.9, HOSTILE, "text", HOSTILE, f"{HOSTILE}!", chain=HOSTILE),
        Finding(item, "duplicate", 0.9, HOSTILE, related="other"),
    )
    page = visit(who=HOSTILE)
    for place in ("queue", "grid", "item", "pairs?queue=pairs", "pairs?queue=chains", "overview"):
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
    page.evaluate("""() => {
        location.hash = "grid?where=writer%3Dw1";
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
    }""")
    expect(page.locator(".tile")).to_have_count(6)

"""The item view: proofreading a page, its boxes, and the item's own values."""

import numpy as np
from playwright.sync_api import expect

from curate.core.geometry import bounds
from curate.core.records import text_of
from curate.imaging.decode import encode
from curate.store.findings import Finding
from curate.store.listing import list_findings
from curate.truth.corrections import correct
from tests.curate.review.pages import button, drag, keys, opened, printed, saved, undo, values


def test_a_line_is_proofread_under_its_enlarged_image(store, letter, doubt, visit):
    doubt(Finding("page", "wrong", 0.9, "reads otherwise", "text", "Thank you", "Thank yon", region="l2"))
    page = opened(visit("#item?id=page"), "item")
    text, image = page.locator(".proofreader textarea"), page.locator(".line-image img")
    keys(page, "Enter", "Enter")
    expect(text).to_have_value("Thank you")
    expect(page.locator(".proofreader mark")).to_have_text(["u"])
    expect(image).to_have_js_property("naturalWidth", 200)
    above, below = image.bounding_box(), text.bounding_box()
    assert 0 <= below["y"] - above["y"] - above["height"] < 10
    assert above["height"] > 2 * 40
    keys(page, "Alt+Enter")
    expect(text).to_have_value("Yours")
    expect(page.locator(".checked-count")).to_have_text("2 of 3 checked")
    undo(page, "Undid the text of line 2 of page")
    expect(text).to_have_value("Thank you")
    assert len(list_findings(store)) == 1

    page.locator("polygon[data-region=l3]").click()
    page.keyboard.type(" dix-neuf, index ?\n")
    saved(page)
    record = store.record("page")
    assert (letter()["l3"].text, record.excluded, record.groups) == ("Yours dix-neuf, index ?", None, {"writer": "w1"})
    expect(page.locator(".timeline li").first).to_contain_text("line 3 Yours dix-neuf")
    expect(page.locator(".timeline li").first.locator("ins")).to_have_text(" dix-neuf, index ?")


def test_images_of_single_lines_are_proofread_one_after_another(store, add, doubt, visit):
    add(**{name: {"text": f"line {name}", "picture": printed(name)} for name in "abc"})
    correct(store, "a", {"text": "line a"}, who="bob")
    doubt(Finding("a", "wrong", 0.9, "reads otherwise", "text", "line a", "lime a"))
    page = opened(visit("#item"), "item")
    expect(page.locator(".proofreader mark")).to_have_text("n")
    keys(page, "Enter", "Enter")
    expect(page.locator(".editor:not([data-idle])").get_by_label("Text of b")).to_be_focused()
    page.keyboard.type("!\n")
    expect(page.locator(".title")).to_have_text("c")
    keys(page, "Escape", "Home", "Delete", "Enter")
    saved(page)
    assert (values(store, "text", 3), list_findings(store)) == (["line a", "line b!", "ine c"], [])


def test_the_reader_proposes_a_bare_pages_lines_and_only_checked_ones_are_saved(store, add, visit):
    add(page={"picture": printed("Norway", "Sweden", "Finland", size=(400, 300))})
    page = opened(visit("#item"), "item")
    button(page, "Propose lines and texts").click()
    expect(page.locator("li.proposed .text")).to_have_text(["Norway", "Sweden", "Finland"])
    assert store.version() == 1
    keys(page, "ArrowDown", "Enter", "End", "!", "Enter")
    saved(page)
    assert text_of(store.record("page")) == "Sweden!"
    page.reload()
    button(page, "Save all").click()
    saved(page)
    assert text_of(store.record("page")) == "Norway\nSweden!\nFinland"
    button(page, "Compare with the reader").click()
    expect(page.locator("li:nth-child(2) mark")).to_have_text("!")


def test_boxes_are_drawn_moved_resized_and_reordered_with_the_pointer(letter, visit):
    page = opened(visit("#item?id=page"), "item")
    drag(page, (100, 40), (110, 45))
    drag(page, (230, 65), (250, 70))
    expect(page.locator(".timeline")).to_contain_text("line 1 resized from 200 × 40 to 220 × 45")
    expect(page.locator(".timeline")).to_contain_text("line 1 moved 10 px right and 5 px down")
    assert bounds(letter()["w1"].polygon) == (30, 25, 120, 65)
    assert letter()["w1"].attributes == {"slant": 1.0}
    drag(page, (100, 40), (-40, 40))
    saved(page)
    assert bounds(letter()["l1"].polygon) == (0, 25, 220, 70)

    button(page, "Draw").click()
    drag(page, (20, 200), (180, 240))
    page.keyboard.type("Ann\n")
    drag(page, (20, 240), (180, 280))
    page.locator("li[data-region=l2] .place").drag_to(
        page.locator("li[data-region=l1]"), target_position={"x": 50, "y": 2}
    )
    expect(page.locator(".region-list li").first).to_have_attribute("data-region", "l2")
    saved(page)
    lines = [region for region in letter().values() if region.kind == "line"]
    assert [line.text for line in lines] == ["Thank you", "Dear Sir", "Yours", "Ann", None]
    assert [bounds(line.polygon) for line in lines[-2:]] == [(20, 200, 180, 240), (20, 240, 180, 280)]

    button(page, "Words").click()
    drag(page, (22, 82), (100, 118))
    page.keyboard.type("Thank\n")
    saved(page)
    assert [region.text for region in letter().values()][:2] == ["Thank you", "Thank"]


def test_boxes_are_edited_by_keyboard_alone(letter, visit):
    page = opened(visit("#item?id=page"), "item")
    keys(page, "Backspace", "Backspace", "Backspace")
    page.keyboard.type("Madam\n")
    keys(page, "Escape", "Shift+ArrowDown", "Shift+ArrowDown", "Alt+Shift+ArrowRight", "Alt+ArrowUp")
    saved(page)
    assert [region.text for region in letter().values()] == ["Thank you", "Dear Madam", "Dear", "Madam", "Yours"]
    left, top, right, bottom = bounds(letter()["l2"].polygon)
    assert (left, bottom - top, top > 80, right > 220) == (20, 40, True, True)
    keys(page, "ArrowDown", "Delete")
    saved(page)
    assert list(letter()) == ["l2", "l3"]
    undo(page, "Undid deleting line 2 of page")
    keys(page, "Control+b")
    page.keyboard.type("next\n")
    saved(page)
    assert "next" in [region.text for region in letter().values()]


def test_a_block_is_drawn_on_a_piece_of_mail(store, add, visit):
    add(piece={"country": "FR", "picture": encode(np.full((300, 400), 255, np.uint8))})
    page = opened(visit("#item"), "item")
    expect(page.locator(".advice")).to_contain_text("destination address")
    button(page, "Draw").click()
    drag(page, (150, 120), (380, 280))
    saved(page)
    assert [(own.kind, bounds(own.polygon)) for own in store.record("piece").regions] == [
        ("block", (150, 120, 380, 280))
    ]


def test_an_items_values_are_saved_on_leaving_them_and_a_leak_is_told_of(store, add, cli, visit):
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
    page.keyboard.type("Norge")
    page.locator(".stage").click()
    expect(page.locator(".fields")).to_contain_text("Norway")
    keys(page, "Control+Delete")
    expect(page.locator(".title")).to_contain_text("Excluded")

    keys(page, "Control+k")
    page.keyboard.type("c.png\n")
    expect(page.locator(".title")).to_have_text("c")
    page.get_by_title("Edit the writer").click()
    page.keyboard.type("w1 ")
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("alert")).to_contain_text("the writer w1 is now in train (1) and val (1)")
    assert (store.record("a").fields, store.record("c").groups) == ({"country": "NO"}, {"writer": "w1"})

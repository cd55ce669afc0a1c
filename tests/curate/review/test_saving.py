"""Typed work is never lost, nobody's is overwritten, "Saved" is true, and undo says what it did."""

from itertools import chain, repeat

import pytest
from playwright.sync_api import expect

from curate.store.history import log
from curate.truth.corrections import correct
from tests.curate.review.pages import button, keys, opened, press, saved, shows, unanswered, undo, values


def retype(page, *texts):
    for text in texts:
        page.keyboard.press("Control+a")
        page.keyboard.type(f"{text}\n")


def test_two_proofreaders_conflict_only_on_the_lines_that_both_changed(letter, visit):
    ann, bob = (opened(visit("#item?id=page", who), "item") for who in ("ann", "bob"))
    bob.locator("li[data-region=l2] .text").click()
    retype(bob, "Thanks", "Yours truly")
    saved(bob)
    keys(ann, "Enter")
    with unanswered(ann, "item"):
        retype(ann, "Dear Madam", "Thank ye", "Your own")
    expect(ann.locator(".problem .theirs")).to_have_text(["Thanks", "Yours truly"])
    expect(ann.locator(".problem .yours")).to_have_text(["Thank ye", "Your own"])
    expect(ann.locator(".problem").first).to_contain_text("Conflict: the text of line 2 of page")
    assert [region.text for region in letter().values()] == ["Dear Madam", "Dear", "Madam", "Thanks", "Yours truly"]

    # Neither a later save nor a reload makes it "Saved".
    keys(ann, "Control+i")
    ann.reload()
    expect(ann.locator("#saving")).to_have_text("Not saved: 2")
    button(ann, "Keep theirs").first.click()
    button(ann, "Save mine").click()
    saved(ann)
    assert [(letter()[line].text, letter()[line].attributes) for line in ("l2", "l3")] == [
        ("Thanks", {}),
        ("Your own", {"ignore": True}),
    ]


def test_a_stale_decision_shows_both_sides_and_undo_spares_the_one_before(mail, visit):
    page = visit()
    shows(page, "m0")
    press(page, "Enter", then="m1")
    correct(mail, "m1", {"country": "Chile"}, who="bob")
    press(page, "Enter", then="m2")
    expect(page.locator(".problem .sides")).to_have_text("Theirs (bob)Chile CLYoursPeru PE")
    undo(page, "Nothing was undone. Your last change was not saved")
    assert values(mail, "country", 2) == ["PE", "CL"]
    button(page, "Save mine").click()
    saved(page)
    assert values(mail, "country", 2) == ["PE", "PE"]


def test_work_outlives_lost_answers_a_reload_and_a_restart(mail, visit, serving, start_again):
    page = visit("#queue?where=writer%3Dw0", who=None)
    page.get_by_label("Your name").last.fill("  Ann   Lee ")
    press(page, "Enter", then="m0")
    # The route stays, since taking one away can strand a request that is under way.
    handlers = chain([lambda route: (route.fetch(), route.abort())], repeat(lambda route: route.continue_()))
    page.route("**/api/save", lambda route: next(handlers)(route))
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/api/save")):
        press(page, "Enter", then="m2")
    saved(page)
    page.keyboard.type("Chile")
    expect(page.locator("#saving")).to_have_text("Not saved yet")
    page.reload()
    expect(page.locator(".problem")).to_contain_text("Typed, not saved: the country of m2YoursChile")
    shows(page, "m2")
    press(page, "ArrowRight", then="m4")
    expect(page.locator(".progress")).to_contain_text("1 decided")

    serving.close()
    page.keyboard.type("Japan")
    press(page, "Enter", then="m6")
    expect(page.locator("#saving")).to_have_text("Not saved: 1 waiting")
    expect(page.locator(".problem").first).to_contain_text("the country of m4, France FR → Japan")
    tab = visit(beside=page, at=start_again())
    expect(tab.locator("#reviewer")).to_have_text("Ann Lee")
    expect(tab.get_by_label("Filter")).to_have_value("writer=w0")
    shows(tab, "m6")
    expect(page.locator("#saving[data-state=failed]")).to_have_text("Not saved: 1")
    page.locator(".problem").get_by_role("button", name="Save").click()
    saved(page)
    assert values(mail, "country", 5) == ["PE", "FR", "CL", "FR", "JP"]
    assert [change.who for change in log(mail)[:-1]] == ["Ann Lee"] * 3


def test_a_view_that_could_not_be_loaded_opens_once_the_server_is_back(mail, visit):
    page = opened(visit("#grid"), "grid", 12)
    page.context.set_offline(True)
    keys(page, "Control+Enter")
    expect(page.locator(".empty")).to_contain_text("does not answer")
    page.context.set_offline(False)
    expect(page.locator(".title")).to_have_text("m0")


@pytest.mark.parametrize("busy_seconds", [0.1])
def test_while_an_import_holds_the_store_it_reads_and_never_says_saved_early(mail, visit):
    with mail.write():
        page = visit()
        shows(page, "m0")
        for turn in range(7):
            press(page, "Enter", then=f"m{turn + 1}")
        expect(page.locator("#saving")).to_have_text("Store busy: 7 waiting")
        undo(page, "Undo and redo need the store")
        assert mail.count("country=PE") == 0
    saved(page)
    assert mail.count("country=PE") == 7


def test_undo_shows_what_it_undid_in_any_view_and_has_a_redo(mail, visit):
    page = visit()
    shows(page, "m0")
    press(page, "Enter", then="m1")
    page.keyboard.type("x")
    keys(page, *["Backspace"] * 3, *["Control+z"] * 4, "Escape", "Backspace", "Escape")
    saved(page)
    assert len(log(mail)) == 2

    page.get_by_role("link", name="Grid").click()
    opened(page, "grid", 12)
    undo(page, "Undid the country of m0, France FR → Peru PE")
    shows(page, "m0")
    assert values(mail, "country", 1) == ["FR"]
    undo(page, "Redid the country of m0", "Control+Shift+z")
    shows(page, "m1")
    assert values(mail, "country", 1) == ["PE"]

    correct(mail, "m0", {"country": "CL"}, who="bob")
    keys(page, "Control+z")
    expect(page.locator(".problem")).to_contain_text("later ones depend on it")
    assert values(mail, "country", 1) == ["CL"]


def test_the_history_names_each_undo_and_redo_by_what_it_does(mail, visit):
    correct(mail, "m0", {"country": "CL"}, who="bob")
    page = visit("#overview")
    for verb, country in (("Undo", "FR"), ("Redo", "CL"), ("Undo", "FR")):
        page.locator(".changes li").first.get_by_role("button", name=f"{verb} change 2").dblclick()
        expect(page.locator("#note")).to_contain_text(f"{verb[:2]}did change 2")
        expect(page.locator(".changes li").first).to_contain_text(f"{verb} of 2")
        assert values(mail, "country", 1) == [country]


def test_neither_a_held_key_nor_a_double_click_undoes_an_import(store, add, visit):
    add(**{f"d{n:02}": {"label": "1"} for n in range(32)})
    page = visit("#overview")
    undoing = button(page, "Undo change 1")
    undoing.dblclick()
    expect(undoing).to_contain_text("values?")
    page.reload()
    undoing.focus()
    for _ in range(3):
        page.keyboard.down("Enter")
    expect(undoing).to_contain_text("values?")
    expect(page.locator("#saving")).to_be_empty()
    assert len(log(store)) == 1

"""Keys that outrun the server land where the typist meant them to."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from curate.store.findings import Finding
from curate.store.history import log
from curate.truth.corrections import correct
from tests.curate.review.pages import keys, press, saved, shows


def after_one_decision(visit):
    page = visit()
    shows(page, "m0")
    press(page, "Enter", then="m1")
    saved(page)
    return page


@contextmanager
def unanswered(page, route):
    """Keeps back the requests to a route until the block ends."""
    kept, keeping = [], True
    page.route(f"**/api/{route}*", lambda request: kept.append(request) if keeping else request.continue_())
    yield
    keeping = False
    for request in kept:
        request.continue_()


def values(store, field, count):
    return [value for (value,) in store.rows([field], excluded=True, limit=count)]


def test_keys_after_enter_do_not_wait_for_a_countrys_completions(mail, visit):
    page = visit()
    shows(page, "m0")
    with unanswered(page, "complete"):
        for typed, then in (("Norge", "m1"), ("germ", "m2"), ("Congo", "m3")):
            page.keyboard.type(typed)
            press(page, "Enter", then)
        page.keyboard.type("Niger")
        keys(page, "ArrowDown")
        press(page, "Enter", then="m4")
        press(page, "Enter", then="m5")
    expect(page.get_by_role("alert")).to_contain_text("'Congo' names no one country")
    expect(page.locator("#saving")).to_have_text("Not saved")
    assert values(mail, "country", 6) == ["NO", "DE", "FR", "NG", "PE", "FR"]


def test_the_grid_and_the_item_do_not_wait_for_completions_either(mail, visit):
    page = visit("#grid")
    expect(page.locator(".tile")).to_have_count(12)
    with unanswered(page, "complete"):
        page.keyboard.type("Norge\nchile\n")
        keys(page, "Control+Enter", "e")
        page.keyboard.type("Japon\nx")
    expect(page.locator(".title")).to_have_text("m2Excluded")
    saved(page)
    assert values(mail, "country", 4) == ["NO", "CL", "JP", "FR"]


def test_a_value_being_typed_keeps_the_keys_when_the_image_is_moved(mail, visit):
    page = visit()
    shows(page, "m0")
    page.keyboard.type("Chil")
    page.locator(".stage").click()
    page.keyboard.type("e")
    page.get_by_label("Zoom in").click()
    press(page, "Enter", then="m1")
    saved(page)
    assert values(mail, "country", 1) == ["CL"]


def test_what_is_typed_just_after_an_undo_goes_to_the_finding_that_returns(mail, visit):
    page = visit()
    shows(page, "m0")
    press(page, "Enter", then="m1")
    press(page, "Enter", then="m2")
    with unanswered(page, "undo"):
        keys(page, "Backspace", "Backspace", *"Chilk", "Backspace", "e", "Enter")
    shows(page, "m1")
    saved(page)
    assert values(mail, "country", 3) == ["CL", "FR", "FR"]


def test_keys_that_waited_for_an_undo_are_dropped_if_it_is_refused(mail, visit):
    page = after_one_decision(visit)
    correct(mail, "m0", {"country": "CL"}, who="bob")
    with unanswered(page, "undo"):
        keys(page, "Backspace", "Delete")
    expect(page.get_by_role("alert")).to_contain_text("The undo was not saved")
    shows(page, "m1")
    press(page, "Space", then="m2")
    saved(page)
    assert mail.count("state=excluded") == 0


@pytest.mark.parametrize("busy_seconds", [0.1])
def test_keys_do_not_wait_out_a_busy_store(mail, visit):
    page = after_one_decision(visit)
    expect(page.locator(".progress")).to_contain_text("1 decided")
    with mail.write():
        with unanswered(page, "undo"):
            keys(page, "Backspace", "Delete")
        expect(page.get_by_role("alert")).to_contain_text("1 key did nothing")
    shows(page, "m0")
    assert mail.count("country=FR") == 12


def test_undoing_a_decision_that_is_refused_spares_the_one_before(mail, visit):
    page = after_one_decision(visit)
    correct(mail, "m1", {"country": "CL"}, who="bob")
    with unanswered(page, "decide"):
        keys(page, "Enter", "Backspace")
    expect(page.get_by_role("alert")).to_contain_text("bob has already decided m1")
    shows(page, "m2")
    assert values(mail, "country", 2) == ["PE", "CL"]


def test_an_undo_that_did_not_reach_the_server_can_be_asked_for_again(mail, visit):
    page = visit()
    shows(page, "m0")
    press(page, "Enter", then="m1")
    press(page, "Enter", then="m2")
    saved(page)
    page.route("**/api/undo", lambda request: request.abort(), times=1)
    keys(page, "Backspace")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    shows(page, "m2")
    press(page, "Backspace", then="m1")
    assert values(mail, "country", 2) == ["PE", "FR"]


@pytest.fixture
def ones(store, add):
    add(**{f"d{n:02}": {"label": "1"} for n in range(30)}, seven={"label": "7"}, two={"label": "2"})
    return store


def test_undo_in_the_grid_returns_to_its_tile_though_earlier_ones_left_the_filter(ones, visit):
    page = visit("#grid?where=label%3D1")
    expect(page.locator(".tile")).to_have_count(30)
    keys(page, "7", "7", "7", "Backspace", "2")
    expect(page.locator(".tile")).to_have_count(28)
    saved(page)
    assert values(ones, "label", 5) == ["7", "7", "2", "1", "1"]
    expect(page).to_have_url(re.compile("at=d03"))
    page.reload()
    expect(page.locator(".tile.here")).to_have_attribute("data-item", "d03")


def test_a_conflict_in_the_grid_moves_neither_the_keys_nor_the_selection(ones, visit):
    page = visit("#grid?where=label%3D1")
    expect(page.locator(".tile")).to_have_count(30)
    correct(ones, "d01", {"label": "2"}, who="bob")
    with unanswered(page, "set"):
        keys(page, "7", "7", "Shift+ArrowRight")
    expect(page.locator(".tile")).to_have_count(28)
    keys(page, "7")
    saved(page)
    assert values(ones, "label", 6) == ["7", "2", "7", "7", "1", "1"]


def test_keys_after_a_page_turn_reach_the_item_that_it_leads_to(mail, visit):
    page = visit("#item?id=m0")
    expect(page.locator(".title")).to_have_text("m0")
    with unanswered(page, "item"):
        keys(page, "PageDown", "PageDown", "x", "x", "Shift+X")
    expect(page.locator(".title")).to_have_text("m2Excluded")
    saved(page)
    assert [change.why for change in log(mail)[:-1]] == ["review: exclude", "review: restore", "review: exclude"]


def test_the_queue_does_not_say_that_it_is_empty_between_two_findings_on_one_item(store, add, doubt, visit):
    add(a={"text": "Aue", "label": "x"})
    doubt(Finding("a", "wrong", 0.9, "one", "text", "Aue", "Au"), Finding("a", "wrong", 0.8, "two", "label", "x", "y"))
    page = visit()
    shows(page, "a")
    with unanswered(page, "decide"):
        with page.expect_response("**/api/deal"):
            keys(page, "Enter")
        page.wait_for_timeout(200)
        assert page.locator(".card").is_visible()
    expect(page.locator(".reason")).to_contain_text("Two")


def test_neither_a_held_key_nor_a_double_click_undoes_an_import(ones, visit):
    page = visit("#overview")
    button = page.get_by_role("button", name="Undo change 1")
    button.dblclick()
    expect(button).to_contain_text("values?")
    page.reload()
    button.focus()
    for _ in range(3):
        page.keyboard.down("Enter")
    expect(button).to_contain_text("values?")
    expect(page.locator("#saving")).to_be_empty()
    assert len(log(ones)) == 1

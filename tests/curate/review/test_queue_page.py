import pytest
from playwright.sync_api import expect

from curate.duplicates import duplicate_pairs
from curate.store.findings import Finding
from curate.store.history import log
from curate.store.listing import list_findings
from curate.truth.corrections import correct
from tests.curate.review.pages import press, saved, shows


def country(store, item):
    return store.record(item).fields.get("country")


def test_one_key_each_to_accept_keep_skip_exclude_and_undo(mail, visit):
    page = visit(who=None)
    page.get_by_label("Your name").last.fill("  Ann   Lee ")
    press(page, "Enter", then="m0")
    expect(page.locator(".stored")).to_contain_text("France")
    expect(page.locator(".suggested")).to_contain_text("Peru")
    expect(page.locator(".reason")).to_contain_text("reads PERU")
    expect(page.locator(".evidence")).to_be_visible()
    expect(page.locator(".timeline")).to_contain_text("importer")

    press(page, "Enter", then="m1")
    press(page, "Space", then="m2")
    press(page, "ArrowRight", then="m3")
    press(page, "Delete", then="m4")
    saved(page)
    assert [country(mail, f"m{n}") for n in range(3)] == ["PE", "FR", "FR"]
    assert mail.record("m3").excluded
    assert [change.who for change in log(mail)] == ["Ann Lee"] * 3 + ["importer"]
    expect(page.locator(".progress")).to_contain_text("67% of the last 3 were real")
    expect(page.locator(".progress")).to_contain_text("9 left")

    page.reload()
    shows(page, "m4")
    for item in ("m3", "m1", "m0"):
        press(page, "Backspace", then=item)
    assert (country(mail, "m0"), mail.record("m3").excluded, len(list_findings(mail))) == ("FR", None, 12)
    press(page, "ArrowLeft", then="m2")


def test_typing_completes_a_country_in_any_spelling(mail, visit):
    page = visit()
    shows(page, "m0")
    page.keyboard.type("Deutschl")
    expect(page.get_by_role("option", selected=True).last).to_contain_text("Germany")
    press(page, "Enter", then="m1")
    page.keyboard.type("Elfenbeinküste")
    press(page, "Enter", then="m2")
    page.keyboard.type("Atlantisqq")
    expect(page.locator(".options")).to_have_text("No country is spelt so")
    press(page, "Enter", then="m2")
    page.keyboard.press("Escape")
    press(page, "Space", then="m3")
    saved(page)
    assert [country(mail, f"m{n}") for n in range(3)] == ["DE", "CI", "FR"]


def test_a_text_has_its_difference_marked_and_selected_for_editing(store, add, doubt, visit):
    add(a={"text": "Lindenweg"}, b={"label": "3"}, **{f"c{n}": {"label": "8"} for n in range(30)})
    doubt(
        Finding("a", "wrong", 0.9, "reads otherwise", "text", "Lindenweg", "Lindanweg"),
        Finding("b", "wrong", 0.8, "looks like 5", "label", "3", "5"),
    )
    page = visit()
    expect(page.locator(".stored del")).to_have_text("e")
    expect(page.locator(".suggested ins")).to_have_text("a")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("au ")
    press(page, "Enter", then="b")
    page.keyboard.press("8")
    expect(page.locator(".empty")).to_contain_text("curate audit")
    saved(page)
    assert store.rows(["text", "label"], ids="ab") == [("Lindau nweg", None), (None, "8")]


def test_the_next_image_needs_no_request_and_a_held_key_decides_once(mail, visit):
    page = visit()
    shows(page, "m0")
    page.wait_for_load_state("networkidle")
    page.route("**/api/image*", lambda route: route.abort())
    for _ in range(3):
        page.keyboard.down("Enter")
    shows(page, "m1")
    assert page.locator(".paper img").evaluate("image => image.naturalWidth") == 40
    saved(page)
    assert mail.count("country=PE") == 1


def test_two_reviewers_are_handed_different_findings(mail, visit):
    ann = visit(who="ann")
    shows(ann, "m0")
    bob = visit(who="bob")
    shows(bob, "m5")
    expect(bob.locator(".company")).to_contain_text("ann")
    for turn in range(3):
        press(ann, "Enter", then=f"m{turn + 1}")
        press(bob, "Enter", then=f"m{turn + 6}")
    for page in (ann, bob):
        saved(page)
        expect(page.get_by_role("alert")).to_have_count(0)
    assert sorted(change.who for change in log(mail)[:-1]) == ["ann"] * 3 + ["bob"] * 3


def test_a_stale_decision_gets_a_conflict(mail, visit):
    page, second_tab = visit(), visit()
    shows(page, "m0")
    shows(second_tab, "m0")
    press(second_tab, "Space", then="m1")
    saved(second_tab)
    press(page, "Enter", then="m1")
    expect(page.get_by_role("alert")).to_contain_text("Conflict: your decision on m0 was not saved")
    expect(page.locator("#saving")).to_have_text("Not saved")
    page.keyboard.press("Escape")

    correct(mail, "m1", {"country": "Chile"}, who="a command")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("a command has already decided m1: its country is now 'CL'")
    assert (country(mail, "m0"), country(mail, "m1")) == ("FR", "CL")


@pytest.mark.parametrize("busy_seconds", [0.1])
def test_while_an_import_holds_the_store_it_reads_and_never_says_saved_early(mail, visit):
    with mail.write():
        page = visit()
        shows(page, "m0")
        for turn in range(7):
            press(page, "Enter", then=f"m{turn + 1}")
        expect(page.locator("#saving")).to_have_text("Store busy: 7 decisions waiting")
        assert mail.count("country=PE") == 0
    saved(page)
    assert mail.count("country=PE") == 7


def test_a_decision_that_cannot_reach_the_server_is_not_called_saved(mail, visit):
    page = visit()
    shows(page, "m0")
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("#saving")).to_have_text("Not saved")


def test_filter_help_and_views_by_keyboard(mail, visit):
    page = visit()
    shows(page, "m0")
    page.keyboard.press("/")
    page.keyboard.type("writer=w1")
    press(page, "Enter", then="m1")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Accept the suggestion")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.type("colour=red\n")
    expect(page.locator(".empty")).to_contain_text("There is no field 'colour'")
    page.keyboard.press("Escape")
    page.keyboard.press("5")
    expect(page.locator(".figures")).to_contain_text("12items")


@pytest.fixture
def twins(store, add, cli, scan):
    picture = scan("same.png").read_bytes()
    add(a={"country": "FR", "picture": picture}, b={"country": "PE", "picture": picture})
    cli("audit", "--check", "duplicates")
    return store


def test_a_pair_is_parted_undone_and_confirmed(twins, visit):
    page = visit("#pairs")
    expect(page.locator(".side .paper img")).to_have_count(2)
    expect(page.locator(".side .differs")).to_have_text(["France FR", "Peru PE"])
    page.keyboard.press("Space")
    expect(page.locator(".empty")).to_be_visible()
    saved(page)
    assert not duplicate_pairs(twins)
    correct(twins, "b", {"country": "CL"})
    press(page, "Backspace", then="a")
    assert [pair.decided_by for pair in duplicate_pairs(twins)] == [None]
    page.keyboard.press("2")
    expect(page.locator(".empty")).to_be_visible()
    saved(page)
    assert [pair.decided_by for pair in duplicate_pairs(twins)] == ["ann"]
    assert (country(twins, "a"), country(twins, "b")) == ("CL", "CL")


def test_a_chain_is_accepted_as_one_change_set(store, add, doubt, visit):
    names = ["Aue", "Borna", "Calau", "Dahme", "Elster"]
    add(**{f"p{n}": {"text": names[n]} for n in range(4)})
    doubt(*(Finding(f"p{n}", "wrong", 0.9, "shifted", "text", *names[n : n + 2], chain="p0") for n in range(4)))
    page = visit("#pairs")
    expect(page.locator(".chain tbody tr")).to_have_count(4)
    for key in ("ArrowDown", "x"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Accept 3 of 4")).to_be_visible()
    page.keyboard.press("Enter")
    saved(page)
    assert [text for (text,) in store.rows(["text"])] == ["Borna", "Borna", "Dahme", "Elster"]
    assert [finding.id for finding in list_findings(store)] == ["p1"]
    assert len(log(store)) == 2

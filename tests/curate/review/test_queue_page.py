import pytest
from playwright.sync_api import expect

from curate.duplicates import duplicate_pairs
from curate.store.findings import Finding
from curate.store.history import log
from curate.store.listing import list_findings
from curate.truth.corrections import correct
from tests.curate.review.pages import button, keys, press, saved, shows, unanswered, undo


def country(store, item):
    return store.record(item).fields.get("country")


def test_one_key_each_to_accept_keep_skip_exclude_and_undo(mail, visit):
    page = visit()
    shows(page, "m0")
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
    assert [change.who for change in log(mail)] == ["ann"] * 3 + ["importer"]
    expect(page.locator(".progress")).to_contain_text("67% of the last 3 were real")
    expect(page.locator(".progress")).to_contain_text("9 left")

    page.reload()
    shows(page, "m4")
    for item in ("m3", "m1", "m0"):
        press(page, "Control+z", then=item)
    assert (country(mail, "m0"), mail.record("m3").excluded, len(list_findings(mail))) == ("FR", None, 12)
    expect(button(page, "Back")).to_be_enabled()
    press(page, "ArrowLeft", then="m2")


def test_a_text_has_its_difference_marked_and_selected_for_editing(store, add, doubt, visit):
    add(a={"text": "Lindenweg"}, b={"label": "3"})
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
    keys(page, "8", "Enter")
    expect(page.locator(".empty")).to_contain_text("curate audit")
    saved(page)
    assert store.rows(["text", "label"], ids="ab") == [("Lindau nweg", None), (None, "8")]


def test_the_next_image_needs_no_request(mail, visit):
    page = visit()
    shows(page, "m0")
    page.wait_for_function("() => performance.getEntriesByType('resource').some(({ name }) => name.endsWith('id=m1'))")
    page.route("**/api/**", lambda route: route.abort())
    press(page, "Enter", then="m1")
    assert page.locator(".paper img").evaluate("image => image.naturalWidth") == 40


def test_the_queue_does_not_say_that_it_is_empty_between_two_findings_on_one_item(store, add, doubt, visit):
    add(a={"text": "Aue", "label": "x"})
    doubt(Finding("a", "wrong", 0.9, "one", "text", "Aue", "Au"), Finding("a", "wrong", 0.8, "two", "label", "x", "y"))
    page = visit()
    shows(page, "a")
    expect(page.locator(".progress")).to_contain_text("2 left")
    with unanswered(page, "save"):
        # Each answer about assignments is followed by a count.
        with page.expect_response("**/api/progress*"):
            keys(page, "Enter")
        assert page.locator(".task").is_visible()
    expect(page.locator(".reason")).to_contain_text("Two")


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


def test_a_filter_counts_its_decisions_and_names_the_values_that_it_could_take(mail, visit):
    page = visit()
    shows(page, "m0")

    def filter_by(text):
        keys(page, "Control+k")
        page.keyboard.type(f"{text}\n")

    filter_by("country=FR finding=wrong id=m1,m3")
    shows(page, "m1")
    press(page, "Enter", then="m3")
    expect(page.locator(".progress")).to_contain_text("1 left1 decided")
    expect(page.get_by_label("Kind").locator("option")).to_have_text(["All worth a look (1)", "Wrong (1)"])
    keys(page, "Enter")
    expect(page.locator(".empty")).to_contain_text("2 findings matched, and none is still open")
    filter_by("writer=W1 finding=wrongg")
    expect(page.locator(".filter-advice")).to_have_text(
        "No item has writer=W1. Did you mean w1? No item has finding=wrongg. Did you mean wrong?"
    )
    expect(page.locator(".empty")).to_contain_text("No finding matches")
    filter_by("colour=red")
    expect(page.locator(".empty")).to_contain_text("There is no field 'colour'")
    keys(page, "F1")
    expect(page.get_by_role("dialog")).to_contain_text("Accept the suggestion")
    keys(page, "Escape")
    # It loses its role at once, but gives back the focus only as it is removed.
    expect(page.locator("dialog")).to_have_count(0)
    keys(page, "Escape", "Tab", "Enter")
    expect(page.locator(".tile")).to_have_count(12)


@pytest.fixture
def twins(store, add, cli, scan):
    picture = scan("same.png").read_bytes()
    add(a={"country": "FR", "picture": picture}, b={"country": "PE", "picture": picture})
    cli("audit", "--check", "duplicates")
    return store


def test_a_pair_is_parted_undone_and_confirmed(twins, visit):
    page = visit("#pairs?where=id%3Db")
    expect(page.locator(".side .paper img")).to_have_count(2)
    expect(page.locator(".side .differs")).to_have_text(["France FR", "Peru PE"])
    page.keyboard.press("Space")
    expect(page.locator(".empty")).to_be_visible()
    saved(page)
    assert not duplicate_pairs(twins)
    correct(twins, "b", {"country": "CL"})
    press(page, "Control+z", then="a")
    assert [pair.decided_by for pair in duplicate_pairs(twins)] == [None]
    keys(page, "Shift+Space", "Shift+Space", "Enter")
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
    keys(page, "ArrowDown", "Shift+Space")
    page.get_by_role("link", name="p2").click()
    expect(page.locator(".title")).to_have_text("p2")
    page.go_back()
    button(page, "Accept 3 of 4").dblclick()
    saved(page)
    assert [text for (text,) in store.rows(["text"])] == ["Borna", "Borna", "Dahme", "Elster"]
    assert [finding.id for finding in list_findings(store)] == ["p1"]
    assert len(log(store)) == 2
    undo(page, "Undid the text of 3 items")
    expect(button(page, "Accept 3 of 4")).to_be_visible()

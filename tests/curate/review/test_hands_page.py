import json

from playwright.sync_api import expect

from tests.curate.review.pages import button, opened, saved, undo
from tests.curate.style.samples import add_lines


def test_a_group_of_like_hands_is_named_as_a_writer(store, visit):
    add_lines(store, range(10), range(12), lambda *own: "<b>Bob" if own == (3, 4) else None)
    page = opened(visit("#item?id=3-00"), "item")
    button(page, "Find like hands").click()
    nearest = page.locator(".like-hands a")
    expect(nearest).to_have_count(6)
    assert all("id=3-" in link.get_attribute("href") for link in nearest.all())
    button(page, "Name this group").click()
    expect(page.locator("dialog .snapshot")).to_have_count(12)
    expect(page.get_by_role("checkbox", name="<b>Bob")).not_to_be_checked()
    page.get_by_role("checkbox", name="No writer").last.uncheck()
    page.get_by_role("textbox", name="Writer", exact=True).last.fill("Ann")
    button(page, "Name 10 items").click()
    saved(page)
    assert store.tally("writer") == {"Ann": 10, "<b>Bob": 1}
    expect(page.locator(".like-hands")).to_contain_text("Ann")
    undo(page, "Undid the writer of 10 items")
    assert store.count("writer=Ann") == 0


def test_a_group_too_large_for_one_batch_still_lists_the_item_whose_writer_is_offered(store, ask, monkeypatch):
    monkeypatch.setattr("curate.review.api.hands.MOST_IN_GROUP", 4)
    add_lines(store, range(10), range(12), lambda writer, number: "Ann" if writer == 3 and number < 4 else None)
    group = json.loads(ask("api/hands?id=3-00&find=1").data)["group"]
    assert [own["writer"] for own in group] == ["Ann", None, None, None] and group[0]["id"] == "3-00"

import pytest
from playwright.sync_api import expect

import curate
import harness
from curate.audit.blind import blind_sample, next_turn
from tests.curate.review.pages import keys, saved, shows, unanswered, undo


@pytest.mark.parametrize("key", ["2", "é"], ids=["English keyboard", "French keyboard"])
def test_answers_stand_side_by_side_and_one_key_takes_one(store, add, visit, key):
    add(a={})
    for name, value in (("bob", "<b>Lane"), ("cyd", "Road"), ("dan", "Hill")):
        with store.change("answers", "file") as change:
            change.answer("a", "text", value, annotator=name)
    harness.consensus(store, model=False)
    page = visit()
    shows(page, "a")
    expect(page.locator(".answers .value")).to_have_text(["<b>Lane", "Road", "Hill"])
    expect(page.locator(".answers li").nth(1)).to_contain_text("cyd")
    page.locator(":focus").dispatch_event("keydown", {"key": key, "code": "Digit2", "altKey": True})
    saved(page)
    assert store.record("a").fields == {"text": "Road"}
    assert [(a.kind, a.value) for a in curate.list_answers(store) if a.annotator == "ann"] == [("review", "Road")]


def test_the_blind_pass_is_sent_no_value_and_keeps_answers_beside_the_truth(store, add, visit, ask):
    add(**{name: {"text": "Lindenweg"} for name in "abcd"})
    sent = ask("api/blind", {"who": "ann", "field": "text", "percent": 100, "count": 9})
    assert sent.data.count(b'"id"') == 4 and b"Lindenweg" not in sent.data

    page = visit("#blind?percent=50")
    first, second = (cell[0] for cell in next_turn(store, blind_sample(store, "text", 0.5), "ann", 2).cells)
    shows(page, first)
    page.keyboard.type("Lindweg\n")
    shows(page, second)
    saved(page)
    assert "Lindenweg" not in page.content()
    assert [(f.id, f.given, f.suggested) for f in curate.list_findings(store)] == [(first, "Lindenweg", "Lindweg")]

    # The next image is slow to come.
    with unanswered(page, f"image?id={second}"):
        undo(page, "Undid")
        shows(page, first)
        assert curate.list_answers(store) == curate.list_findings(store) == []
        keys(page, "ArrowRight")
        expect(page.locator(".task[aria-busy]")).to_have_count(1)
    shows(page, second)
    page.keyboard.type("Lindenweg\n")
    expect(page.locator(".vacancy")).to_contain_text("Only skipped")
    expect(page.locator(".tally")).to_contain_text("1 answered")
    assert [(a.annotator, a.kind) for a in curate.list_answers(store)] == [("ann", "blind")]
    assert curate.list_findings(store) == [] and store.count("text=Lindenweg") == 4

"""The library behind the page."""

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from curate.audit.decisions import accept
from curate.audit.editing import redraw, set_excluded
from curate.audit.queue import LEASE_SECONDS, Assignments
from curate.audit.settling import Shown, settle, take_back
from curate.core.errors import Conflict, CurateError
from curate.core.geometry import box_polygon
from curate.core.records import Region
from curate.store.findings import Finding
from curate.store.listing import list_findings
from curate.store.queue import Scope, progress
from curate.store.undo import undo
from curate.truth.corrections import correct, exclude, restore


def shown(store, item):
    return [Shown(f.number, f.given, f.suggested) for f in list_findings(store, where=f"id={item}")]


def items(hand):
    return [finding.id for card in hand.cards for finding in card]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from(["findings", "chains"]), st.integers(0, 6), st.integers(0, 4))
    )
)
def test_no_two_reviewers_ever_hold_one_item(mail, doubt, turns):
    doubt(*(Finding(f"m{n}", "blank", 0.95, "no ink", chain=f"c{n // 3}") for n in range(9)))
    assignments, hands = Assignments(mail), {}
    for who, deck, count, kept in turns:
        holding = hands.get((who, deck), [])[:kept]
        hand = assignments.assign(who, Scope(deck), count, holding=[finding.number for finding in holding])
        hands[who, deck] = holding + [finding for card in hand.cards for finding in card]
        holders = {(finding.id, name) for (name, _), own in hands.items() for finding in own}
        assert len(holders) == len({item for item, _ in holders})
        assert not hand.lost


def test_an_assignment_that_is_left_alone_goes_to_the_next_reviewer(mail):
    now = 0
    assignments = Assignments(mail, lambda: now)
    (held,) = assignments.assign("ann", Scope(), 1).cards[0]
    assert items(assignments.assign("bob", Scope(), 1, first=held.number)) == ["m1"]
    now += LEASE_SECONDS + 1
    assert items(assignments.assign("bob", Scope(), 1)) == ["m0"]
    assert assignments.assign("ann", Scope(), 0, holding=[held.number]).lost == [held.number]


def test_a_chain_comes_in_the_order_of_its_links(mail, doubt):
    links = {"m0": "m1", "m1": "", "m2": "m0"}
    doubt(*(Finding(item, "shifted", 1, "", related=other, chain="c") for item, other in links.items()))
    assert items(Assignments(mail).assign("ann", Scope("chains"), 1)) == ["m2", "m0", "m1"]


def test_a_decision_on_what_is_no_longer_shown_is_a_conflict(mail, doubt):
    seen = {item: shown(mail, item) for item in ("m0", "m1")}
    doubt(Finding("m0", "wrong", 0.9, "reads CHILE", "country", "FR", "CL"))
    exclude(mail, ["m1"], "torn")
    for item, cause in (("m0", "later audit"), ("m1", "excluded")):
        with pytest.raises(Conflict, match=cause):
            settle(mail, seen[item], "accept", who="ann")
    assert mail.tally("country") == {"FR": 12}


def test_undo_never_takes_back_a_later_correction(mail):
    seen = shown(mail, "m0")
    change = settle(mail, seen, "accept", who="ann")
    correct(mail, "m0", {"country": "CL"}, who="bob")
    with pytest.raises(CurateError, match="later ones depend on it"):
        take_back(mail, [seen[0].number], change, who="ann")


def test_keeping_a_note_on_the_image_can_be_undone(store, add, doubt):
    add(a={"text": "x"})
    doubt(Finding("a", "blank", 0.9, "no ink"))
    seen = shown(store, "a")
    assert settle(store, seen, "keep", who="ann") is None
    assert not list_findings(store)
    take_back(store, [seen[0].number], None, who="ann")
    assert shown(store, "a") == seen


def test_bulk_acceptance_does_not_count_as_findings_that_were_real(mail):
    accept(mail, 0.975)
    settle(mail, shown(mail, "m5"), "keep", who="ann")
    counts = progress(mail, Scope())
    assert (counts.open, counts.decided, counts.recent) == (9, 1, [False])


def test_redrawing_or_deleting_a_region_mends_its_findings(store, add, doubt):
    lines = [Region(name, "line", box_polygon(0, 0, 90, 9)) for name in ("l1", "l2")]
    add(page={"regions": lines})
    for name in ("l1", "l2"):
        doubt(Finding("page", "outside", 1, "", region=name), Finding("page", "missing", 1, "", "text", region=name))
    change = redraw(store, "page", [replace(lines[0], polygon=box_polygon(0, 0, 40, 9))], seen=1).change
    assert [(finding.region, finding.kind) for finding in list_findings(store)] == [("l1", "missing")]
    undo(store, change)
    assert len(list_findings(store)) == 4


def test_a_stale_exclusion_does_not_overwrite_a_restoration(mail):
    exclude(mail, ["m0"], "torn")
    restore(mail, ["m0"], who="bob")
    with pytest.raises(Conflict, match="bob"):
        set_excluded(mail, {"m0": 1}, True)

"""The library behind the page."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from curate.audit.decisions import accept
from curate.audit.editing import Edit, Edited, apply_edits
from curate.audit.queue import LEASE_SECONDS, Assignments
from curate.audit.region_edits import merged_order, outline_of
from curate.audit.settling import Shown, settle, take_back
from curate.core.errors import Conflict, CurateError
from curate.core.geometry import box_polygon
from curate.core.records import Region, text_of
from curate.store.findings import Finding
from curate.store.listing import list_findings
from curate.store.queue import Scope, progress
from curate.store.undo import undo
from curate.truth.corrections import correct, exclude


def shown(store, item):
    return [Shown(f.number, f.given, f.suggested) for f in list_findings(store, where=f"id={item}")]


def items(assignment):
    return [finding.id for task in assignment.tasks for finding in task]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from(["findings", "chains"]), st.integers(0, 6), st.integers(0, 4))
    )
)
def test_no_two_reviewers_ever_hold_one_item(mail, doubt, turns):
    doubt(*(Finding(f"m{n}", "blank", 0.95, "no ink", chain=f"c{n // 3}") for n in range(9)))
    assignments, held = Assignments(mail), {}
    for who, queue, count, kept in turns:
        holding = held.get((who, queue), [])[:kept]
        assignment = assignments.assign(who, Scope(queue), count, holding=[finding.number for finding in holding])
        held[who, queue] = holding + [finding for task in assignment.tasks for finding in task]
        holders = {(finding.id, name) for (name, _), own in held.items() for finding in own}
        assert len(holders) == len({item for item, _ in holders})
        assert not assignment.lost


def test_an_assignment_that_is_left_alone_goes_to_the_next_reviewer(mail):
    now = 0
    assignments = Assignments(mail, lambda: now)
    (held,) = assignments.assign("ann", Scope(), 1).tasks[0]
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


def reshaping(region, **changes):
    return Edit("page", "shape", outline_of(region), outline_of(region)._replace(**changes), region.id)


def deleting(region):
    return Edit("page", "shape", outline_of(region), None, region.id)


def drawing(name, order, text=None, kind="line", parent=None):
    outline = outline_of(Region(name, kind, box_polygon(0, 0, 9, 9), parent=parent))
    edits = [Edit("page", "shape", None, outline, name), Edit("page", "order", [o for o in order if o != name], order)]
    return edits + [Edit("page", "text", None, text, name)] * bool(text)


def test_redrawing_or_deleting_a_region_mends_its_findings(store, add, doubt):
    lines = [Region(name, "line", box_polygon(0, 0, 90, 9)) for name in ("l1", "l2")]
    add(page={"regions": lines})
    for name in ("l1", "l2"):
        doubt(Finding("page", "outside", 1, "", region=name), Finding("page", "missing", 1, "", "text", region=name))
    change = apply_edits(store, [reshaping(lines[0], polygon=box_polygon(0, 0, 40, 9)), deleting(lines[1])]).change
    assert [(finding.region, finding.kind) for finding in list_findings(store)] == [("l1", "missing")]
    undo(store, change)
    assert len(list_findings(store)) == 4


def test_two_peoples_edits_to_one_page_both_stand_unless_they_touch_one_value(store, letter):
    seen = letter()
    theirs = [
        *drawing("a", ["l1", "w1", "w2", "a", "l2", "l3"]),
        *drawing("w3", ["l2", "w3"], kind="word", parent="l2")[:1],
    ]
    assert not apply_edits(store, [*theirs, Edit("page", "text", "Yours", "Yours truly", "l3")]).conflicts
    ours = [*drawing("b", [*seen, "b"]), reshaping(seen["l3"], ignore=True), deleting(seen["l2"])]
    assert not apply_edits(store, ours).conflicts
    assert (list(letter()), letter()["w3"].parent) == (["l1", "w1", "w2", "a", "w3", "l3", "b"], None)

    # A deletion takes the text along, so it must not go through over a text that was never seen.
    stale = [deleting(letter()["l3"]), Edit("page", "text", "Yours", None, "l3")]
    assert apply_edits(store, stale) == Edited(None, [0, 1])
    assert apply_edits(store, [Edit("page", "text", "Thank you", "Thanks", "l2")]).conflicts == [0]


@given(st.permutations("abcde"), st.permutations("abcde"), st.integers(0, 5), st.integers(0, 5))
def test_a_merged_order_has_each_region_once_and_drops_nobodys_reordering(mine, theirs, here, there):
    old = list("abcde")
    for ours, others in ((mine, old), (old, theirs), (mine, theirs)):
        merged = merged_order(old, [*ours[:here], "x", *ours[here:]], [*others[:there], "y", *others[there:]])
        reorderings = {tuple(order) for order in (ours, others) if order != old}
        assert (merged is None) == (len(reorderings) > 1)
        if merged:
            assert sorted(merged) == list("abcdexy")
            assert tuple(name for name in merged if name in old) == next(iter(reorderings), tuple(old))


def test_a_pages_own_text_follows_its_lines_and_loses_nothing(store, add):
    add(page={"text": "Dear Sir\nThank you\nYours"})
    steps = [
        (drawing("a", ["a"], "Thank ye"), "Dear Sir\nThank ye\nYours"),
        (drawing("b", ["a", "b"], "P.S."), "Dear Sir\nThank ye\nYours\nP.S."),
        ([Edit("page", "text", "Thank ye", "Merci", "a")], "Dear Sir\nMerci\nYours\nP.S."),
    ]
    for edits, exported in steps:
        apply_edits(store, edits)
        assert text_of(store.record("page")) == exported


def test_boxing_some_of_a_lines_words_leaves_each_level_its_own_text(store, letter):
    apply_edits(store, drawing("w3", [*list(letter())[:4], "w3", "l3"], kind="word", parent="l2"))
    steps = [("w3", None, "Thank"), ("w3", "Thank", "Thanks"), ("l2", "Thanks you", "Thanx you all")]
    for (region, old, value), texts in zip(
        steps, (["Thank you", "Thank"], ["Thanks you", "Thanks"], ["Thanx you all", "Thanx"]), strict=True
    ):
        apply_edits(store, [Edit("page", "text", old, value, region)])
        assert [letter()[name].text for name in ("l2", "w3")] == texts

import sys
from types import SimpleNamespace

import pytest

import curate
from curate import Finding, Record
from curate.audit.contract import Check
from curate.audit.feedback import recalibrate
from curate.audit.queue import Assignments
from curate.audit.running import run_checks
from curate.audit.settling import Shown, settle, take_back
from curate.store.queue import Scope

# Items 0 to 9 keep an old spelling that the check would mend, 10 to 19 have a wrong digit, and 19 is a faint doubt.
TEXTS = [*(f"il estoit {at}" for at in range(10)), *(f"en 1944 {at}" for at in range(10))]


def find(context):
    for at, (item, given) in enumerate(context.rows("id", "text")):
        suggested, score = given.replace("estoit", "était").replace("44", "14"), 0.95 if at < 10 else 0.7 - at // 19 / 3
        if suggested != given:
            yield Finding(item, "wrong", score, "it reads so", "text", given, suggested, listed=score > 0.5)


@pytest.fixture
def audit(store, monkeypatch):
    curate.import_records(store, [Record(f"i{at:02}", fields={"text": own}) for at, own in enumerate(TEXTS)])
    monkeypatch.setitem(sys.modules, "opinion", SimpleNamespace(find=find))

    def run():
        return run_checks(store, [Check("opinion", "opinion", judges="text")])

    run()
    return run


def scores(store):
    return {finding.id: finding.score for finding in curate.list_findings(store)}


def test_kept_values_sink_the_findings_that_are_like_them_in_the_queue(store, audit):
    assignments, before = Assignments(store), scores(store)
    decided = []
    for finding in curate.list_findings(store)[:4]:
        shown = Shown(finding.number, finding.given, finding.suggested)
        decided.append((finding.number, settle(store, [shown], "keep", who="ann")))
        assignments.reorder()
    assert assignments.assign("ann", Scope(), 1).tasks[0][0].id == "i10"
    assert scores(store)["i09"] < 0.4 < scores(store)["i10"]
    for number, change in reversed(decided):
        take_back(store, [number], change, who="ann")
    assignments.reorder()
    assert scores(store) == before


def test_corrections_bring_up_a_faint_doubt_that_is_like_them(store, audit):
    curate.mend(store, [finding.number for finding in curate.list_findings(store)[10:15]])
    assert scores(store)["i19"] > 0.6


def test_the_next_audit_and_accept_take_in_what_was_set_by_hand(store, audit, cli):
    for at in range(3):
        cli("set", f"i{at:02}", f"text={TEXTS[at]}")
    assert "Nothing changed" in cli("accept", "--min-score", "0.9").output
    learnt = scores(store)
    assert "0 of 3 findings were real" in audit().notes[0]
    assert scores(store) == learnt


def test_bulk_changes_teach_nothing(store, audit, table):
    curate.apply(store, table("id,text", *(f"i{at},en 1914" for at in range(10, 15))))
    curate.accept(store, 0.9)
    assert recalibrate(store).decided == 0
    assert set(scores(store).values()) == {0.7}

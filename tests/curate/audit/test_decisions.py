import csv
import sys
from types import SimpleNamespace

import pytest

import curate
from curate import Finding
from curate.audit.contract import Check
from curate.audit.running import run_checks
from harness.checks import CHECKS

OPINIONS = {"m1": ("DE", 0.95), "m2": ("ZM", 0.7), "m3": ("JP", 0.99)}


def opinion(context):
    for item, given in context.rows("id", "country"):
        suggested, score = OPINIONS[item]
        if given != suggested:
            yield Finding(item, "wrong" if given else "missing", score, "an opinion", "country", given or "", suggested)


@pytest.fixture
def audit(letters, monkeypatch):
    """Audits with one more check, whose opinions are fixed. It outranks those that need no model, in any order."""

    def run(find=opinion):
        monkeypatch.setitem(sys.modules, "opinion", SimpleNamespace(find=find))
        return run_checks(
            letters,
            [
                *(check for check in CHECKS if check.name in ("spellings", "missing")),
                Check("opinion", "opinion", judges="country"),
            ],
        )

    return run


def test_an_audit_changes_no_value_and_gives_each_one_verdict(letters, audit):
    result = audit()
    assert [(f.id, f.kind, f.suggested) for f in result.findings] == [
        ("m3", "missing", "JP"),
        ("m1", "wrong", "DE"),
        ("m2", "wrong", "ZM"),
    ]
    assert letters.version() == 1
    assert result.remaining[0].by_group == {"writer": {"ann": pytest.approx(1.65)}}
    assert audit().findings == result.findings


def test_accept_is_one_change_set_marked_as_a_models_until_reviewed(letters, audit):
    audit()
    assert curate.accept(letters, 0.9).taken == 2
    assert (curate.log(letters)[0].source, letters.rows(["id"], "by=model")) == ("model", [("m1",), ("m3",)])
    assert [finding.id for finding in curate.list_findings(letters)] == ["m2"]
    curate.correct(letters, "m1", {"country": "DE"})
    assert letters.rows(["id"], "by=model") == [("m3",)]
    curate.undo(letters), curate.undo(letters)
    assert len(curate.list_findings(letters)) == 3


def test_accept_never_overrules_a_person(letters, audit):
    curate.correct(letters, "m1", {"country": "France"})
    audit()
    assert curate.accept(letters, 0.9).confirmed == 1
    assert letters.record("m1").fields["country"] == "FR"


def test_a_dismissed_finding_stays_so_until_its_item_changes(letters, audit):
    numbers = {finding.id: finding.number for finding in audit().findings}
    curate.dismiss(letters, [numbers["m1"]], who="first")
    curate.mend(letters, [numbers["m2"]])
    assert [finding.id for finding in audit().findings] == ["m3"]
    with pytest.raises(curate.Conflict, match="first has already dismissed"):
        curate.mend(letters, [numbers["m1"]])
    curate.correct(letters, "m1", {"country": "IT"})
    assert [finding.id for finding in audit().findings] == ["m3", "m1"]


def test_deciding_one_line_of_a_page_does_not_bring_back_another(store):
    lines = [curate.Region(f"l{n}", "line", ((0, 0), (9, 0), (9, 9)), "P\u0430ris") for n in range(3)]
    curate.import_records(store, [curate.Record("p", regions=lines)])
    first, second, third = run_checks(store, CHECKS, checks=["characters"]).findings
    curate.dismiss(store, [first.number]), curate.dismiss(store, [second.number]), curate.mend(store, [third.number])
    assert not run_checks(store, CHECKS, checks=["characters"]).findings


def test_a_kept_value_is_not_doubted_again_as_another_rows(letters, audit):
    curate.dismiss(letters, [audit(lambda _: [Finding("m1", "wrong", 0.9, "", "country", "FR")]).findings[-1].number])
    again = audit(lambda _: [Finding("m1", "wrong", 0.9, "", "country", "FR", related="m2")])
    assert "m1" not in [finding.id for finding in again.findings]


def test_top_lists_so_many_of_the_chosen_items_however_faint(store, monkeypatch):
    curate.import_records(store, [curate.Record(f"{n:03}", groups={"writer": str(n // 100)}) for n in range(300)])
    faint = [Finding(f"{n:03}", "wrong", 0.1 / (n + 1), "", "label", listed=False) for n in range(300)]
    monkeypatch.setitem(sys.modules, "opinion", SimpleNamespace(find=lambda _: faint))
    result = run_checks(store, [Check("opinion", "opinion")], where="writer=2", top=3)
    assert [finding.id for finding in result.findings] == ["200", "201", "202"]


def test_a_value_corrected_during_an_audit_gets_no_stale_finding(letters, audit):
    def slow(context):
        curate.correct(letters, "m1", {"country": "IT"})
        yield from opinion(context)

    assert "m1" not in [finding.id for finding in audit(slow).findings]


def test_a_check_that_crashed_never_looks_clean(letters, audit, cli, monkeypatch):
    audit()
    result = audit(lambda _: 1 / 0)
    assert [(outcome.check, "ZeroDivisionError" in outcome.detail) for outcome in result.failed] == [("opinion", True)]
    assert [finding.kind for finding in result.findings].count("wrong") == 2
    monkeypatch.setattr("curate.audit.missing.find", lambda _: 1 / 0)
    failed = cli("audit", "--check", "missing", status=1)
    assert "missing did not finish" in failed.stderr
    assert "No findings" not in failed.stdout


def test_findings_fail_the_command_only_when_asked(letters, cli, tmp_path):
    cli("audit", "--check", "missing", "--out", "findings.csv")
    with (tmp_path / "findings.csv").open(newline="", encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert list(row) == ["id", "region", "field", "kind", "given", "suggested", "score", "related", "reason"]
    cli("audit", "--check", "missing", "--fail-on", "missing", status=1)
    cli("audit", "--check", "missing", "--fail-on", "wrong")
    cli("audit", "--fail-on", "mising", status=2)
    cli("accept", "--min-score", "0.5", "--kind", "mising", status=2)
    cli("audit", "--check", "nothing", status=2)

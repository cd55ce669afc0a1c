import shutil

from curate import Store
from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.truth.importing import import_records
from harness.evaluation import evaluate, report
from harness.stages.protocols import Reading


def test_a_restored_backup_that_goes_another_way_within_the_second_is_scored_afresh(cli, monkeypatch):
    monkeypatch.setattr("curate.store.changes.now", lambda: "2030-01-01T00:00:00+00:00")
    regions = [Region("l1", "line", box_polygon(0, 0, 90, 20), "Anna Berg")]
    with Store("curate.db", create=True) as store:
        import_records(store, [Record("p1", regions=regions)])
        evaluate(store, "run", predictions={"p1": Reading("Anna Borg")})
    cli("backup", "before.db")
    rates = []
    for text in ("Anna Borg", "Anna Burg"):
        shutil.copy("before.db", "curate.db")
        cli("set", "p1#l1", f"text={text}")
        with Store("curate.db") as store:
            rates.append(report(store, "run").wer)
    assert rates == [0, 0.5]

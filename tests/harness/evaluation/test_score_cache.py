import shutil

from curate import Store
from curate.core.geometry import box_polygon
from curate.core.records import Record, Region
from curate.truth.importing import import_records
from harness.evaluation import compare, evaluate, report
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


def test_after_corrections_only_those_pages_are_read_and_the_scores_are_as_with_no_cache(cli, monkeypatch, tmp_path):
    def boxes(kind, *texts):
        return [Region(f"r{n}", kind, box_polygon(99 * n, 0, 99 * n + 90, 20), text) for n, text in enumerate(texts)]

    pages = {"a": boxes("word", "Anna", "Berg"), "b": boxes("word", "Lima", "Peru"), "c": boxes("line", "Oslo")}
    read, records = [], Store.records

    def counting(store, **options):
        read.extend(options["ids"])
        return records(store, **options)

    with Store("curate.db", create=True) as store:
        import_records(store, [Record(item, regions=regions) for item, regions in pages.items()])
        evaluate(store, "run", predictions={item: Reading(regions=boxes("word", "Anna", "Peru")) for item in pages})
        monkeypatch.setattr(Store, "records", counting)
        for change, pages_read in (
            (("set", "a#r1", "text=Peru"), "a"),
            (("set", "c#r0", "text=Anna"), "c"),
            (("undo",), "c"),
        ):
            cli(*change)
            read.clear()
            checks = compare(store, "run", "run").checks
            assert read[0] == pages_read
            assert "b" not in read
            with monkeypatch.context() as patch:
                patch.setenv("CURATE_CACHE", str(tmp_path / f"empty{store.version()}"))
                assert compare(store, "run", "run").checks == checks

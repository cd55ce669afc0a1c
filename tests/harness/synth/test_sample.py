import shutil

from curate.core.files import shipped
from curate.formats.table import read_table
from curate.store import Store
from curate.store.upkeep import check, schema_of

SAMPLE = shipped("sample_db")


def table(name):
    rows = read_table(SAMPLE / name)
    return [dict(zip(rows.header, cells, strict=True)) for _, cells in rows]


def test_the_sample_is_small_and_shows_every_fault():
    assert sum(path.stat().st_size for path in SAMPLE.rglob("*") if path.is_file()) < 5_000_000
    key = table("key.csv")
    assert len({row["writer"] for row in key}) >= 36
    assert {row["fault"] for row in key} >= {"wrong", "missing"}
    assert {row["place"] for row in key} >= {"earlier line", "shared line", "absent"}
    assert any(row["mark"] for row in key) and any(row["duplicate_of"] for row in key)


def test_the_store_holds_the_truth_file_with_its_images_and_regions(tmp_path):
    truth = {row["id"]: row for row in table("truth.csv")}
    with Store(shutil.copyfile(SAMPLE / "sample.db", tmp_path / "sample.db")) as store:
        records = list(store.records())
        assert len(records) == len(truth) == 300
        for record in records:
            assert record.typed_country == truth[record.id]["country"]
            assert store.picture(record.image).data == (SAMPLE / record.file).read_bytes()
            assert {region.kind for region in record.regions} == {"line", "word"}


def test_the_store_is_sound_and_has_a_fresh_one_s_schema(store, tmp_path):
    with Store(shutil.copyfile(SAMPLE / "sample.db", tmp_path / "sample.db")) as sample:
        assert schema_of(sample) == schema_of(store)
        assert check(sample).faults == []

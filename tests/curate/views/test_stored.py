import json

import numpy as np
import pytest
from PIL import Image

from curate import CheckFailed, Record, Region, augment, correct, import_records, make_split, repair_split
from curate.core.geometry import box_polygon
from curate.imaging.decode import encode
from curate.splits import adopt_split, select
from curate.store import schema
from curate.views import samples, views_of


def picture(seed):
    pixels = np.full((40, 60), 255, np.uint8)
    pixels[10:30, 10:50] = np.random.default_rng(seed).integers(0, 2, (5, 10)).repeat(4, 0).repeat(4, 1) * 255
    return encode(pixels)


@pytest.fixture
def four(store):
    records = [
        Record(f"m{n}", groups={"writer": str(n)}, fields={"label": "old"}, picture=picture(n)) for n in range(4)
    ]
    records[0].regions = [Region("l", "line", box_polygon(10, 10, 50, 30), "Oslo")]
    import_records(store, records)
    return store


def parents(store, **options):
    return [record.parent for record, _ in views_of(store, select(store, **options))]


def test_a_view_has_no_truth_or_part_of_its_own(four):
    assert not {"label", "country", "text", "part", "writer"} & set(schema.views.c.keys())
    adopt_split(four, "s", {"m0": "train", "m1": "train", "m2": "val", "m3": "test"})
    assert augment(four, "s", 5).views == 10
    correct(four, "m0", {"label": "new"})
    views = list(views_of(four, select(four)))
    assert [(record.parent, record.fields["label"]) for record, _ in views] == [("m0", "new")] * 5 + [("m1", "old")] * 5
    assert all(view.gray().shape[::-1] == record.size for record, view in views)
    assert len({record.regions[0].polygon for record, _ in views[:5]}) > 1
    assert [record.id for record, _ in samples(four, select(four, part="test"))] == ["m3"]


def test_in_folds_a_view_is_used_only_where_its_original_trains(four):
    make_split(four, "s", folds=2)
    assert augment(four, "s", 1).views == 4
    for fold in (1, 2):
        assert parents(four, fold=fold) == select(four, fold=fold).ids
        assert parents(four, fold=fold, part="val") == []


def test_imported_views_obey_the_same_rules(four):
    adopt_split(four, "s", {"m0": "train", "m1": "train", "m2": "test", "m3": "test"})
    import_records(four, [Record(f"v{n}", parent=f"m{n}", picture=picture(10 + n)) for n in (0, 2)])
    ((record, _),) = views_of(four, select(four))
    assert (record.parent, record.fields["text"], record.regions) == ("m0", "Oslo", None)
    assert parents(four, part="test") == []

    import_records(four, [Record("sneaked", parent="m1", picture=picture(3))])
    with pytest.raises(CheckFailed, match="duplicate m1, m3"):
        select(four)
    assert repair_split(four, "s").moved == {"test → train": 1}


def test_the_command_previews_then_replaces(four, cli, tmp_path):
    make_split(four, "s", parts={"train": 3, "test": 1})
    cli("augment", "s", "--preview")
    assert Image.open(tmp_path / "views.png").width > 5 * 60
    assert parents(four) == []
    cli("augment", "s", "--views", 3)
    assert json.loads(cli("augment", "s", "--views", 2, "--json").stdout)["replaced"] == 9
    for bad in (["--views", -1], ["--only", "mirror"], ["--preview", "sheet.csv"]):
        cli("augment", "s", *bad, status=2)
    assert len(parents(four)) == 6

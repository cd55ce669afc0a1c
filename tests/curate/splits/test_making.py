import csv
import json
from collections import Counter

import pytest

from curate import CheckFailed, CurateError, Store, correct, exclude
from curate.splits import (
    already_seen,
    audit_folds,
    delete_split,
    describe_split,
    extend_split,
    footprint,
    make_split,
    nearest_split,
    parts_of,
    repair_split,
    require_unseen,
    select,
    units,
)
from curate.splits.naming import parse_parts


def writer_in(store, part, split="main"):
    return select(store, split, part).ids[0].split("-")[0]


def test_parts_are_disjoint_exact_and_hold_every_item(store, add):
    add(store, [(f"m{n}", {"label": "x"}) for n in range(20)])
    make_split(store, "main", by="item", parts={"train": 60, "val": 20, "test": 20})
    ids = [select(store, part=part).ids for part in ("train", "val", "test")]
    assert list(map(len, ids)) == [12, 4, 4]
    assert len(set().union(*ids)) == 20


def test_a_unit_is_everything_joined_by_a_group_a_picture_or_a_file(store, add):
    add(
        store,
        [
            ("a", {"writer": 1, "picture": "p"}),
            ("b", {"writer": 2, "picture": "p"}),
            ("c", {"writer": 2, "document": "d"}),
            ("d", {"writer": 3, "document": "d"}),
            ("e", {"writer": 4, "source": "s"}),
            ("f", {"writer": 5, "source": "s"}),
        ],
    )
    assert units(store).unit.tolist() == [0, 0, 0, 0, 1, 2]
    assert units(store, ["Source", "writer"]).unit.tolist() == [0, 0, 0, 0, 1, 1]
    assert units(store, "item").unit.tolist() == [0, 0, 1, 1, 2, 3]


def test_row_order_does_not_matter_and_the_seed_does(tmp_path, add):
    rows = [(f"m{n}", {"writer": n % 17, "country": ["FR", "JP", "NA"][n % 3]}) for n in range(100)]
    made = []
    for number, (order, seed) in enumerate([(rows, 1), (rows[::-1], 1), (rows, 2)]):
        with Store(tmp_path / f"{number}.db", create=True) as store:
            add(store, order)
            make_split(store, "main", seed=seed)
            made.append(parts_of(store, "main"))
    assert made[0] == made[1] != made[2]


def test_an_item_with_no_writer_follows_its_duplicate_or_is_left_out(hands, add):
    add(hands, [("copy", {"picture": "w3-1"}), ("stray", {"picture": "stray"})])
    assert make_split(hands, "main").ungrouped == 1
    parts = parts_of(hands, "main")
    assert parts["copy"] == parts["w3-1"]
    assert "stray" not in parts
    summary = make_split(hands, "all", ungrouped="train")
    assert parts_of(hands, "all")["stray"] == "train"
    assert "items with no writer, which could leak (1 placed)" in summary.unguarded


def test_training_holds_every_character(store, add):
    add(store, [(f"m{n}", {"writer": n, "text": "abc" + "ßøñ"[n : n + 1]}) for n in range(6)])
    for seed in range(5):
        summary = make_split(store, f"s{seed}", parts={"train": 1, "test": 1}, seed=seed)
        assert select(store, f"s{seed}").ids == ["m0", "m1", "m2"]
        assert summary.untrained_characters == []


@pytest.mark.parametrize(
    ("writers", "message"),
    [
        ([None] * 9, "None of the 9 items has a writer.*by='item'"),
        ([1, 1, 2], "3 items make only 2 units.*3 parts"),
        ([1] * 18 + [2, 3], r"writer 1\) holds 18 of the 20 items \(90%\).*70%"),
    ],
)
def test_what_cannot_be_split_is_refused_with_the_numbers(store, add, writers, message):
    add(store, [(f"m{n}", {"writer": writer, "label": "x"}) for n, writer in enumerate(writers)])
    with pytest.raises(CurateError, match=message):
        make_split(store, "main")


def test_extending_places_new_items_and_moves_none(hands, add):
    make_split(hands, "main")
    before = parts_of(hands, "main")
    add(hands, [("late", {"writer": "w2"}), *((f"n{n}", {"writer": f"n{n}"}) for n in range(59))])
    assert select(hands).unplaced == 60
    assert sum(extend_split(hands, "main").moved.values()) == 60
    after = parts_of(hands, "main")
    assert after.items() >= before.items()
    assert after["late"] == after["w2-0"]
    assert Counter(after.values()) == {"train": 70, "val": 15, "test": 15}


def test_a_merge_stops_every_use_until_the_unit_has_gone_to_training(hands):
    make_split(hands, "main", parts={"train": 6, "val": 2, "test": 2})
    before, ours, theirs = parts_of(hands, "main"), writer_in(hands, "train"), writer_in(hands, "test")
    correct(hands, f"{theirs}-0", {"writer": ours})
    for use in (lambda: select(hands), lambda: select(hands, part="val"), lambda: extend_split(hands, "main")):
        with pytest.raises(CheckFailed, match=f"writer {ours} is in train"):
            use()
    assert repair_split(hands, "main").moved == {"test → train": 1}
    assert parts_of(hands, "main") == before | {f"{theirs}-0": "train"}


def test_an_item_with_no_part_can_join_two_sides(hands, add):
    make_split(hands, "main")
    add(hands, [("bridge", {"writer": writer_in(hands, "train"), "picture": f"{writer_in(hands, 'test')}-0"})])
    assert [leak.kind for leak in describe_split(hands, "main").leaks] == ["chain"]


def test_a_unit_that_joins_two_folds_then_trains_in_all(hands, add):
    make_split(hands, "main", folds=3)
    first, second = (select(hands, part="val", fold=fold).ids[0] for fold in (1, 2))
    add(hands, [("view", {"parent": first, "picture": second})])
    repair_split(hands, "main")
    for fold in (1, 2, 3):
        assert {first, second} <= set(select(hands, fold=fold).ids) - set(select(hands, part="val", fold=fold).ids)


def test_a_model_never_judges_a_unit_that_it_was_trained_on(hands, add, trained):
    make_split(hands, "main")
    training, held_out = select(hands), select(hands, part="val").ids
    trained(hands, "m", training)
    saved = json.loads(json.dumps(footprint(hands, training)))
    require_unseen(hands, "m", held_out)
    own = training.ids[0]
    add(hands, [("same-hand", {"writer": own.split("-")[0]}), ("copy", {"writer": "new", "picture": own})])
    add(hands, [("by-the-copier", {"writer": "new"})])
    for model in ("m", saved):
        seen = already_seen(hands, model, [own, "same-hand", "copy", "by-the-copier", *held_out])
        assert list(seen) == [own, "same-hand", "copy", "by-the-copier"]
    with pytest.raises(CheckFailed, match="its picture"):
        require_unseen(hands, "m", ["copy"])


def test_what_a_model_saw_is_remembered_after_the_items_are_set_aside(hands, trained):
    make_split(hands, "main", parts={"train": 6, "test": 4})
    trained(hands, "m", select(hands))
    ours, theirs = writer_in(hands, "train"), writer_in(hands, "test")
    exclude(hands, [f"{ours}-{n}" for n in range(4)], "torn")
    correct(hands, f"{theirs}-0", {"writer": ours})
    assert describe_split(hands, "main").exposed == 1
    assert repair_split(hands, "main").moved == {"test → train": 1}
    with pytest.raises(CurateError, match="models m"):
        delete_split(hands, "main")


def test_audit_folds_keep_writers_together_or_say_that_they_cannot(hands, add):
    add(hands, [("copy", {"picture": "w1-1"}), ("stray", {"label": "0"})])
    folds = audit_folds(hands, 5)
    assert (len(folds.fold), folds.note) == (42, "")
    assert len({(item[:2], fold) for item, fold in folds.fold.items() if item[0] == "w"}) == 10
    fallback = audit_folds(hands, 12)
    assert "too few for 12 folds" in fallback.note
    assert fallback.fold["copy"] == fallback.fold["w1-1"]


def test_which_split_is_used(hands):
    assert len(select(hands).ids) == 40
    make_split(hands, "one")
    assert select(hands).split == "one"
    make_split(hands, "two", folds=2)
    with pytest.raises(CurateError, match="one, two"):
        select(hands)
    with pytest.raises(CurateError, match="from 1 to 2"):
        select(hands, "two")
    with pytest.raises(CurateError, match="not 'vla'"):
        select(hands, "two", "vla", 1)


@pytest.mark.parametrize("typed", ["train=70,val=15,test=15", "70/15/15", "train: 70%; val: 15%; test: 15%"])
def test_parts_as_people_type_them(typed):
    assert parse_parts(typed) == {"train": 70, "val": 15, "test": 15}


@pytest.mark.parametrize(
    "options",
    [
        ["--parts", "train=70,val"],
        ["--parts", "train=nan,val=1"],
        ["--parts", "train=-1,val=1"],
        ["--parts", "val=1,dev=1"],
        ["--parts", "train=100"],
        ["--folds", 1],
        ["--folds", 2, "--parts", "80/20"],
        ["--by", "colour"],
        ["--by", "item", "--by", "writer"],
        ["--stratify", "country"],
    ],
)
def test_bad_options_make_nothing(hands, cli, options):
    cli("split", "make", "main", *options, status=2)
    assert json.loads(cli("split", "list", "--json").stdout) == {"splits": []}


def test_the_commands(hands, add, cli, tmp_path):
    add(hands, [("stray", {"label": "rare"}), ("odd", {"writer": "w0", "label": "rare"})])
    assert "Not guarded against" in cli("split", "make", "main").stdout
    cli("split", "make", "main", status=2)
    assert "too rare to be in every part (1): rare" in cli("split", "show", "main", "--out", "parts.csv").stdout
    with (tmp_path / "parts.csv").open(encoding="utf-8-sig") as file:
        assert {row["id"]: row["part"] for row in csv.DictReader(file)} == parts_of(hands, "main") | {"stray": ""}
    cli("split", "check", "main")
    assert "no new item" in cli("split", "extend", "main").stdout
    assert "Nothing moved" in cli("split", "repair", "main").stdout
    assert "main" in cli("split", "list").stdout
    cli("split", "delete", "main")
    cli("split", "show", "main", status=2)


def test_exported_crops_share_their_pages_unit(store, add):
    add(store, [("page", {}), ("other", {}), ("line1", {"document": "page"}), ("line2", {"document": "page"})])
    assert units(store).of(["line1", "line2", "page", "other"]).tolist() == [0, 0, 0, 1]
    add(store, [("elsewhere", {"document": "gone"})])
    assert list(already_seen(store, {"id": ["gone"]}, ["line1", "elsewhere"])) == ["elsewhere"]


def test_items_and_documents_that_are_both_numbered_are_not_confused(store, add):
    add(store, [(str(n), {"document": (n - 1) // 5 + 1}) for n in range(1, 51)])
    assert len(set(units(store).unit)) == 10
    assert list(already_seen(store, {"document": ["2"]}, ["2", "6"])) == ["6"]


@pytest.mark.parametrize("folds", [None, 3])
def test_items_sent_into_training_never_reach_a_held_out_part(hands, add, cli, folds):
    make_split(hands, "main", folds=folds)
    before = parts_of(hands, "main")
    held = next(item for item, part in before.items() if part != "train").split("-")[0]
    add(hands, [("known", {"writer": held}), *((f"new{n}", {"writer": f"n{n}"}) for n in range(12))])
    assert "no part 'tarin'" in cli("split", "extend", "main", "--into", "tarin", status=2).output
    assert "Set aside: 1 item" in cli("split", "extend", "main", "--into", "Training").output
    assert parts_of(hands, "main") == before | {f"new{n}": "train" for n in range(12)}
    assert extend_split(hands, "main").moved == {}
    assert hands.rows(["id"], "part=") == [("known",)]
    summary = describe_split(hands, "main")
    assert (summary.set_aside, summary.unplaced, summary.leaks) == (1, 0, [])


def test_what_was_set_aside_stays_out_of_the_nearest_split(hands, add):
    make_split(hands, "main", parts={"train": 70, "val": 30})
    add(hands, [(f"hard{writer}", {"writer": f"w{writer}", "label": 0}) for writer in range(10)])
    aside = extend_split(hands, "main", into="train").summary.set_aside
    update = nearest_split(hands, "main", "copy")
    assert aside > 0 and (update.moved, update.summary.set_aside) == ({}, aside)
    assert extend_split(hands, "copy").moved == {}

import pytest

from curate import CheckFailed, rename, undo
from curate.splits import adopt_split, already_seen, extend_split, make_split, parts_of, select, units
from curate.splits.spellings import plain


@pytest.mark.parametrize(
    "names",
    [
        ("Anna", "anna", "ANNA"),
        ("7", "007", "7.0", "7,0", "７"),
        ("v 8", "v08", "V-8", "v_008"),
        ("José B.", "Jose  B", "jose\u00a0b"),
        ("0", "00", "0.0"),
    ],
)
def test_spellings_of_one_writer_are_one_unit(hands, add, names):
    add(hands, [(f"m{n}", {"writer": name}) for n, name in enumerate(names)])
    summary = make_split(hands, "main")
    assert len(set(units(hands).of(f"m{n}" for n in range(len(names))))) == 1
    assert summary.spellings == [sorted(names)]
    assert sum(part.groups["writer"] for part in summary.parts) == 11


@pytest.mark.parametrize("names", [("1-12", "11-2"), ("1.1", "1.10"), ("10", "100"), ("कमल", "कोमल"), ("山田", "山本")])
def test_other_names_stay_apart(names):
    assert len(set(map(plain, names)) - {None}) == 2


def test_a_placeholder_is_no_writer(hands, add):
    add(hands, [(f"m{n}", {"writer": name}) for n, name in enumerate(["Unknown", "N/A", "?", "-", "NULL", "-1"])])
    assert make_split(hands, "main").ungrouped == 6


def test_sources_are_used_if_every_writer_is_a_placeholder(store, add):
    add(store, [(f"m{n}", {"writer": "unknown", "source": n}) for n in range(9)])
    assert make_split(store, "main").by == ("source",)


def test_a_model_knows_its_writers_in_another_spelling(hands):
    assert list(already_seen(hands, {"writer": ["W-03", "?"]}, ["w3-0", "w4-0"])) == ["w3-0"]


def test_a_former_name_follows_the_rename_until_that_is_undone(hands, add):
    make_split(hands, "main")
    rename(hands, "writer", ["w1"], "Anna")
    merge = rename(hands, "writer", ["Anna"], "Baker")
    add(hands, [("late", {"writer": "w1"}), ("other", {"writer": "Baker"})])
    assert len(set(units(hands).of(["w1-0", "late", "other"]))) == 1
    undo(hands, merge.change)
    assert len(set(units(hands).of(["w1-0", "late"]))) == 1
    assert len(set(units(hands).of(["w1-0", "other"]))) == 2
    extend_split(hands, "main")
    assert parts_of(hands, "main")["late"] == parts_of(hands, "main")["w1-0"]


def test_a_new_spelling_of_a_former_name_follows_it_but_one_that_was_parted_from_it_does_not(hands, add):
    add(hands, [("parted", {"writer": "W02"})])
    rename(hands, "writer", ["w1"], "Anna")
    rename(hands, "writer", ["w2"], "Bob")
    add(hands, [("late", {"writer": "W-01"})])
    assert len(set(units(hands).of(["w1-0", "late"]))) == 1
    assert len(set(units(hands).of(["w2-0", "parted"]))) == 2


def test_writers_that_swap_names_stay_two(hands):
    for old, new in (("w1", "spare"), ("w2", "w1"), ("spare", "w2")):
        rename(hands, "writer", [old], new)
    assert len(set(units(hands).unit)) == 10


def test_a_default_split_by_source_guards_writers_that_are_recorded_later(store, add):
    add(store, [(f"m{n}", {"source": n}) for n in range(10)])
    make_split(store, "default")
    make_split(store, "chosen", by="source")
    add(store, [(f"m{n}", {"writer": "Anna"}) for n in range(10)])
    assert len(select(store, "chosen").ids) == 7
    with pytest.raises(CheckFailed, match="writer Anna"):
        select(store, "default")


def test_a_given_name_that_looks_like_a_placeholder_is_a_writer(hands, add):
    names = ["Nan", "Na", "Nil", "NaN", "nan", "NA", "N.A.", "nil", "None"]
    add(hands, [(name, {"writer": name}) for name in names])
    make_split(hands, "main")
    assert [name for name in names if parts_of(hands, "main").get(name)] == ["Nan", "Na", "Nil"]


def test_naming_the_unknown_writer_of_one_batch_says_nothing_of_the_next(hands, add):
    add(hands, [("early", {"writer": "unknown"})])
    rename(hands, "writer", ["unknown"], "Anna")
    add(hands, [("late", {"writer": "unknown"})])
    assert make_split(hands, "main").ungrouped == 1


def by_unit(store, add, cells, kind="writer"):
    add(store, [(f"m{n}", {kind: cell}) for n, cell in enumerate(cells)])
    found = units(store, kind).of(f"m{n}" for n in range(len(cells))).tolist()
    return sorted({tuple(n for n, own in enumerate(found) if own == unit) for unit in found})


@pytest.mark.parametrize(
    "both",
    ["Anna; Bob", "bob,anna", "Anna / Bob", "Anna & Bob", "Anna and Bob", "Anna+Bob", "Anna|Bob", "['Anna', 'Bob']"],
)
def test_several_writers_in_one_cell_belong_with_each(store, add, both):
    assert by_unit(store, add, ["Anna", "Bob", both, "Cleo"]) == [(0, 1, 2), (3,)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Anna; Bob", "Cleo; Bob", "Dan; unknown", "Eve; unknown", "dan"], [(0, 1), (2, 4), (3,)]),
        (["Anna, Bob", "Bob, Cleo", "3, 7", "7, 12", "5,0", "0"], [(0, 1), (2, 3), (4,), (5,)]),
        (["Meier, Anna", "Huber, Anna", "Huber, Bob", "Meier, Anna; Roth, Eva"], [(0, 3), (1,), (2,)]),
        (["Meier, Anna", "Anna Meier", "Anna Huber", "Huber, Bob"], [(0, 1), (2,), (3,)]),
        (["site1/w1", "site1/w2", "N/A", "A"], [(0,), (1,), (2,), (3,)]),
    ],
)
def test_a_comma_or_slash_parts_names_only_in_a_list(store, add, cells, expected):
    assert by_unit(store, add, cells) == expected


def test_sources_are_listed_with_semicolons_alone(store, add):
    cells = ["Smith & Sons", "Miller & Sons", "Box 1; Miller & Sons"]
    assert by_unit(store, add, cells, "source") == [(0,), (1, 2)]


def test_a_writer_within_a_cell_is_named_as_a_leak_and_known_to_a_model(hands, add):
    add(hands, [("joint", {"writer": "w1; Zoe"})])
    summary = adopt_split(hands, "theirs", {"w1-0": "train", "joint": "test"})
    assert [(leak.kind, leak.name) for leak in summary.leaks] == [("writer", "w1")]
    assert [part.groups["writer"] for part in summary.parts] == [1, 2]
    assert list(already_seen(hands, {"writer": ["Yves, w2"]}, ["w2-0", "w3-0"])) == ["w2-0"]
    assert list(already_seen(hands, {"writer": ["zoe"]}, ["w1-0", "w3-0"])) == ["w1-0"]

"""An item of several writers counts under each of them."""

import pytest

import harness
from curate.core.records import Record
from curate.truth.importing import import_records

WRITERS = ["Anna", "Bob", "Anna; Bob", "Cleo and Bob", "Lee, Anna", "Annabel", None]


@pytest.fixture
def shared(store):
    groups = [{"writer": name, "source": "Smith & Sons"} if name else {} for name in WRITERS]
    import_records(store, [Record(f"p{n}", fields={"label": "a"}, groups=own) for n, own in enumerate(groups)], why="")
    return store


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("writer=Anna", "02"),
        ("writer=Anna,Cleo", "023"),
        ("writer!=Bob", "0456"),
        ("'writer=Anna; Bob'", "2"),
        ("'writer=Lee, Anna'", "4"),
        ("writer=", "6"),
        ("source=Smith", ""),
    ],
)
def test_filters(shared, where, expected):
    assert "".join(item[1] for (item,) in shared.rows(["id"], where)) == expected


def test_slices_and_the_worst_writers(shared, tmp_path):
    harness.evaluate(shared, "base", predictions={f"p{n}": harness.Reading(label="a") for n in range(7)})
    new = {f"p{n}": harness.Reading(label="b" if n == 2 else "a") for n in range(7)}
    worst = harness.evaluate(shared, "new", predictions=new).worst["writer"]
    assert [(share.name, share.count) for share in worst] == [("Anna", 2), ("Bob", 3)]
    harness.write_pack(shared, "new", tmp_path / "gate.json")
    for source, base in ((shared, "base"), (harness.Pack(tmp_path / "gate.json"), "new")):
        checks = harness.compare(source, base, "new", harness.Gate(slices=["writer"])).checks
        sizes = {check.slice.removeprefix("writer="): check.items for check in checks if check.slice}
        assert sizes == {"Anna": 2, "Bob": 3, "Cleo": 1, "Lee, Anna": 1, "Annabel": 1}

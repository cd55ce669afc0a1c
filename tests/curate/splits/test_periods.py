from datetime import date, timedelta

import pytest

from curate import CurateError, Record, correct, import_records
from curate.splits import describe_split, extend_split, make_split, parts_of, select


def day(number):
    return (date(2026, 1, 1) + timedelta(number)).strftime("%d/%m/%Y")


def add_dated(store, rows):
    """Each row is an id, a date and a writer."""
    import_records(store, [Record(item, groups={"writer": w} if w else {}, extra={"Date": d}) for item, d, w in rows])


def days_by_part(store):
    return [[int(item[1:]) for item in select(store, "main", part).ids] for part in ("train", "val", "test")]


def test_the_past_trains_and_the_future_tests(store, cli):
    add_dated(store, [*((f"m{n:03}", day(n), "") for n in range(100)), ("x", "n.d.", "")])
    output = cli("split", "make", "main", "--time", "date", "--parts", "test=15,train=70,val=15").output
    assert "train, 01/01/2026 to 11/03/2026" in output
    assert "1 item with no Date" in output
    assert days_by_part(store) == [list(range(70)), list(range(70, 85)), list(range(85, 100))]
    assert select(store).unplaced == describe_split(store, "main").unplaced == 0

    add_dated(store, [("old", "1999", ""), ("new", "Jan 2027", "")])
    assert extend_split(store, "main").moved == {"new → train": 1, "new → test": 1}
    assert parts_of(store, "main")["new"] == "test"
    correct(store, "m000", {"Date": "2030"})
    assert describe_split(store, "main").periods.misdated == 1


def test_periods_start_where_no_writer_is_cut(store):
    add_dated(store, [(f"m{n:03}", day(n), f"w{n // 4}") for n in range(100)])
    assert make_split(store, "main", time="date").set_aside == 0


def test_writers_who_span_the_periods_stay_on_one_side_and_lose_the_rest(store):
    add_dated(store, [(f"m{n:03}", day(n), f"w{n % 12}") for n in range(360)])
    summary = make_split(store, "main", time="date")
    train, val, test = days_by_part(store)
    assert max(train) < min(val) <= max(val) < min(test)
    assert summary.leaks == []
    assert summary.size_gap < 0.1
    assert summary.set_aside == 360 - len(train + val + test)
    assert extend_split(store, "main").moved == {}


def test_what_cannot_be_split_by_time_is_refused(store):
    add_dated(store, [(f"m{n}", "2026", "") for n in range(5)])
    for options, message in [({}, "only 1 different"), ({"folds": 2}, "not folds"), ({"time": "day"}, "no field")]:
        with pytest.raises(CurateError, match=message):
            make_split(store, "main", **{"time": "date"} | options)
    add_dated(store, [("bad", "spring", "")])
    with pytest.raises(CurateError, match="Date of bad, 'spring', is not a date"):
        make_split(store, "main", time="date")


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("date>=2026-12-01", "bcd"),
        ("date>2026-12-01", "cd"),
        ("date<=2026-12", "abc"),
        ("date<1/12/2026", "a"),
        ("date>=2026 date<2027", "abc"),
        ("date!<2027", "de"),
        ("writer>9", "cde"),
    ],
)
def test_range_filters(store, where, ids):
    dates = ["30/11/2026", "1 Dec 2026 14:00", "2026-12-31", "2027", "unknown"]
    add_dated(store, zip("abcde", dates, map(str, range(8, 13)), strict=True))
    assert "".join(item for (item,) in store.rows(["id"], where)) == ids


def test_a_range_needs_dates_or_numbers(store, cli):
    add_dated(store, [("a", "2026-12-01", "Ann")])
    assert "takes a date" in cli("ls", "date>=2026-13-01", status=2).output
    assert "No writer is a date" in cli("ls", "writer>2026", status=2).output
    assert "a" in cli("ls", "date>=1 Dec 2026", "--columns", "id").stdout.split()

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate import CurateError
from curate.core.dates import Timeline


def start(value, *others):
    period = Timeline("date", [value, *others]).periods.get(value)
    return period and period.start


def seconds(*parts):
    return (datetime(*parts) - datetime.min).total_seconds()


@pytest.mark.parametrize(
    "value",
    [
        "2026-12-01",
        "2026/12/1",
        "20261201",
        "1.12.2026",
        "01.12.26",
        "1 Dec 2026",
        "1-DEC-26",
        "December 1st, 2026",
        "Tue, 01 Dec 2026",
        "Dec 1 26",
        "le 1er décembre 2026",
        "1. Dezember 2026",
        "1 de diciembre de 2026",
        "2026年12月1日",
        "2026-12",
        "12/2026",
        "Dec. 2026",
        " 2026-12-01 ",
        "2026-12-01T00:00:00Z",
        "2026:12:01 00:00:00",
        "2026-12-01 12:00 AM",
        "2026-12-01T00:00:00.250+01:00",
    ],
)
def test_the_usual_spellings_name_one_day(value):
    assert start(value) == seconds(2026, 12, 1)


@pytest.mark.parametrize("value", ["soon", "2026-13-01", "31/02/2026", "1 Dec", "Dec 26", "jui 2026", "1914-1918", "٣"])
def test_what_is_no_date_is_not_guessed_at(value):
    assert start(value, "2026-01-01") is None


def test_the_other_values_say_whether_the_day_comes_first_and_in_which_century():
    assert start("01/12/26", "25/12/26") == start("12/01/26", "12/25/26") == seconds(2026, 12, 1)
    assert start("1.12.16", "1914") == seconds(1916, 12, 1)
    assert start("05/05/2026 1:30 pm") == seconds(2026, 5, 5, 13, 30)
    for others in ([], ["25/12/26", "12/25/26"]):
        with pytest.raises(CurateError, match="'01/12/26' could have the day or the month first"):
            start("01/12/26", *others)


def test_plain_numbers_are_ordered_as_numbers():
    assert [start(value, "9", "2026", "n/a") for value in ("9", "10", "2026", "1,5")] == [9, 10, 2026, 1.5]


@given(st.dates(datetime(1000, 1, 1).date()), st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%a %d %B %Y"]))
def test_a_date_reads_back(date, spelling):
    witness = datetime(2026, 12, 25).strftime(spelling)
    assert start(date.strftime(spelling), witness) == seconds(date.year, date.month, date.day)

import io
import sys

from curate.cli.bars import Bars
from curate.cli.output import print_table


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_bars_nest_and_are_cleared_when_a_command_stops(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with Bars() as bars:
        unfinished = bars("Reading {x}\x1b", 1200)
        unfinished.__enter__()
        with bars("Counting", None) as advance:
            advance(3)
    shown = screen.getvalue()
    assert "Reading {x}\\x1b" in shown and "0 of 1,200" in shown and "Counting" in shown
    assert shown.endswith(" \r")


def test_columns_line_up_with_wide_and_combining_characters(capsys):
    print_table(["text", "n"], [["日本", 1], ["e\u0301", 2]])
    assert capsys.readouterr().out.splitlines() == ["text  n", "日本  1", "e\u0301     2"]

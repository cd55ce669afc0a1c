"""Keeping a spreadsheet from running a CSV cell as a formula, reversibly."""

import re

# Apostrophes already in front count too, so that taking one off always gives the original back.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guarded(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell

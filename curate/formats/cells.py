"""Single cells of delimited text: their quotes, and keeping a spreadsheet from running them as formulas."""

import re

# Apostrophes already in front count too, so that taking one off always gives the original back.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
CSV_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def guarded(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def unquoted(cell: str) -> str:
    """Inner quotes may be doubled, as by a spreadsheet, or follow a backslash, as in ICDAR's files."""
    if len(cell) < 2 or not cell[0] == cell[-1] == '"':
        return cell
    if '\\"' not in cell[:-1] and (doubled := CSV_QUOTED.fullmatch(cell)) and '""' in doubled[1]:
        return doubled[1].replace('""', '"')
    return re.sub(r'\\([\\"])', r"\1", cell[1:-1])


def unwrapped(line: str) -> str:
    """A spreadsheet that held a whole line in one cell saves it in quotes."""
    whole = line[:1] == '"' and CSV_QUOTED.fullmatch(line.rstrip(",;\t "))
    return whole[1].replace('""', '"') if whole else line

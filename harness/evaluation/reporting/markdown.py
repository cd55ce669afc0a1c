"""Markdown for a pull request. Users' text goes in code spans, where it cannot link, mention or format."""

import re
from collections.abc import Iterable

from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.diagnosis.side_by_side import SideBySide
from harness.evaluation.gate.comparison import Comparison, Comparisons
from harness.evaluation.reporting import sections, several_runs
from harness.evaluation.reporting.sections import Section


def to_markdown(result: Scores | SideBySide | Comparison | Comparisons) -> str:
    if isinstance(result, Scores):
        return _document(f"Run {result.run.name}", sections.of_scores(result))
    if isinstance(result, SideBySide):
        return _document(f"Runs {', '.join(result.names)}", several_runs.of_side_by_side(result))
    if isinstance(result, Comparisons):
        return _document(several_runs.headline(result), several_runs.of_comparisons(result))
    return _document(sections.headline(result), sections.of_comparison(result))


def _document(title: str, parts: Iterable[Section]) -> str:
    blocks = [f"### {escaped(title)}"]
    for part in parts:
        if isinstance(part, str):
            blocks.append(escaped(part))
            continue
        rows = [list(map(escaped, part.header)), ["--:" if kind == "r" else ":--" for kind in part.layout]]
        for row in part.rows:
            rows.append(
                [code_span(cell) if kind == "u" else escaped(cell) for cell, kind in zip(row, part.layout, strict=True)]
            )
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    # A job's log shows the file too, where a control character would drive the terminal.
    return re.sub("[\x00-\t\x0b-\x1f\x7f-\x9f]", "\ufffd", "\n\n".join(blocks)) + "\n"


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", " ".join(text.split())).replace("@", "@\u200b")


def code_span(text: str) -> str:
    if not (text := " ".join(text.split())):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    # In a table a bar ends the cell even inside a span, and whether a backslash guards it depends on those before.
    text = re.sub(r"(\\*)\|", r"\1\1\\|", text)
    return f"{fence} {text} {fence}"

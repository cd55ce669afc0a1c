"""What `eval`, `report`, `compare` and `runs` share."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from curate.cli import options
from curate.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from curate.store import Store
    from harness.evaluation import Pack
    from harness.evaluation.diagnosis.scores import Scores
    from harness.evaluation.diagnosis.side_by_side import SideBySide
    from harness.evaluation.reporting.sections import Section

pack = click.option("--pack", type=options.PATH, help="Use this file from `curate pack` instead of a store.")
redact = click.option("--redact", is_flag=True, help="Keep images and texts out of the output.")
markdown = click.option("--markdown", type=options.OUTPUT, help="Also write Markdown, for a pull request.")
config = click.option("--config", type=options.PATH, help="A file with [tool.curate]. Default: pyproject.toml.")
slices = click.option(
    "--slice",
    "slices",
    multiple=True,
    metavar="WHAT",
    help="Also check each value of a group or class (writer, country), each kind of audit note (notes), or a filter.",
)


def open_source(pack: Path | None) -> Store | Pack:
    from curate.core.files import as_private_as
    from harness.evaluation import Pack

    if not pack:
        return options.open_store()
    click.get_current_context().with_resource(as_private_as(pack))
    return Pack(pack)


def pack_words(pack: Path | None) -> list[object]:
    return ["--pack", pack] if pack else []


def write_text(path: Path, text: str) -> None:
    from curate.core.files import written_aside

    with written_aside(path) as draft:
        draft.write_text(text, "utf-8", errors="replace", newline="\n")


def show_scores(scores: Scores | SideBySide, shown: Iterable[Section], as_json: bool, markdown: Path | None) -> None:
    """The JSON and the Markdown are always whole."""
    from harness.evaluation.reporting.markdown import to_markdown

    if markdown:
        write_text(markdown, to_markdown(scores))
    if as_json:
        print_json(scores.to_json())
    else:
        show(shown)


def show(sections: Iterable[Section]) -> None:
    """A blank line follows each table, and comes before one unless a sentence leads into it."""
    gap = False
    for section in sections:
        if gap:
            say()
        if gap := not isinstance(section, str):
            rows = [section.header, *section.rows]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            header, *body = (
                [
                    cell.rjust(width * (kind == "r"))
                    for cell, width, kind in zip(row, widths, section.layout, strict=True)
                ]
                for row in rows
            )
            print_table(header, body)
        else:
            say(section)

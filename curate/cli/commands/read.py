from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from curate.cli import options
from curate.cli.output import count, note, print_json, print_table, say, suggest
from curate.core.errors import BadRows, CurateError, Problem

if TYPE_CHECKING:
    from harness.stages.protocols import InputKind

COLUMNS = (
    "file", "text", "country", "label", "confidence", "rejected", "page", "kind", "sort", "problem", "reason",
    "trained_on",
)  # fmt: skip


@click.command(
    "read",
    epilog=options.example(
        "curate read scans --out readings.csv",
        "curate read --model first letter.png --draw drawings",
        "curate read --model first.safetensors --stage detector=tesseract scans --out readings.csv",
    ),
)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.PATH)
@click.option("--model", "name", help="A model in the store, a model file, `tesseract`, or MODULE:OBJECT.")
@options.kind(default="the model's kind, or a guess")
@click.option(
    "--stage",
    "stages",
    metavar="STAGE=NAME",
    multiple=True,
    help="Replace one stage: layout, detector, segmenter, recognizer or orderer. NAME is as for --model.",
)
@click.option(
    "--lexicon", type=options.PATH, help="Restrict each line's reading to the entries of this file, one per line."
)
@click.option("--draw", metavar="DIR", type=options.PATH, help="Save pictures of boxes, cuts, text and confidence.")
@click.option("--home", metavar="COUNTRY", help="For mail: where it was posted. Sorts domestic from foreign.")
@options.error_rate
@click.option(
    "--routing-only", is_flag=True, help="For mail: read only the lines that routing needs, which is quicker."
)
@options.out
@options.as_json
def command(
    paths: tuple[Path, ...],
    name: str | None,
    kind: InputKind | None,
    stages: tuple[str, ...],
    lexicon: Path | None,
    draw: Path | None,
    routing_only: bool,
    out: Path | None,
    as_json: bool,
    **mail: Any,
) -> None:
    """Read image files or folders with a model, and give one row for each image.

    With no model, the pretrained pipeline guesses what each image is, and no store is needed. An image that cannot
    be opened gets a row that says why, and the exit status is 2. If it is interrupted, the next run goes on
    from what was read.
    """
    from curate.formats.locate import is_image_name, unread_files
    from harness.models import find_model, read_files
    from harness.stages.lexicon import read_lexicon

    # `--out *.png`, with the table's name forgotten, must not cost the first scan.
    if out and is_image_name(out.name):
        raise CurateError(f"--out names the table to write, and {out} is an image's name. Try --out readings.csv.")
    model = find_model(
        name,
        options.open_store,
        kind=kind,
        stages=options.pairs(stages, "STAGE=NAME"),
        lexicon=read_lexicon(lexicon) if lexicon else (),
        mail={option: value for option, value in mail.items() if value is not None} | {"full_text": not routing_only},
    )
    problems: list[Problem] = []
    if unread := unread_files(paths):
        note(f"Files not read: {', '.join(unread)}.")

    def rows() -> Iterator[tuple[Any, ...]]:
        for result in read_files(model, paths, draw):
            read = result.reading
            if result.problem:
                problems.append(Problem(result.file, result.problem))
            found = read.text, read.country, read.label, read.confidence and round(read.confidence, 6), read.rejected
            taken_for = read.stages.get("kind", getattr(model, "kind", None))
            unsure = "the confidence is too low" if read.rejected and not result.problem else None
            routed = read.stages.get("mail", {})
            more = routed.get("sort"), result.problem, routed.get("rejection", unsure), read.stages.get("trained_on")
            yield result.file, *found, result.page, taken_for, *more

    table = list(rows()) if as_json or not out else rows()
    if out:
        from curate.formats.table import write_table

        written = write_table(out, COLUMNS, table)
        (note if as_json else say)(f"Read {count(written - len(problems), 'image')} into {out}.")
    if as_json:
        print_json({"readings": [dict(zip(COLUMNS, row, strict=True)) for row in table]})
    elif not out:
        shown = [place for place in range(len(COLUMNS) - 1) if any(row[place] for row in table)]
        shown.sort(key=lambda place: COLUMNS[place] == "text")
        print_table([COLUMNS[place] for place in shown], ([row[place] for place in shown] for row in table))
    if draw:
        note(f"The drawings are in {draw}.")
    if problems:
        raise BadRows(problems, f"{count(len(problems), 'image')} could not be read.")
    if out:
        suggest("eval", "RUN", "--predictions", out)

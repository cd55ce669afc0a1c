import os
import re
from pathlib import Path
from typing import Any

import click

from curate.cli import options
from curate.cli.output import note, print_json, say
from curate.cli.results import write_text

PROSE = ("description", "citation", "guidelines")


@click.command(
    "datasheet",
    epilog=options.example(
        "curate datasheet --title 'Wills of 1914' --license 'CC BY 4.0' --citation wills.bib --out README.md",
        "curate datasheet --since v1 --language fr --years 1898-1918 --out htr-united.yml",
    ),
)
@click.option("--out", type=options.OUTPUT, help="Write this file. A .yml or .yaml file is an HTR-United entry.")
@click.option("--format", type=click.Choice(["markdown", "htr-united"]), help="Default: by --out, else markdown.")
@click.option("--since", metavar="TAG", help="Count corrections since this tag or version. Default: since import.")
@click.option("--split", help="Describe only this split.")
@click.option("--title", default="", help="The data set's name.")
@click.option("--description", default="", help="What it is: a text, or a file that holds one.")
@click.option("--license", "--licence", "license", default="", help="Such as 'CC BY 4.0'.")
@click.option("--license-url", default="", help="The licence's URL. Not needed for Creative Commons.")
@click.option("--citation", default="", help="How to cite it: a text, or a file such as a BibTeX entry.")
@click.option("--url", default="", help="Where it is published.")
@click.option("--author", "authors", multiple=True, metavar="'SURNAME, NAME'", help="Repeat for each author.")
@click.option("--language", "languages", multiple=True, metavar="CODE", help="An ISO 639 code, such as fr or grc.")
@click.option("--years", default="", metavar="FIRST-LAST", help="When the sources were written.")
@click.option(
    "--writing", default="", help="only-manuscript, mainly-manuscript, evenly-mixed, mainly-typed or only-typed."
)
@click.option("--software", default="", help="What it was transcribed with, such as eScriptorium.")
@click.option("--guidelines", default="", help="The rules of transcription: a text, or a file that holds one.")
@click.option("--published-as", default="", help="alto, page, pairs or parquet. Default: as imported, else pairs.")
@options.as_json
def command(out: Path | None, format: str | None, as_json: bool, **stated: Any) -> None:
    """Describe the data set for a repository or a paper.

    Writes Markdown with a Hugging Face header, or an entry for the HTR-United catalogue. It holds counts, and none of
    the texts, ids, file names or writers' names.
    """
    from harness.datasheets import datasheet, htr_united

    sheet = datasheet(options.open_store(), **stated | {name: _text_or_file(stated[name]) for name in PROSE})
    catalogue = format == "htr-united" or (not format and out is not None and out.suffix.lower() in (".yml", ".yaml"))
    text = sheet.htr_united() if catalogue else sheet.markdown()
    if out:
        write_text(out, text)
        (note if as_json else say)(f"Wrote {out}.")
    if as_json:
        print_json(sheet)
    elif not out:
        say(text.removesuffix("\n"))
    unstated = (
        htr_united.lacking(sheet.publication) if catalogue else [n for n in ("license", "citation") if not stated[n]]
    )
    if unstated:
        needed = "HTR-United also requires" if catalogue else "Before you publish it, give"
        note(f"{needed} {', '.join('--' + name.replace('languages', 'language') for name in unstated)}.")
    if leaky := [split.name for split in sheet.splits if split.leaks]:
        note(f"The split {leaky[0]} leaks. `curate split check {leaky[0]}` says where.")


def _text_or_file(given: str) -> str:
    """One word with an extension, such as `paper.bib`, is a file's name even if the file is missing."""
    from curate.formats import inputs

    if not (os.path.isfile(given) or re.fullmatch(r"[^\s:]+\.(bib|cff|md|txt)", given)):  # noqa: PTH113
        return given
    with inputs.blaming(given):
        inputs.check_size(Path(given), 1_000_000)
        return inputs.read_text(Path(given))

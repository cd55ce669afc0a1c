from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import count as counted
from curate.cli.output import print_json, print_table, say, suggest


@click.command(
    "synth",
    epilog=options.example(
        "curate synth mail --count 500",
        "curate synth letters --count 200 --envelopes --countries FR,DE,JP",
        "curate synth cards --count 200 --whole",
        "curate synth digits --count 1000 --characters 0123456789",
    ),
)
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--count", type=click.IntRange(min=1), default=500, show_default=True, help="How many images.")
@click.option("--writers", type=click.IntRange(min=1), help="Default: one for every 40 images, and at least 20.")
@click.option("--countries", metavar="N|LIST", help="How many destinations (default: 119), or which: FR,DE,Japan.")
@click.option("--envelopes", is_flag=True, help="Whole envelopes, with a return address and a stamp, any way up.")
@click.option("--whole", is_flag=True, help="Postcards and envelopes in colour, with the clutter of real mail.")
@click.option("--form", "forms", multiple=True, metavar="FORM", help="Only whole pieces of this form, such as window.")
@click.option("--clean", is_flag=True, help="Plant no faults in truth.csv, and add no duplicates.")
@click.option("--characters", metavar="ALPHABET", help="Write single characters with labels, not addresses.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The random seed.")
@options.as_json
def command(
    folder: Path,
    count: int,
    writers: int | None,
    countries: str | None,
    envelopes: bool,
    whole: bool,
    forms: tuple[str, ...],
    clean: bool,
    characters: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Make synthetic handwritten address blocks or whole pieces of mail, with their truth.

    DIR gets the images, a truth.csv with faults planted in it, the answers in key.csv, and the lines, words and
    characters as PAGE XML in page/.
    """
    from harness.synth import make_characters, make_mail
    from harness.synth.folder import write_characters, write_mail

    if envelopes and (whole or forms):
        raise click.UsageError("Give either --envelopes or --whole. For envelopes in colour, give --form envelope.")
    if characters is None:
        chosen = 119 if countries is None else int(countries) if countries.isdecimal() else countries.split(",")
        pieces = make_mail(
            count,
            seed=seed,
            countries=chosen,
            writers=writers,
            envelopes=envelopes,
            whole=forms or whole,
            faults=not clean,
        )
        made = write_mail(folder, pieces, count)
    elif envelopes or whole or forms or countries:
        raise click.UsageError("--characters cannot be combined with --envelopes, --whole or --countries.")
    else:
        made = write_characters(folder, make_characters(count, characters, seed=seed, writers=writers), count)

    if as_json:
        print_json(made)
    else:
        classes = counted(made.classes, "label") if characters else counted(made.classes, "country", "countries")
        say(
            f"Wrote {counted(made.items, 'synthetic image')} to {folder}: {counted(made.writers, 'writer')}, {classes}."
        )
        if made.faults:
            print_table(["planted", "items"], made.faults.items())
    suggest("import", made.truth)

import shlex
from contextlib import chdir, suppress
from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import say
from curate.core.errors import CheckFailed

STEPS = (
    ("Import the truth file. The sample's store has it already, so nothing changes", "import truth.csv"),
    (
        "Find the wrong countries and the duplicates. With no --check, it also proofreads the texts",
        "audit --check countries --check spellings --check missing --check duplicates --out findings.csv",
    ),
    ("Accept the most confident suggestions. `curate review` is for deciding one by one", "accept --min-score 0.9"),
    (
        "Split, so that no writer or duplicate is in two parts. Small parts keep the demo quick",
        "split make main --parts train=30,val=25,test=45",
    ),
    ("Add augmented views of the training originals", "augment main --views 1"),
    ("Train the recognizer and the country model", "train mine --effort quick"),
    (
        "Score the pretrained reader, on writers that the model has not seen",
        "eval before --model pretrained --no-oracles",
    ),
    ("Score the trained model on the same items", "eval after --model mine"),
    ("Test for a regression, as you would in CI", "compare before after"),
    (
        "Route whole envelopes and postcards, whose stamps and senders name other countries",
        "read pieces --model mine --draw drawings",
    ),
    ("Write the report", "report after --out report.html"),
)


@click.command("demo", epilog=options.example("curate demo"))
@click.argument("folder", metavar="[DIR]", type=options.PATH, default="curate-demo")
@click.pass_context
def command(ctx: click.Context, folder: Path) -> None:
    """Try the whole workflow on a synthetic sample, in the folder DIR."""
    from curate.cli.sample import STORE, copy_sample, mark_untouched

    copy_sample(folder)
    say(f"Copied the sample to {folder}: synthetic address blocks, and a truth file with planted faults.")
    root = ctx.find_root()
    root.obj, root.meta["scripted"] = Path(STORE), True
    assert isinstance(root.command, click.Group)
    with chdir(folder):
        for number, (purpose, line) in enumerate(STEPS, 1):
            click.secho(f"\n[{number}/{len(STEPS)}] {purpose}", dim=True)
            click.secho(f"$ curate {line}", bold=True)
            name, step, arguments = root.command.resolve_command(root, shlex.split(line))
            assert step is not None
            # A failed gate is a result to show, and no reason to stop.
            verdicts = (CheckFailed, click.exceptions.Exit) if name == "compare" else ()
            with suppress(*verdicts), step.make_context(name, arguments, root) as context:
                step.invoke(context)
            mark_untouched(Path(STORE))
    say(f"\nDone. To look around: curate --db {shlex.quote(str(folder / STORE))} review\nThe report is at:")
    say(str(folder.absolute() / "report.html"))

from typing import Any

import click

from curate.cli import options
from curate.cli.output import count, note, print_json, report_change, say, suggest


@click.command("consensus", epilog=options.example("curate consensus", "curate consensus --where part=test --no-model"))
@options.where
@options.consult_model
@click.option(
    "--doubt",
    type=click.FloatRange(0, 1),
    default=0.05,
    show_default=True,
    help="Send a value to the queue if it is at least this likely to be wrong.",
)
@click.option("--dry-run", is_flag=True, help="Count what would change, and change nothing.")
@options.why
@options.as_json
def command(as_json: bool, **chosen: Any) -> None:
    """Set the truth from the annotators' answers, as one change set.

    Each annotator is weighted by their estimated error rate, and an out-of-fold model adds its reading. A value that
    a person set is never changed. Uncertain values go to the queue in `curate review`.
    """
    from harness.annotators.deciding import consensus

    result = consensus(options.open_store(), **chosen)
    for text in result.notes:
        note(text)
    if as_json:
        print_json(result)
        return
    if chosen["dry_run"]:
        say(f"Dry run: {count(result.written + result.restored, 'value')} would be set.")
    else:
        report_change(result.change, result.written + result.restored, "value", "set")
    say(f"Of {count(result.answered, 'value')} with answers, about {result.expected_wrong:,.0f} may still be wrong.")
    for number, words in (
        (result.by_model, "Taken from the model, against the answers (`by=model` lists them)"),
        (result.kept, "Left as a person set them"),
        (result.restored, "Restored, since their answers were undone"),
        (result.disputed, "Uncertain, and queued for review"),
    ):
        if number:
            say(f"{words}: {number:,}.")
    if result.disputed and not chosen["dry_run"]:
        suggest("review")

from pathlib import Path

import click

from curate.cli import options, results
from curate.cli.output import print_json, print_table, say, suggest
from curate.core.errors import CurateError


@click.command("runs", epilog=options.example("curate runs", "curate runs --delete first.1"))
@click.option("--scores/--no-scores", default=True, help="Score each run against the current truth.")
@click.option("--delete", metavar="RUN", help="Remove a run and its predictions.")
@results.pack
@options.as_json
def command(scores: bool, delete: str | None, pack: Path | None, as_json: bool) -> None:
    """List the runs, oldest first, with their main scores on the current truth."""
    from curate.core.progress import track
    from harness.evaluation import delete_run, list_runs
    from harness.evaluation.api import headlines
    from harness.evaluation.metrics.rates import METRICS, decimals, percent

    if delete:
        if pack:
            raise CurateError("A pack's runs are files in the folder beside it. Delete them there.")
        delete_run(options.open_store(), delete)
        return print_json({"deleted": delete}) if as_json else say(f"Deleted the run {delete}.")
    source = results.open_source(pack)
    runs = list_runs(source)
    rates = [headlines(source, run.name) if scores else {} for run in track(runs, "Scoring runs")]
    if as_json:
        return print_json({"runs": [vars(run) | own for run, own in zip(runs, rates, strict=True)]})
    if not runs:
        say("There are no runs yet.")
        return suggest("eval", "untrained", "--model", "pretrained")
    shown = [name for name in METRICS if any(name in own for own in rates)]
    places = decimals(rate for own in rates for rate in own.values())
    print_table(
        ["run", "made", "source", "part", "truth", *(name.rjust(5 + places) for name in shown)],
        [
            [
                run.name,
                run.at[:16].replace("T", " "),
                run.source,
                f"{run.split}:{run.part}" if run.split else "all",
                run.version,
                *(percent(own.get(name), places).rjust(max(len(name), 5 + places)) for name in shown),
            ]
            for run, own in zip(runs, rates, strict=True)
        ],
    )
    latest = [run.name for run in runs[-2:]]
    return suggest("compare" if len(latest) > 1 else "report", *latest, *results.pack_words(pack))

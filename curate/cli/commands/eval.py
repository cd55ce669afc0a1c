from pathlib import Path
from typing import Any

import click

from curate.cli import options, results
from curate.cli.output import suggest


@click.command(
    "eval",
    epilog=options.example(
        "curate eval first --model first",
        "curate eval untrained --model pretrained",
        "curate eval psm6 --predictions tesseract-output/",
        "curate eval new --pack gate.json --predictions readings.csv",
    ),
)
@click.argument("run")
@click.option("--model", help="A model in the store, a model file, `pretrained`, `tesseract`, or MODULE:OBJECT.")
@click.option("--predictions", type=options.PATH, help="Another engine's output, in any format that `import` reads.")
@click.option("--split", help="Default: the model's own, or the store's only one.")
@click.option("--part", help="Default: val.")
@click.option("--fold", type=int, metavar="K", help="For a split in folds. Default: the one that the model left out.")
@click.option("--final", is_flag=True, help="Allow the test part. Each use is counted.")
@click.option(
    "--oracles/--no-oracles",
    default=True,
    help="Measure each stage's cost by rerunning with the truth in its place. Needs boxes.",
)
@options.kind(default="the model's kind, or what the truth suggests")
@click.option("--stage", "stages", metavar="STAGE=NAME", multiple=True, help="Replace a stage, as for `read`.")
@options.error_rate
@options.format_read
@options.reading
@results.pack
@results.redact
@results.markdown
@options.as_json
def command(
    run: str, stages: tuple[str, ...], pack: Path | None, markdown: Path | None, as_json: bool, **choices: Any
) -> None:
    """Score a model or another engine's predictions, show which stage failed, and save the run.

    Predictions match items by id, else by image name, and need no images. An item with none counts as a failure.
    A model is never scored on a writer or picture that it was trained on.
    """
    from harness.evaluation import evaluate
    from harness.evaluation.reporting.sections import of_scores

    scores = evaluate(results.open_source(pack), run, stages=options.pairs(stages, "STAGE=NAME"), **choices)
    results.show_scores(scores, of_scores(scores, brief=True), as_json, markdown)
    if pack:
        suggest("compare", scores.run.details["baseline"], run, "--pack", pack)
    else:
        suggest("report", run, "--out", "report.html")

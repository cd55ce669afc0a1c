from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from curate.cli import options, results
from curate.cli.flags import as_flags
from curate.cli.output import note, print_json, say, suggest
from curate.core.errors import CurateError


@click.command(
    "compare",
    epilog=options.example(
        "curate compare first second",
        "curate compare base small large tuned",
        "curate compare base new --tolerance cer=0.2% --floor country_accuracy=97% --slice writer",
        "curate compare base new --pack gate.json --junit gate.xml --markdown gate.md",
    ),
)
@click.argument("base")
@click.argument("new", nargs=-1, required=True)
@click.option(
    "--tolerance", "tolerances", multiple=True, metavar="[METRIC=]RATE", help="Allow a metric to worsen by this much."
)
@click.option("--floor", "floors", multiple=True, metavar="METRIC=RATE", help="The worst value that is allowed.")
@results.slices
@click.option(
    "--metric", "metrics", multiple=True, help="Check this metric, such as exact. Default: the headline metrics."
)
@click.option(
    "--level", metavar="RATE", help="The significance level: the probability of a false alarm. Default: 0.05."
)
@click.option(
    "--fail-on-too-few/--pass-on-too-few",
    default=None,
    help="Exit 1, or 0, instead of 2 when there are too few writers.",
)
@options.where
@results.config
@results.pack
@results.redact
@click.option("--junit", type=options.OUTPUT, help="Also write JUnit XML.")
@results.markdown
@options.as_json
def command(
    base: str,
    new: tuple[str, ...],
    tolerances: tuple[str, ...],
    floors: tuple[str, ...],
    slices: tuple[str, ...],
    metrics: tuple[str, ...],
    level: float | None,
    fail_on_too_few: bool | None,
    where: str,
    config: Path | None,
    pack: Path | None,
    redact: bool,
    junit: Path | None,
    markdown: Path | None,
    as_json: bool,
) -> None:
    """Test whether the run NEW is significantly worse than BASE, and exit 1 if it is.

    The test is paired over writers, on the same items and the same truth. Exit 2 if NEW is worse, but there are too few
    writers to decide whether that is chance. Several NEW runs are each checked against BASE, with a correction for
    multiple comparisons. Options add to, or override, [tool.curate] in the nearest pyproject.toml.
    """
    from harness.evaluation import Gate, compare
    from harness.evaluation.reporting import sections, several_runs
    from harness.evaluation.reporting.junit import junit_error, to_junit
    from harness.evaluation.reporting.markdown import to_markdown

    try:
        gate = Gate.from_config(config)
        given: dict[str, Any] = options.pairs(
            (rate if "=" in rate else f"all={rate}" for rate in tolerances), "METRIC=RATE"
        )
        least: dict[str, Any] = options.pairs(floors, "METRIC=RATE")
        gate = replace(
            gate,
            level=gate.level if level is None else level,
            metrics=metrics or gate.metrics,
            tolerances={**gate.tolerances, **given},
            floors={**gate.floors, **least},
            slices=[*gate.slices, *slices],
            fail_on_too_few=gate.fail_on_too_few if fail_on_too_few is None else fail_on_too_few,
        )
        together = compare(results.open_source(pack), base, new, gate, where=where, redact=redact)
    except CurateError as error:
        if junit:
            results.write_text(junit, junit_error(base, " ".join(new), as_flags(str(error))))
        raise
    first = together.comparisons[0]
    if len(new) == 1:
        headline, shown = sections.headline(first), sections.of_comparison(first)
    else:
        headline, shown = several_runs.headline(together), several_runs.of_comparisons(together)
    result = first if len(new) == 1 else together
    if junit:
        results.write_text(junit, to_junit(result))
    if markdown:
        results.write_text(markdown, to_markdown(result))
    if as_json:
        print_json(result)
        if result.verdict == "too_few_units":
            note(headline)
    else:
        results.show(shown)
        say()
        say(headline)
    if result.failed:
        suggest("report", *[base] * (len(new) > 1), *new, "--out", "report.html", *results.pack_words(pack))
        click.get_current_context().exit(2 if result.verdict == "too_few_units" and not gate.fail_on_too_few else 1)
    if len(new) > 1:
        suggest("report", base, *new, "--out", "report.html", *results.pack_words(pack))
    elif not pack and result.verdict == "pass":
        suggest("pack", *new, "--out", "gate.json")

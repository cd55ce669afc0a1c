import click

from curate.cli import options
from curate.cli.output import count, report_change, say


@click.command("accept", epilog=options.example("curate accept --min-score 0.95", "curate ls by=model"))
@click.option(
    "--min-score", type=click.FloatRange(0, 1), required=True, help="Accept suggestions with at least this score."
)
@click.option("--kind", "kinds", multiple=True, help="Only findings of this kind.")
@options.where
@options.why
def command(min_score: float, kinds: tuple[str, ...], where: str, why: str) -> None:
    """Accept the last audit's suggestions in bulk. The history marks them as set by a model."""
    from curate.audit.decisions import accept
    from harness.checks import known_kinds

    result = accept(options.open_store(), min_score, kinds=known_kinds(kinds), where=where, why=why)
    report_change(result.change, result.taken, "suggestion", "taken")
    if result.confirmed:
        say(f"Left {count(result.confirmed, 'value')} that a person had set or confirmed.")

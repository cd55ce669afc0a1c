from __future__ import annotations

from typing import TYPE_CHECKING

import click

from curate.cli import options
from curate.cli.output import count, note, print_json, print_table, say, suggest

if TYPE_CHECKING:
    from harness.annotators.reporting import Agreement, Annotator

MOST_PAIRS = 30


@click.command("agreement", epilog=options.example("curate agreement", "curate agreement --since round-2 --json"))
@options.consult_model
@click.option("--since", default="0", metavar="VERSION", help="Count only the blind answers after this tag or version.")
@options.as_json
def command(model: bool, since: str, as_json: bool) -> None:
    """Estimate each annotator's error rate, and measure how well they agree.

    After a blind pass, it also estimates how much of the truth is still wrong.
    """
    from harness.annotators.reporting import agreement

    result = agreement(options.open_store(), model=model, since=since)
    for text in result.notes:
        note(text)
    if as_json:
        print_json(result)
        return
    _print_annotators(result)
    if result.pairs:
        say()
        pairs = sorted(result.pairs, key=lambda pair: -pair.shared)[:MOST_PAIRS]
        rows = [(f"{p.first}, {p.second}", p.field, p.shared, _percent(p.same), p.alpha) for p in pairs]
        print_table(["pair", "field", "shared", "same", "alpha"], rows)
        if len(result.pairs) > MOST_PAIRS:
            say(f"… and {len(result.pairs) - MOST_PAIRS:,} more; --json lists them.")
        alphas = (f"{value:.3f} on {name}" for name, value in result.alpha.items() if value is not None)
        say(f"Krippendorff's alpha, for everyone: {', '.join(alphas) or 'none, since only one value was given'}.")
    for check in result.blind:
        say()
        say(f"Blind pass{f' over {check.where}' if check.where else ''}: {check.estimate}")
        if check.undecided:
            say(
                f"That counts {count(check.undecided, 'disagreement')} as wrong, until someone decides in `curate "
                "review`."
            )
    suggest("review" if any(check.undecided for check in result.blind) else "consensus")


def _print_annotators(result: Agreement) -> None:
    everyone = [*result.annotators.items(), *([("(truth file)", result.imported)] if result.imported else [])]
    rows = [
        _row(name + f": {field}" * bool(field), own)
        for name, whole in everyone
        for field, own in (whole.fields or {"": whole}).items()
    ]
    header = ["annotator", "answers", "checked", "wrong", "95% interval", "characters wrong", "typical errors"]
    shown = [at for at in range(len(header)) if any(row[at] != "" for row in rows)]
    print_table([header[at] for at in shown], [[row[at] for at in shown] for row in rows])


def _row(name: str, own: Annotator) -> list[object]:
    interval = f"{_percent(own.low)} to {_percent(own.high)}" if own.checked else ""
    confusions = ", ".join(f"{_shown(c.true)} → {_shown(c.answered)} ({c.count:,})" for c in own.confusions[:3])
    wrong = _percent(own.error_rate) or "unknown"
    return [name, own.answers, own.checked, wrong, interval, _percent(own.character_error_rate, 2), confusions]


def _shown(text: str) -> str:
    return text if text and text == text.strip() else f"“{text}”"


def _percent(share: float | None, places: int = 1) -> str:
    return "" if share is None else f"{share:.{places}%}"

"""Reports and comparisons of several runs, as sentences and tables with a column for each run."""

from collections.abc import Iterator, Sequence
from functools import partial

from harness.evaluation.diagnosis.failing import TITLES
from harness.evaluation.diagnosis.side_by_side import SideBySide
from harness.evaluation.gate.comparison import Comparisons
from harness.evaluation.metrics.rates import METRICS, counted, percent, points
from harness.evaluation.reporting import sections
from harness.evaluation.reporting.sections import MAX_LISTED, Section, Table


def places_for(result: SideBySide) -> int:
    return max(map(sections.places_for, result.runs))


def rate_titles(result: SideBySide) -> dict[str, str]:
    """Every rate that any of the runs has."""
    fullest_first = sorted(map(sections.rates, result.runs), key=len, reverse=True)
    return {name: title for rates in fullest_first for name, title, _ in rates}


def failure_tables(result: SideBySide) -> Iterator[Table]:
    """Counts of words and of countries, by the stage that failed."""
    for title, field in (("words", "failures"), ("countries", "country_failures")):
        counts = [getattr(scores, field) or {} for scores in result.runs]
        rows = [
            (TITLES.get(cause, cause).lower(), *(f"{own.get(cause, 0):,}" if own else "–" for own in counts))
            for cause in dict.fromkeys(cause for own in counts for cause, count in own.items() if count)
        ]
        if len(rows) > 1:
            yield _by_run(title, result.names, rows)


def leader(result: SideBySide) -> str:
    """Which runs are best on the first headline metric that tells them apart."""
    for name, best in result.best.items():
        rates = {scores.run.name: rate for scores in result.runs if (rate := scores.rate(name)) is not None}
        if METRICS[name].headline and len(best) < len(rates):
            return (
                f"Best {METRICS[name].title[0].lower()}{METRICS[name].title[1:]}: {' and '.join(best)}, at "
                f"{percent(rates[best[0]], places_for(result))}. `curate compare` tests whether a difference is chance."
            )
    return "The runs are tied on the headline metrics." if result.best else "The runs have no metric in common."


def notes(result: SideBySide) -> list[str]:
    uses = max((scores.final_uses for scores in result.runs if scores.final_uses), default=None)
    return [*sections.final_note(uses), *result.notes]


def of_side_by_side(result: SideBySide) -> Iterator[Section]:
    first, places = result.runs[0], places_for(result)
    share, scope = partial(percent, places=places), sections.scope(first.run, first.items, first.units)
    yield f"{len(result.runs)} runs on the same {scope}, truth version {first.truth_version}."
    rates = [(title, *(share(own.rate(name)) for own in result.runs)) for name, title in rate_titles(result).items()]
    yield _by_run("metric", result.names, rates)
    rows = [
        (METRICS[name].title, run, points(own.change, places), sections.span_of_change(own.interval, places))
        for name, differences in result.differences.items()
        for run, own in differences.items()
        if METRICS[name].headline
    ]
    if rows:
        yield f"Differences from {first.run.name}:"
        yield Table(("metric", "run", "points", "95% interval"), rows, "lurl")
    yield from failure_tables(result)
    for field, counts in result.agreement.items():
        yield (
            f"Items with the {field} right in every run: {counts.right_in_all:,}. In some: {counts.right_in_some:,}. "
            f"In none: {counts.right_in_none:,}."
        )
    yield from notes(result)
    yield leader(result)


def headline(result: Comparisons) -> str:
    base, runs = result.base.name, counted(len(result.comparisons), "run")
    names = ", ".join(own.new.name for own in result.comparisons if own.verdict == result.verdict)
    if result.verdict == "regression":
        return f"Regression: of {runs} checked against {base}, {names} failed."
    if result.verdict == "too_few_units":
        return f"Cannot decide: of {runs}, {names} did worse than {base} here, {sections.TOO_FEW}"
    better = ", ".join(own.new.name for own in result.comparisons if sections.improved(own))
    return f"Pass: none of {runs} is worse than {base}, within the precision that these items allow." + (
        f" Better: {better}." if better else ""
    )


def of_comparisons(result: Comparisons) -> Iterator[Section]:
    first, names = result.comparisons[0], [own.new.name for own in result.comparisons]
    scope = sections.scope(result.base, first.items, first.units)
    yield f"{len(names) + 1} runs on the same {scope}, truth version {first.truth_version}."
    checks = [(own.new.name, check) for own in result.comparisons for check in own.checks]
    failing = sorted((pair for pair in checks if pair[1].slice and pair[1].failed), key=lambda pair: pair[1].p_value)
    shown = [pair for pair in checks if not pair[1].slice] + failing[: 2 * MAX_LISTED]
    places = sections.check_places([check for _, check in shown])
    rates = [
        (METRICS[metric].title, *(percent(own.get(name), places) for name in (result.base.name, *names)))
        for metric, own in result.rates.items()
    ]
    for title, kind in (("Newly broken", "broken"), ("Newly fixed", "fixed")):
        rates.append((title, "", *(f"{len(getattr(own, kind)):,}" for own in result.comparisons)))
    yield _by_run("metric", [result.base.name, *names], rates)
    yield f"Against {result.base.name}, with p-values adjusted for the number of runs:"
    table = sections.check_table([check for _, check in shown])
    rows = [(name, *row) for (name, _), row in zip(shown, table.rows, strict=True)]
    yield Table(("run", *table.header), rows, "u" + table.layout)
    yield from sections.slice_counts([check for _, check in checks])
    if first.attribution:
        yield f"The truth of {counted(first.corrected_items, 'item')} has changed since {result.base.name} was made."
    for own in result.comparisons:
        if own.failed:
            yield from sections.changes(f"Newly broken in {own.new.name}", own.broken)
            yield from sections.changes(f"Wrong in both, and worse in {own.new.name}", [] if own.broken else own.worse)
    yield from sections.final_note(max((own.final_uses for own in result.comparisons if own.final_uses), default=None))
    yield from dict.fromkeys(note for own in result.comparisons for note in own.notes)


def _by_run(title: str, names: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    return Table((title, *names), rows, "l" + "r" * len(names))

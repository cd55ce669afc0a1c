"""Scores and comparisons as a few sentences and tables, for a terminal or for Markdown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from itertools import groupby, islice

from harness.evaluation.diagnosis.failing import TITLES
from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.diagnosis.stages import ORACLES, Ceiling
from harness.evaluation.gate.comparison import Change, Comparison
from harness.evaluation.gate.significance import Check, probability
from harness.evaluation.metrics.rates import METRICS, counted, decimals, percent, points
from harness.evaluation.metrics.words import CATEGORIES
from harness.evaluation.runs.data import RunInfo

MAX_LISTED = 10
MAX_TEXT = 40
VERDICTS = {
    "regression": "REGRESSION",
    "missing": "NOT PREDICTED",
    "below_floor": "BELOW FLOOR",
    "too_few_units": "CANNOT DECIDE",
    "better": "better",
    "no_change": "ok",
}
TOO_FEW = (
    "but there are too few units to tell that from chance. "
    "A unit is one writer's items, or an item with no writer. Add more, or set a tolerance."
)
CONDITIONALS = ("P(D)", "P(S|D)", "P(R|D,S)", "P(O|D,S,R)")


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    layout: str
    """A letter for each column: `l` for words, `r` for figures, `u` for users' own text."""


Section = str | Table


def span(interval: tuple[float, float] | None, places: int = 1) -> str:
    return " to ".join(percent(end, places) for end in interval) if interval else "–"


def span_of_change(interval: tuple[float, float] | None, places: int = 1) -> str:
    return " to ".join(points(end, places) for end in interval) if interval else "–"


def places_for(scores: Scores) -> int:
    """The decimals of every figure about one run."""
    return decimals(scores.rate(name) for name, metric in METRICS.items() if metric.headline)


def scope(run: RunInfo, items: int, units: int) -> str:
    return f"{counted(items, 'item')} in {counted(units, 'unit')}" + (
        f" of {run.split}:{run.part}" if run.split else ""
    )


def rates(scores: Scores) -> list[tuple[str, str, float | None]]:
    """The name, title and value of every rate that applies."""
    found = []
    for name, metric in METRICS.items():
        if name in scores.intervals:
            found.append((name, metric.title, scores.rate(name)))
            if (macro := f"{metric.field}_macro_accuracy") in scores.intervals:
                found.append((macro, f"{metric.title}, macro average", scores.rate(macro)))
    return found


def final_note(uses: int | None) -> list[str]:
    return [] if uses is None else [f"The test part has now been scored {'once' if uses == 1 else f'{uses} times'}."]


def of_scores(scores: Scores, *, brief: bool = False) -> Iterator[Section]:
    """`brief` keeps to the headline rates, the failures by stage and what to do about them."""
    run, places = scores.run, places_for(scores)
    share = partial(percent, places=places)
    yield f"{run.name}: {run.source} on {scope(run, scores.items, scores.units)}, truth version {scores.truth_version}."
    rows: list[Sequence[str]] = [
        (title, share(rate), span(scores.intervals[name], places))
        for name, title, rate in rates(scores)
        if not brief or (name in METRICS and METRICS[name].headline)
    ]
    yield Table(("metric", "value", "95% interval"), rows, "lrl")
    if scores.failures and scores.funnel and scores.failures["correct"] < sum(scores.failures.values()):
        stages = zip(CATEGORIES, CONDITIONALS, vars(scores.funnel).values(), strict=False)
        rows = [(name, f"{scores.failures[name]:,}", symbol, share(rate)) for name, symbol, rate in stages]
        rows.append(("correct", f"{scores.failures['correct']:,}", "end to end", share(scores.funnel.end_to_end)))
        rows.append(("spurious", f"{scores.failures['spurious']:,}", "", ""))
        yield Table(("words", "count", "funnel", "success"), rows, "lrlr")
    if (causes := scores.country_failures) and scores.country_accuracy != 1:
        counts = [(TITLES.get(cause, cause).lower(), f"{count:,}") for cause, count in causes.items() if count]
        yield Table(("countries", "count"), counts, "lr")
    for name, ceiling in scores.oracles.items():
        if METRICS[name].loss(ceiling.baseline):
            yield from _oracles(name, ceiling, places)
    if (rejection := scores.rejection) and rejection.rejected:
        rest = rejection.error_when_accepted
        wrong = "" if rest is None else f", and {share(rest)} of the rest are wrong"
        yield f"It rejected {share(rejection.rejected)} of the items{wrong}."
    if not brief:
        yield from _details(scores, share)
    if doubted := [f"{name} {count:,}" for name, count in scores.truth_in_doubt.items() if count]:
        yield f"Failures with the truth in doubt, by the audit: {', '.join(doubted)}."
    yield from final_note(scores.final_uses)
    yield from scores.notes
    yield scores.advice


def _details(scores: Scores, share: Callable[[float | None], str]) -> Iterator[str]:
    if edits := scores.character_edits:
        counts = (
            f"{edits['substitutions']:,} substituted, {edits['deletions']:,} deleted, {edits['insertions']:,} inserted"
        )
        yield f"Of {counted(edits['length'], 'character')}: {counts}. Compared as {scores.normalization}."
    if routing := scores.routing:
        parts = [f"Naive Bayes alone {share(routing.naive_bayes)}"] * (routing.naive_bayes is not None)
        parts += [f"name reader alone {share(routing.name_reader)}", f"combined {share(routing.combination)}"]
        yield f"Country accuracy: {', '.join(parts)}; top-3 {share(routing.top_k[3])}."
    if rejection := scores.rejection:
        yield f"At 1% error, {share(rejection.accepted_at_1_percent)} of the items can be accepted."
    if crops := scores.crops:
        yield f"Words read correctly: {share(crops.true)} on true crops, {share(crops.detected)} on the detector's."


def _oracles(name: str, ceiling: Ceiling, places: int) -> Iterator[Section]:
    rows = [
        (ORACLES[g.stage], *(points(gain, places) for gain in (g.alone, g.cumulative, g.overlap)), g.unavailable)
        for g in ceiling.gains
    ]
    yield f"Points of {METRICS[name].title.lower()} gained with the truth in place of a stage. Gains do not add up."
    last = "unavailable" if any(gain.unavailable for gain in ceiling.gains) else ""
    yield Table(("oracle", "alone", "with those above", "overlap", last), rows, "lrrrl")


def improved(result: Comparison) -> bool:
    return any(check.verdict == "better" and not check.slice for check in result.checks)


def headline(result: Comparison) -> str:
    base, new = result.base.name, result.new.name
    if result.verdict == "regression":
        return (
            f"Regression: {new} fails {counted(sum(check.failed for check in result.checks), 'check')} against {base}."
        )
    if result.verdict == "too_few_units":
        return f"Cannot decide: {new} is worse than {base} here, {TOO_FEW}"
    if improved(result):
        return f"Pass: {new} is better than {base}."
    return f"Pass: {new} is no worse than {base}, within the precision that these items allow."


def of_comparison(result: Comparison) -> Iterator[Section]:
    yield f"Both runs on {scope(result.base, result.items, result.units)}, truth version {result.truth_version}."
    failing = sorted((check for check in result.checks if check.slice and check.failed), key=lambda c: c.p_value)
    shown = [check for check in result.checks if not check.slice] + failing[: 2 * MAX_LISTED]
    places = check_places(shown)
    yield check_table(shown)
    yield from slice_counts(result.checks)
    if result.attribution:
        yield f"The truth of {counted(result.corrected_items, 'item')} has changed since {result.base.name} was made."
        rows = [
            [METRICS[name].title, percent(part.then, places), *(points(by, places) for by in astuple(part)[1:])]
            for name, part in result.attribution.items()
        ]
        yield Table(("metric", "base then", "points from the truth", "points from the model"), rows, "lrrr")
    yield from changes("Newly broken", result.broken)
    yield from changes("Newly fixed", result.fixed)
    if not result.broken:
        yield from changes("Wrong in both, and now worse", result.worse)
    yield from final_note(result.final_uses)
    yield from result.notes


def check_places(checks: Sequence[Check]) -> int:
    return decimals(rate for check in checks for rate in (check.base, check.new, check.new - check.base))


def check_table(checks: Sequence[Check]) -> Table:
    header, places = ["metric", "slice", "base", "new", "points", "95% interval", "verdict"], check_places(checks)
    rows = [_check(check, places) for check in checks]
    if any(check.slice for check in checks):
        return Table(header, rows, "lurrrll")
    header, *rows = ([row[0], *row[2:]] for row in (header, *rows))
    return Table(header, rows, "lrrrll")


def slice_counts(checks: Sequence[Check]) -> Iterator[str]:
    if sliced := [check for check in checks if check.slice]:
        failed, few = sum(check.failed for check in sliced), sum(check.verdict == "too_few_units" for check in sliced)
        yield f"Checks on slices: {len(sliced):,}. Failed: {failed:,}. Too few units to tell: {few:,}."


def _check(check: Check, places: int) -> list[str]:
    change = points(check.new - check.base, places), span_of_change(check.interval, places)
    verdict = VERDICTS[check.verdict]
    if check.verdict == "below_floor":
        verdict += f" of {percent(check.floor, places)}"
    elif check.verdict in ("regression", "better"):
        verdict += f", {probability(check.p_value)}"
    elif check.verdict == "no_change" and (gain := METRICS[check.metric].gain(check.base, check.new)):
        verdict += ", within the tolerance" if 0 < -gain <= check.tolerance else ", could be chance"
    figures = percent(check.base, places), percent(check.new, places)
    return [METRICS[check.metric].title, check.slice, *figures, *change, verdict]


def changes(title: str, found: Sequence[Change]) -> Iterator[Section]:
    if found:
        by_field = [list(islice(group, MAX_LISTED)) for _, group in groupby(found, lambda change: change.field)]
        shown = [change for group in by_field for change in group[: MAX_LISTED // len(by_field)]]
        more = f"; {len(shown)} are shown, and the JSON lists more" if len(found) > len(shown) else ""
        yield f"{title}: {len(found):,}{more}."
        if all(change.truth is None for change in shown):
            yield Table(("id", "field"), [(change.id, change.field) for change in shown], "ul")
            return
        rows = [(one.id, one.field, *excerpts((one.truth, one.base, one.new))) for one in shown]
        yield Table(("id", "field", "truth", "base", "new"), rows, "uluuu")


def excerpts(given: Sequence[str | None], length: int = MAX_TEXT) -> list[str]:
    """The truth and the runs' texts. Long ones start a little before where the runs first differ."""
    texts = [text or "" for text in given]
    if max(map(len, texts)) <= length:
        return texts
    parting = next((at for at, column in enumerate(zip(*texts[1:], strict=False)) if len(set(column)) > 1), 0)
    start = max(0, parting - length // 4)
    return ["…" * (start > 0) + text[start : start + length] + "…" * (len(text) > start + length) for text in texts]

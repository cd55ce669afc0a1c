"""Splits in the terminal."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from curate.cli.output import count, print_table, say, suggest
from curate.core.text import some

if TYPE_CHECKING:
    from curate.splits.making import Update
    from curate.splits.summary import Summary
    from harness.evaluation.leakage import Leakage

SHOWN = 12


def show_parts(summary: Summary) -> None:
    how = f"{', '.join(summary.by)} and duplicates" if summary.by else "duplicates alone"
    if summary.periods:
        how += f", in order of {summary.periods.field}"
    elif summary.stratify:
        how += f", stratified by {summary.stratify}"
    say(f"Split {summary.name}: by {how}.")
    kinds = list(summary.parts[0].groups)
    texts = any(part.texts for part in summary.parts)
    print_table(
        [
            "part",
            "items",
            "share",
            "target",
            "units",
            *(f"{kind}s" for kind in kinds),
            *["texts also in training"] * texts,
        ],
        (
            [part.name, part.items, f"{part.share:5.1%}", f"{part.target:5.1%}", part.units, *part.groups.values()]
            + ["" if part.name == "train" else f"{part.texts_in_training:,} of {part.texts:,}"] * texts
            for part in summary.parts
        ),
    )
    classes = "" if summary.class_gap is None else f"; mean class gap {summary.class_gap:.3f}"
    say(f"Size gap {summary.size_gap:.3f}{classes}.")
    for text in summary.notes:
        say(text)
    if summary.ungrouped:
        say(
            f"Left out: {count(summary.ungrouped, 'item')} with no {summary.by[0]}, which could leak. "
            "--ungrouped style places them by their handwriting."
        )
    if periods := summary.periods:
        say(
            "Periods: " + "; ".join(f"{part}, {first} to {last}" for part, (first, last) in periods.spans.items()) + "."
        )
        if periods.undated:
            say(f"Left out: {count(periods.undated, 'item')} with no {periods.field}.")
        if periods.misdated:
            say(f"Dated outside their part's period since they were placed: {count(periods.misdated, 'item')}.")
    if summary.set_aside:
        why = "that would leak or bias a held-out part."
        if summary.exposure:
            why = "whose handwriting is similar to that of two parts, or is not visible."
        if periods:
            why = "whose unit lies in another period." + " Use --by item to split by time alone." * bool(summary.by)
        say(f"Set aside: {count(summary.set_aside, 'item')} {why}")
    if exposure := summary.exposure:
        say(
            f"Remaining leakage, as an estimate from the images: a held-out item's writer has "
            f"{exposure.estimate:.0%} of their items in training. A random split gives up to {exposure.random:.0%}."
        )
        if exposure.measured is not None:
            say(f"Measured on the known writers, with their names hidden: {exposure.measured:.0%}.")
    if summary.unplaced:
        say(f"Not placed yet: {count(summary.unplaced, 'item')}.")
    for what, names in (
        ("Names treated as the same", [" = ".join(same) for same in summary.spellings]),
        ("Classes too rare to be in every part", summary.rare_classes),
        ("Classes missing from training", summary.untrained_classes),
        ("Characters missing from training", summary.untrained_characters),
    ):
        if names:
            say(f"{what} ({len(names):,}): {some(names, SHOWN)}")
    say(f"Not guarded against: {'; '.join(summary.unguarded) or 'duplicates that the search cannot recognize'}.")


def show_classes(summary: Summary, everything: bool) -> None:
    classes = list(summary.classes.items())
    shown = classes if everything else classes[:SHOWN]
    if shown:
        say()
        print_table(
            [summary.stratify or "", "items", *(part.name for part in summary.parts)],
            ([name, sum(counts), *(f"{n / sum(counts):4.0%}" for n in counts)] for name, counts in shown),
        )
    if len(shown) < len(classes):
        say(f"and {len(classes) - len(shown):,} more: --all lists them.")


def show_leaks(summary: Summary, everything: bool = False) -> None:
    for leaks, heading in (
        (summary.leaks, "Leaks"),
        (summary.shared, "Also shared, in groups that the split does not use"),
    ):
        if not leaks:
            continue
        kinds = Counter(leak.kind for leak in leaks)
        say(f"\n{heading}: {', '.join(count(number, kind) for kind, number in kinds.items())} on more than one side.")
        limit = None if everything else 3 * SHOWN
        shown = [leak for kind in kinds for leak in [leak for leak in leaks if leak.kind == kind][:limit]]
        sides = [part.name for part in summary.parts]
        print_table(["kind", "name", *sides], ([leak.kind, leak.name, *map(leak.parts.get, sides)] for leak in shown))
        if len(shown) < len(leaks):
            say(f"and {len(leaks) - len(shown):,} more: `curate split check --all` lists them.")


def show_leakage(result: Leakage) -> None:
    from harness.evaluation.metrics.rates import percent, points

    kinds = " and ".join(result.by)
    untouched = f", and left {count(result.untouched, 'test item')} alone" if result.untouched else ""
    say(f"Split {count(result.items, 'item')} 70/30 in two ways{untouched}.\n")
    print_table(
        ["each on its own held-out items", f"by {kinds}", "random"],
        ([row.title, percent(row.grouped), percent(row.random)] for row in result.metrics),
    )
    say()
    print_table(
        [
            f"on the {result.common:,} held out by both",
            f"by {kinds}",
            "random",
            "leakage gap, in points",
            "95% interval",
        ],
        (
            [
                row.title,
                percent(row.grouped_on_common),
                percent(row.random_on_common),
                points(row.leakage_gap),
                " to ".join(map(points, row.interval or ())),
            ]
            for row in result.metrics
        ),
    )
    if any(row.by_writer is not None for row in result.metrics):
        say("\nThe split by style was made without the writers' names. Compared with the nearest split by writer:")
        print_table(
            ["", "by style", "by writer", "gap on the items that both hold out", "95% interval"],
            (
                [
                    row.title,
                    percent(row.grouped),
                    percent(row.by_writer),
                    points(row.style_gap),
                    " to ".join(map(points, row.style_interval or ())),
                ]
                for row in result.metrics
            ),
        )


def show_update(update: Update, nothing: str) -> None:
    say("; ".join(f"{move}: {count(number, 'item')}" for move, number in update.moved.items()) or nothing)
    show_parts(update.summary)
    suggest_next(update.summary)


def suggest_next(summary: Summary) -> None:
    if (summary.leaks and summary.origin) or (summary.exposure and summary.exposure.is_high):
        suggest("split", "nearest", summary.name, f"{summary.name}-clean")
    elif summary.leaks or summary.exposed:
        suggest("split", "repair", summary.name)
    elif summary.unplaced:
        suggest("split", "extend", summary.name)
    else:
        suggest("augment", summary.name, "--views", 4)

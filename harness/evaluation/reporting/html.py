"""The report: one HTML file that needs no script, no network and no other file."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from curate.core.files import written_aside
from curate.core.text import differences
from curate.countries import codes, name_of
from curate.store import Store
from harness.evaluation.diagnosis.failing import TITLES
from harness.evaluation.diagnosis.scores import Scores
from harness.evaluation.diagnosis.side_by_side import SideBySide
from harness.evaluation.diagnosis.stages import COUNTRY_STAGES, ORACLES, STAGES
from harness.evaluation.metrics.breakdowns import Rejection
from harness.evaluation.metrics.rates import METRICS, counted, percent, points
from harness.evaluation.metrics.scoring import Scoring
from harness.evaluation.metrics.words import CATEGORIES
from harness.evaluation.reporting import sections, several_runs
from harness.evaluation.reporting.gallery import SHORT_TEXT, galleries, whole_pictures

MAX_DISAGREEMENTS_SHOWN = 24


@dataclass(frozen=True)
class Chart:
    """A curve and its ticks, with places as shares of the plot from its bottom left."""

    points: list[tuple[float, float]]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]
    marker: tuple[float, float] | None


def write_report(out: str | Path, scores: Scores, scoring: Scoring, store: Store | None, *, redact: bool) -> None:
    _write(
        out,
        "report.html",
        sections.places_for(scores),
        s=scores,
        rates=sections.rates(scores),
        tiles=_tiles(scores),
        ranked_by=METRICS.get(scores.worst_by or ""),
        stages=list(zip(STAGES.values(), sections.CONDITIONALS, CATEGORIES, strict=True)),
        chart=scores.rejection and _chart(scores.rejection),
        notes=[*sections.final_note(scores.final_uses), *scores.notes],
        galleries=galleries(scoring, None if redact else store, scores.run.version),
        redact=redact,
    )


def write_side_by_side(out: str | Path, result: SideBySide, store: Store | None, *, redact: bool) -> None:
    by_field = groupby(result.disagreements, lambda item: item.field)
    shown = [item for _, items in by_field for item in islice(items, MAX_DISAGREEMENTS_SHOWN)]
    version = result.runs[-1].run.version
    _write(
        out,
        "side_by_side.html",
        several_runs.places_for(result),
        r=result,
        titles=several_runs.rate_titles(result),
        leader=several_runs.leader(result),
        failure_tables=list(several_runs.failure_tables(result)),
        shown=shown,
        pictures=whole_pictures([item.id for item in shown], store, version) if store and not redact else {},
        excerpts=partial(sections.excerpts, length=SHORT_TEXT),
        notes=several_runs.notes(result),
        redact=redact,
    )


def _write(out: str | Path, template: str, places: int, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        show.__name__: partial(show, places=places)
        for show in (percent, points, sections.span, sections.span_of_change)
    }
    environment.filters |= {
        "counted": counted,
        "rate": Scores.rate,
        "number": "{:,}".format,
        "country": lambda code: name_of(code) if code in codes() else "no one country" if code else "no answer",
        "outline": lambda polygon: " ".join(f"{x:.1f},{y:.1f}" for x, y in polygon),
    }
    environment.globals |= {
        "METRICS": METRICS,
        "STAGES": ORACLES,
        "COUNTRY_STAGES": COUNTRY_STAGES,
        "TITLES": TITLES,
        "differences": differences,
    }
    page = environment.get_template(template).render(values)
    with written_aside(out) as draft:
        draft.write_text(page, "utf-8", errors="replace")


def _tiles(scores: Scores) -> list[str]:
    """The headline rates, filled up to a row with the next most telling."""
    extras = ["country_macro_accuracy", "label_macro_accuracy", "exact" if scores.exact else "order_free_wer"]
    wanted = [*(name for name, metric in METRICS.items() if metric.headline), *extras]
    if scores.words is None:
        wanted += ["detection_precision", "detection_recall"]
    return [name for name in wanted if name in scores.intervals][:4]


def _chart(rejection: Rejection) -> Chart | None:
    """The curve as far as is of use: to twice where it first gets under 1%, or all of it."""
    if len(rejection.curve) < 2 or not rejection.curve[0][1]:
        return None
    width = _rounded_up(min(1, max(0.05, 2 * (1 - rejection.accepted_at_1_percent), 1.5 * rejection.rejected)))
    width = min(width, _rounded_up(rejection.curve[-1][0]))
    # The last few items make only noise.
    shown = [point for point in rejection.curve if point[0] <= min(width, 0.9)]
    shown += [(width, shown[-1][1])] * (width <= min(0.9, rejection.curve[-1][0]))
    height = _rounded_up(max(error for _, error in shown))
    error = rejection.error_when_accepted
    marker = (rejection.rejected / width, min(1, error / height)) if rejection.rejected and error is not None else None
    across, up = ([(step / 4, f"{25 * step * size:.4g}%") for step in range(5)] for size in (width, height))
    return Chart([(x / width, y / height) for x, y in shown], across, up, marker)


def _rounded_up(value: float) -> float:
    """To a figure whose quarters are round too."""
    unit = 10 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= value - 1e-12)
